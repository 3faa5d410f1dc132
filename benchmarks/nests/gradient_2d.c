/* A surface that grows most slowly where its gradient is steep: a Jacobi-like stencil with a square root. */
#include <math.h>

#include "bench.h"

#define RATE 0.01

static double **new_rows(double *cells, int n) {
    double **rows = allocate(sizeof(double *) * n);
    for (int i = 0; i < n; i++)
        rows[i] = cells + (size_t)i * n;
    return rows;
}

static void grow(int steps, int n, double **height, double **next) {
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++) {
            for (int j = 1; j < n - 1; j++) {
                double here = height[i][j];
                double north = here - height[i - 1][j], south = here - height[i + 1][j];
                double west = here - height[i][j - 1], east = here - height[i][j + 1];
                next[i][j] = here + RATE / sqrt(1 + north * north + south * south + west * west + east * east);
            }
        }
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                height[i][j] = next[i][j];
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 2, "SIZE STEPS");
    int n = atoi(argv[1]), steps = atoi(argv[2]);
    size_t cells = (size_t)n * n;
    double *surface = new_doubles(cells, 1), *scratch = new_doubles(cells, 2);
    double **height = new_rows(surface, n), **next = new_rows(scratch, n);

    double start = now();
    grow(steps, n, height, next);
    print_time_since(start);

    print_double_checksum("height", surface, cells);
    free(height);
    free(next);
    free(surface);
    free(scratch);
    return 0;
}
