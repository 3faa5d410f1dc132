/* Steady diffusion in a cube, solved by conjugate gradients for a source at each of several heights.
 * Usage: cg SIDE SOURCES ITERATIONS */
#include <stdio.h>
#include <stdlib.h>

#include "sparse.h"

int main(int argc, char **argv) {
    if (argc != 4 || atoi(argv[1]) < 1 || atoi(argv[2]) < 1) {
        fprintf(stderr, "usage: %s SIDE SOURCES ITERATIONS\n", argv[0]);
        return 2;
    }
    int side = atoi(argv[1]), sources = atoi(argv[2]), iterations = atoi(argv[3]);
    Matrix *a = matrix_diffusion(side);

    double total = 0, peak = 0;
    for (int source = 0; source < sources; source++) {
        double *b = calloc(a->rows, sizeof *b);
        double *x = calloc(a->rows, sizeof *x);
        int height = side * (source + 1) / (sources + 1);
        b[(height * side + side / 2) * side + side / 3] = 1;

        conjugate_gradient(a, b, x, iterations);
        for (int i = 0; i < a->rows; i++) {
            total += x[i];
            if (x[i] > peak)
                peak = x[i];
        }
        free(b);
        free(x);
    }
    printf("mean amount %.6e, peak concentration %.6e\n", total / sources, peak);

    matrix_free(a);
    return 0;
}
