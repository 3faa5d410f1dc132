double v[64][64], w[64][64], c[64], last;

void sweeps(int n, int m) {
    for (int k = 1; k < n; k++) // => pipeline upward
        for (int j = 1; j < m; j++)
            v[k][j] += v[k - 1][j] * v[k][j - 1];
    for (int k = n - 2; k >= 0; k--) { // => pipeline downward
        double scale = 1.0 / (k + 1);
        for (int j = 1; j < m; j++)
            c[j] = w[k][j] * scale;
        for (int j = m - 1; j >= 1; j--)
            v[k][j] += c[j] * v[k + 1][j] * v[k][j + 1];
    }
    for (int k = 1; k < n; k++) // => pipeline none
        for (int j = 1; j < m; j++)
            v[k][j] += v[k - 1][j + 1] * v[k][j - 1];
    for (int k = 1; k < n; k++) { // => pipeline none
        for (int j = 1; j < m; j++)
            c[j] = w[k][j];
        for (int j = 1; j < m; j++)
            v[k][j] += c[j - 1] * v[k][j - 1];
    }
    for (int k = 1; k < n; k++) { // => pipeline none
        for (int j = 1; j < m; j++)
            w[k][j] = v[k - 1][j];
        for (int j = 1; j < m; j++)
            v[k][j] += w[k][j + 1] * v[k][j - 1];
    }
    for (int k = 1; k < n; k++) { // => pipeline none
        double carried = 0;
        for (int j = 1; j < m; j++)
            carried = v[k][j] += v[k - 1][j] * carried;
    }
    for (int k = 1; k < n; k++) { // => pipeline none
        v[k][0] = k;
        for (int j = 1; j < m; j++)
            v[k][j] += v[k - 1][j] * v[k][j - 1];
    }
    for (int k = 1; k < n; k++) { // => pipeline none
        double scale = v[k - 1][m - 1];
        for (int j = 1; j < m; j++)
            v[k][j] += scale * v[k][j - 1];
    }
    for (int k = 1; k < n; k++) // => pipeline none
        for (int j = 1; j < m; j++)
            last = v[k][j] += v[k - 1][j] * v[k][j - 1];
}

void in_place(double *to, const double *from, int n) {
    for (int i = 0; i < n; i++) // => equal to from
        to[i] = 2 * from[i];
    for (int i = 0; i < n; i++) // => equal none
        to[i] = 2 * from[i + 1];
}

void in_place_subscripts(int *to, const int *from, int n) {
    for (int i = 0; i < n; i++) { // => equal none
        to[i] = 0;
        c[from[i]] = i;
    }
}
