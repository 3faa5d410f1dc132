#include "data.h"

struct pair {
    double re, im;
};

double (*rows)[4];
int verbose, width;

static void fill(double (*into)[4], int n, double value) {
    for (int i = 0; i < n; i++)
        for (int m = 0; m < 4; m++)
            into[i][m] = value * i + m;
}

static void clear_ends(int last) { rows[0][1] = rows[last][1] = 0; }

static void passed_on(const double *a, double *b, int n, int filled, int used) {
    for (int k = 0; k <= n - 1; k++) { // shows: a copy of `rows`
        fill(rows, filled, a[k]);
        if (verbose && k % 8 == 0)
            printf("row %d\n", k);
        for (int i = 0; i < used; i++)
            b[k] += rows[i + 1][2];
        rows[filled][2] = a[k];
    }
}

static void named_by_callee(const double *a, double *b, int n) {
    for (int k = n - 1; k >= 0; k -= 2) { // shows: a copy of `rows`
        clear_ends(width - 1);
        for (int i = 1; i < width - 1; i++)
            rows[i][1] = a[k] * i;
        for (int i = 1; i < width - 1; i++)
            b[k] += rows[i - 1][1] * rows[i + 1][1];
    }
}

static void butterflies(const double *from, double *to, int n, struct pair *work, int count, int levels) {
    for (int k = 0; k < n; k++) // shows: a copy of `work`
        for (int again = 0; again < 2; again++) {
            for (int i = 0; i < count; i++)
                work[i] = (struct pair){from[k], i};
            for (int level = 0; level < levels; level++)
                for (int i = 0; i < count; i++) {
                    struct pair other = work[i ^ (1 << level)];
                    work[i].re += other.im;
                    work[i].im -= other.re / 4;
                }
            to[k] = work[0].re + work[count - 1].im;
            work[15] = work[1];
        }
}

static void sweeps(double (*v)[9], const double *a, int n, int m) {
    double t;
    for (int k = 1; k < n; k++) // shows: a block of rows
        for (int j = 1; j < m; j++) {
            t = v[k - 1][j] * v[k][j - 1];
            v[k][j] = (v[k][j] + t) / 2;
        }
    for (int k = n - 2; k >= 0; k--) { // shows: a block of rows
        if (verbose)
            printf("plane %d\n", k);
        for (int j = 0; j < m - 1; j++)
            rows[j][0] = a[k] / (j + 1);
        for (int j = m - 2; j >= 0; j--)
            v[k][j] = (v[k][j] + rows[j][0] * v[k + 1][j] + v[k][j + 1]) / 3;
    }
}

int main(int argc, char **argv) {
    int n = atoi(argv[argc - 1]);
    double *a = values(n, 16), *b = values(n, 100), *grid = values(9 * n, 100);
    struct pair work[16] = {{0, 0}};
    rows = calloc(16, sizeof *rows);
    width = 6 + n % 4;
    passed_on(a, b, n, width, width - 1);
    show("covered", rows[0], 64);
    passed_on(a, b, n, width, width);
    verbose = argc > 1;
    passed_on(a, b, n, width, 2);
    verbose = 0;
    named_by_callee(a, b, n);
    show("rows", rows[0], 64);
    show("passed on", b, n);
    butterflies(a, b, n, work, 8, 3);
    butterflies(b, b, n, work, 8, 3);
    butterflies(b, b, n, work, 8, 4);
    butterflies(b, b + 1, n - 1, work, 8, 2);
    for (int i = 0; i < 16; i++)
        printf("work %#.17g %#.17g\n", work[i].re, work[i].im);
    show("butterflies", b, n);
    sweeps((double (*)[9])grid, a, n, width);
    sweeps((double (*)[9])grid, a, n, 2);
    show("sweeps", grid, 9 * n);
    show("rows", rows[0], 64);
    return 0;
}
