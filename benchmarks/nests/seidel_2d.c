/* Gauss-Seidel iteration on a square: each point in turn becomes the mean of the nine around it. */
#include "bench.h"

#define U(i, j) u[(i) * n + (j)]

static void seidel(int sweeps, int n, double *u) {
    for (int sweep = 0; sweep < sweeps; sweep++)
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                U(i, j) = (U(i - 1, j - 1) + U(i - 1, j) + U(i - 1, j + 1) +
                           U(i, j - 1) + U(i, j) + U(i, j + 1) +
                           U(i + 1, j - 1) + U(i + 1, j) + U(i + 1, j + 1)) / 9;
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 2, "SIZE SWEEPS");
    int n = atoi(argv[1]), sweeps = atoi(argv[2]);
    double *u = new_doubles((size_t)n * n, 1);

    double start = now();
    seidel(sweeps, n, u);
    print_time_since(start);

    print_double_checksum("u", u, (size_t)n * n);
    free(u);
    return 0;
}
