/* Maxwell's equations in a plane, by finite differences in the time domain on a Yee grid. One edge is driven. */
#include "bench.h"

#define COURANT 0.6 /* stable up to 1 / sqrt(2) */
#define IDX(i, j) ((i) * ny + (j))

static void fdtd(int steps, int nx, int ny, const double *source, double *ex, double *ey, double *hz) {
    int t, i, j;

    for (t = 0; t < steps; t++) {
        for (j = 0; j < ny; j++)
            ey[IDX(0, j)] = source[t];
        for (i = 1; i < nx; i++)
            for (j = 0; j < ny; j++)
                ey[IDX(i, j)] -= COURANT * (hz[IDX(i, j)] - hz[IDX(i - 1, j)]);
        for (i = 0; i < nx; i++)
            for (j = 1; j < ny; j++)
                ex[IDX(i, j)] += COURANT * (hz[IDX(i, j)] - hz[IDX(i, j - 1)]);
        for (i = 0; i < nx - 1; i++)
            for (j = 0; j < ny - 1; j++)
                hz[IDX(i, j)] += COURANT * ((ex[IDX(i, j + 1)] - ex[IDX(i, j)]) - (ey[IDX(i + 1, j)] - ey[IDX(i, j)]));
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 3, "NX NY STEPS");
    /* The driven edge comes on top of the rows asked for. */
    int nx = atoi(argv[1]) + 1, ny = atoi(argv[2]), steps = atoi(argv[3]);
    size_t cells = (size_t)nx * ny;
    double *ex = new_doubles(cells, 1), *ey = new_doubles(cells, 2), *hz = new_doubles(cells, 3);
    double *source = new_doubles(steps, 4);

    double start = now();
    fdtd(steps, nx, ny, source, ex, ey, hz);
    print_time_since(start);

    print_double_checksum("ex", ex, cells);
    print_double_checksum("ey", ey, cells);
    print_double_checksum("hz", hz, cells);
    free(ex);
    free(ey);
    free(hz);
    free(source);
    return 0;
}
