/* Jacobi iteration on a square: each point becomes the mean of itself and its four neighbours. */
#include "bench.h"

static void jacobi(int steps, int n, double u[n][n], double next[n][n]) {
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                next[i][j] = 0.2 * (u[i - 1][j] + u[i][j - 1] + u[i][j] + u[i][j + 1] + u[i + 1][j]);
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                u[i][j] = next[i][j];
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 2, "SIZE STEPS");
    int n = atoi(argv[1]), steps = atoi(argv[2]);
    size_t cells = (size_t)n * n;
    void *u = new_doubles(cells, 1), *next = new_doubles(cells, 2);

    double start = now();
    jacobi(steps, n, u, next);
    print_time_since(start);

    print_double_checksum("u", u, cells);
    free(u);
    free(next);
    return 0;
}
