/* Assembly of a sparse matrix, and its product with a vector. */
#include "sparse.h"

#include <stdlib.h>

#define ABSORPTION 0.01

static int inside(int coordinate, int side) { return coordinate >= 0 && coordinate < side; }

Matrix *matrix_diffusion(int side) {
    Matrix *a = malloc(sizeof *a);
    a->rows = side * side * side;
    a->row_start = malloc(sizeof(int) * (a->rows + 1));
    a->column = malloc(sizeof(int) * 27 * a->rows);
    a->value = malloc(sizeof(double) * 27 * a->rows);

    int count = 0;
    for (int row = 0; row < a->rows; row++) {
        a->row_start[row] = count;
        for (int neighbour = 0; neighbour < 27; neighbour++) {
            int x = row % side + neighbour % 3 - 1;
            int y = row / side % side + neighbour / 3 % 3 - 1;
            int z = row / (side * side) + neighbour / 9 - 1;
            if (inside(x, side) && inside(y, side) && inside(z, side)) {
                a->column[count] = (z * side + y) * side + x;
                a->value[count] = a->column[count] == row ? 26 + ABSORPTION : -1;
                count++;
            }
        }
    }
    a->row_start[a->rows] = count;
    return a;
}

void matrix_free(Matrix *a) {
    free(a->row_start);
    free(a->column);
    free(a->value);
    free(a);
}

void matrix_multiply(const Matrix *a, const double *x, double *y) {
    for (int row = 0; row < a->rows; row++) {
        y[row] = 0;
        for (int k = a->row_start[row]; k < a->row_start[row + 1]; k++)
            y[row] += a->value[k] * x[a->column[k]];
    }
}
