/* The matrix product C = A B, as its definition reads. */
#include "bench.h"

static void matmul(int m, int n, int p, const double *a, const double *b, double *c) {
    for (int i = 0; i < m; i++) {
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < p; k++)
                sum += a[i * p + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 3, "ROWS COLUMNS INNER");
    int m = atoi(argv[1]), n = atoi(argv[2]), p = atoi(argv[3]);
    double *a = new_doubles((size_t)m * p, 1), *b = new_doubles((size_t)p * n, 2), *c = new_doubles((size_t)m * n, 3);

    double start = now();
    matmul(m, n, p, a, b, c);
    print_time_since(start);

    print_double_checksum("c", c, (size_t)m * n);
    free(a);
    free(b);
    free(c);
    return 0;
}
