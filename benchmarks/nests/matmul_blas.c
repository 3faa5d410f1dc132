/* matmul.c with OpenBLAS in place of its loops, as the speed to aim for. */
#include <cblas.h>

#include "bench.h"

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 3, "ROWS COLUMNS INNER");
    int m = atoi(argv[1]), n = atoi(argv[2]), p = atoi(argv[3]);
    double *a = new_doubles((size_t)m * p, 1), *b = new_doubles((size_t)p * n, 2), *c = new_doubles((size_t)m * n, 3);
    fprintf(stderr, "library: %s, %d threads\n", openblas_get_corename(), openblas_get_num_threads());

    double start = now();
    /* A stride must be positive, even that of an empty matrix. */
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, p, 1, a, p ? p : 1, b, n ? n : 1, 0, c, n ? n : 1);
    print_time_since(start);

    print_double_checksum("c", c, (size_t)m * n);
    free(a);
    free(b);
    free(c);
    return 0;
}
