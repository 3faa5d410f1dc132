/* The general matrix product, C = alpha A B + beta C. */
#include "bench.h"

static void gemm(int m, int n, int p, double alpha, double a[m][p], double b[p][n], double beta, double c[m][n]) {
    for (int i = 0; i < m; i++) {
        for (int j = 0; j < n; j++) {
            c[i][j] *= beta;
            for (int k = 0; k < p; k++)
                c[i][j] += alpha * a[i][k] * b[k][j];
        }
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 3, "ROWS COLUMNS INNER");
    int m = atoi(argv[1]), n = atoi(argv[2]), p = atoi(argv[3]);
    void *a = new_doubles((size_t)m * p, 1), *b = new_doubles((size_t)p * n, 2), *c = new_doubles((size_t)m * n, 3);

    double start = now();
    gemm(m, n, p, 0.3, a, b, 1.7, c);
    print_time_since(start);

    print_double_checksum("c", c, (size_t)m * n);
    free(a);
    free(b);
    free(c);
    return 0;
}
