/* Explicit smoothing by the five-point Laplacian, with two time levels that take turns. */
#include "bench.h"

static void smooth(int steps, int n, double rate, double u[2][n][n]) {
    for (int t = 0; t < steps; t++) {
        int old = t % 2, new = (t + 1) % 2;
        for (int i = 1; i <= n - 2; i++) {
            for (int j = 1; j <= n - 2; j++) {
                double laplacian =
                    u[old][i - 1][j] + u[old][i + 1][j] + u[old][i][j - 1] + u[old][i][j + 1] - 4 * u[old][i][j];
                u[new][i][j] = u[old][i][j] + rate * laplacian;
            }
        }
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 2, "SIZE STEPS");
    int n = atoi(argv[1]), steps = atoi(argv[2]);
    size_t cells = (size_t)n * n;
    double *levels = new_doubles(2 * cells, 1);
    for (size_t i = 0; i < cells; i++)
        levels[cells + i] = levels[i];

    double start = now();
    smooth(steps, n, 0.15, (void *)levels);
    print_time_since(start);

    print_double_checksum("u", levels + steps % 2 * cells, cells);
    free(levels);
    return 0;
}
