/* Sparse matrices in compressed sparse row form, and a solver for them. */
#ifndef SPARSE_H
#define SPARSE_H

typedef struct {
    int rows;
    int *row_start; /* rows + 1 offsets into the two arrays below */
    int *column;
    double *value;
} Matrix;

/* The 27-point discretisation of diffusion with absorption, in a cube of side^3 points. */
Matrix *matrix_diffusion(int side);
void matrix_free(Matrix *a);

/* y = a x */
void matrix_multiply(const Matrix *a, const double *x, double *y);

/* Improves x towards the solution of a x = b, for a symmetric positive definite a. */
void conjugate_gradient(const Matrix *a, const double *b, double *x, int iterations);

#endif
