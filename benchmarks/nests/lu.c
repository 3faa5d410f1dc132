/* LU factorisation in place, by Gaussian elimination without pivoting. U has the unit diagonal. */
#include "bench.h"

static void factorise(int n, double *a) {
    for (int k = 0; k < n; k++) {
        for (int j = k + 1; j < n; j++)
            a[k * n + j] /= a[k * n + k];
        for (int i = k + 1; i < n; i++)
            for (int j = k + 1; j < n; j++)
                a[i * n + j] -= a[i * n + k] * a[k * n + j];
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 1, "SIZE");
    int n = atoi(argv[1]);
    double *a = new_dominant_matrix(n, 1);

    double start = now();
    factorise(n, a);
    print_time_since(start);

    print_double_checksum("factors", a, (size_t)n * n);
    free(a);
    return 0;
}
