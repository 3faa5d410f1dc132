/* Diffusion in a box, by the seven-point stencil. Each round takes two steps, from one grid to the other and back. */
#include "bench.h"

#define CENTRE 0.4
#define SIDE 0.1
#define IDX(x, y, z) (((x) * ny + (y)) * nz + (z))

static void diffuse(int rounds, int nx, int ny, int nz, double *u, double *v) {
    for (int round = 0; round < rounds; round++) {
        for (int x = 1; x < nx - 1; x++)
            for (int y = 1; y < ny - 1; y++)
                for (int z = 1; z < nz - 1; z++)
                    v[IDX(x, y, z)] = CENTRE * u[IDX(x, y, z)] +
                                      SIDE * (u[IDX(x - 1, y, z)] + u[IDX(x + 1, y, z)] + u[IDX(x, y - 1, z)] +
                                              u[IDX(x, y + 1, z)] + u[IDX(x, y, z - 1)] + u[IDX(x, y, z + 1)]);
        for (int x = 1; x < nx - 1; x++)
            for (int y = 1; y < ny - 1; y++)
                for (int z = 1; z < nz - 1; z++)
                    u[IDX(x, y, z)] = CENTRE * v[IDX(x, y, z)] +
                                      SIDE * (v[IDX(x - 1, y, z)] + v[IDX(x + 1, y, z)] + v[IDX(x, y - 1, z)] +
                                              v[IDX(x, y + 1, z)] + v[IDX(x, y, z - 1)] + v[IDX(x, y, z + 1)]);
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 4, "NX NY NZ ROUNDS");
    int nx = atoi(argv[1]), ny = atoi(argv[2]), nz = atoi(argv[3]), rounds = atoi(argv[4]);
    size_t cells = (size_t)nx * ny * nz;
    double *u = new_doubles(cells, 1), *v = new_doubles(cells, 1);

    double start = now();
    diffuse(rounds, nx, ny, nz, u, v);
    print_time_since(start);

    print_double_checksum("u", u, cells);
    free(u);
    free(v);
    return 0;
}
