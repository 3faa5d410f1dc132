/* Solves A x = b: Doolittle's LU decomposition in place, then forward and back substitution. */
#include "bench.h"

static void solve(int n, double a[n][n], const double b[n], double y[n], double x[n]) {
    int i, j, k;
    double sum;

    for (i = 0; i < n; i++) {
        for (j = i; j < n; j++) {
            sum = a[i][j];
            for (k = 0; k < i; k++)
                sum -= a[i][k] * a[k][j];
            a[i][j] = sum;
        }
        for (j = i + 1; j < n; j++) {
            sum = a[j][i];
            for (k = 0; k < i; k++)
                sum -= a[j][k] * a[k][i];
            a[j][i] = sum / a[i][i];
        }
    }

    for (i = 0; i < n; i++) {
        sum = b[i];
        for (k = 0; k < i; k++)
            sum -= a[i][k] * y[k];
        y[i] = sum;
    }
    for (i = n - 1; i >= 0; i--) {
        sum = y[i];
        for (k = i + 1; k < n; k++)
            sum -= a[i][k] * x[k];
        x[i] = sum / a[i][i];
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 1, "SIZE");
    int n = atoi(argv[1]);
    void *a = new_dominant_matrix(n, 1);
    double *b = new_doubles(n, 2), *y = new_doubles(n, 3), *x = new_doubles(n, 4);

    double start = now();
    solve(n, a, b, y, x);
    print_time_since(start);

    print_double_checksum("factors", a, (size_t)n * n);
    print_double_checksum("x", x, n);
    free(a);
    free(b);
    free(y);
    free(x);
    return 0;
}
