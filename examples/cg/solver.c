/* The conjugate-gradient method, without a preconditioner. */
#include <stdlib.h>

#include "sparse.h"

static double dot(int n, const double *x, const double *y) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

/* y += alpha x */
static void axpy(int n, double alpha, const double *x, double *y) {
    for (int i = 0; i < n; i++)
        y[i] += alpha * x[i];
}

void conjugate_gradient(const Matrix *a, const double *b, double *x, int iterations) {
    int n = a->rows;
    double *r = malloc(sizeof(double) * n);
    double *p = malloc(sizeof(double) * n);
    double *ap = malloc(sizeof(double) * n);

    matrix_multiply(a, x, ap);
    for (int i = 0; i < n; i++)
        p[i] = r[i] = b[i] - ap[i];
    double rr = dot(n, r, r);

    for (int iteration = 0; iteration < iterations && rr > 0; iteration++) {
        matrix_multiply(a, p, ap);
        double alpha = rr / dot(n, p, ap);
        axpy(n, alpha, p, x);
        axpy(n, -alpha, ap, r);
        double previous = rr;
        rr = dot(n, r, r);
        double beta = rr / previous;
        for (int i = 0; i < n; i++)
            p[i] = r[i] + beta * p[i];
    }

    free(r);
    free(p);
    free(ap);
}
