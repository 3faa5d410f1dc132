/* The Cholesky factorisation A = L L^T, row by row. L replaces the lower triangle of A. */
#include <math.h>

#include "bench.h"

static void cholesky(int n, double *a) {
    for (int i = 0; i < n; i++) {
        double *row = a + i * n;
        for (int j = 0; j <= i; j++) {
            const double *above = a + j * n;
            double sum = row[j];
            for (int k = 0; k < j; k++)
                sum -= row[k] * above[k];
            if (j == i)
                row[j] = sqrt(sum);
            else
                row[j] = sum / above[j];
        }
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 1, "SIZE");
    int n = atoi(argv[1]);
    double *a = new_dominant_matrix(n, 1);

    double start = now();
    cholesky(n, a);
    print_time_since(start);

    print_double_checksum("factor", a, (size_t)n * n);
    free(a);
    return 0;
}
