/* Diffusion in a medium of varying conductivity, by the alternating direction implicit method.
 * Each step solves a symmetric tridiagonal system along every row, and then along every column. */
#include "bench.h"

/* `link[i][j]` couples a cell to the one before it. */
static void adi(int steps, int n, double u[n][n], double link[n][n], double pivot[n][n]) {
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++) {
            pivot[i][0] = 1;
            for (int j = 1; j < n; j++) {
                pivot[i][j - 1] += link[i][j];
                double factor = link[i][j] / pivot[i][j - 1];
                pivot[i][j] = 1 + link[i][j] - factor * link[i][j];
                u[i][j] += factor * u[i][j - 1];
            }
            u[i][n - 1] /= pivot[i][n - 1];
            for (int j = n - 2; j >= 0; j--)
                u[i][j] = (u[i][j] + link[i][j + 1] * u[i][j + 1]) / pivot[i][j];
        }

        for (int j = 0; j < n; j++)
            pivot[0][j] = 1;
        for (int i = 1; i < n; i++) {
            for (int j = 0; j < n; j++) {
                pivot[i - 1][j] += link[i][j];
                double factor = link[i][j] / pivot[i - 1][j];
                pivot[i][j] = 1 + link[i][j] - factor * link[i][j];
                u[i][j] += factor * u[i - 1][j];
            }
        }
        for (int j = 0; j < n; j++)
            u[n - 1][j] /= pivot[n - 1][j];
        for (int i = n - 2; i >= 0; i--)
            for (int j = 0; j < n; j++)
                u[i][j] = (u[i][j] + link[i + 1][j] * u[i + 1][j]) / pivot[i][j];
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 2, "SIZE STEPS");
    int n = atoi(argv[1]), steps = atoi(argv[2]);
    size_t cells = (size_t)n * n;
    void *u = new_doubles(cells, 1), *link = new_doubles(cells, 2), *pivot = new_doubles(cells, 3);

    double start = now();
    adi(steps, n, u, link, pivot);
    print_time_since(start);

    print_double_checksum("u", u, cells);
    free(u);
    free(link);
    free(pivot);
    return 0;
}
