/* Patterns for analyze.py, which numbers each name that ends in _ID and picks a value for K. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
struct particle { double x, y, charge; };

void product_ID(int n, const double *a, const double *b, double *c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            c[i * n + j] *= K;
            for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
        }
}

static double grid_ID[K + 60][K + 70], next_ID[K + 60][K + 70];
void relax_ID(int steps) {
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < K + 59; i++)
            for (int j = 1; j < K + 69; j++)
                next_ID[i][j] = (grid_ID[i - 1][j] + grid_ID[i + 1][j] + grid_ID[i][j - 1] + grid_ID[i][j + 1]) / 4;
        for (int i = 1; i < K + 59; i++)
            for (int j = 1; j < K + 69; j++)
                grid_ID[i][j] = next_ID[i][j];
    }
}

void sparse_ID(int rows, const int *start, const int *column, const double *value, const double *x, double *y) {
    for (int i = 0; i < rows; i++) {
        double sum = K;
        for (int k = start[i]; k < start[i + 1]; k++)
            sum += value[k] * x[column[k]];
        y[i] = sum;
    }
}

static double potential_ID(const struct particle *a, const struct particle *b) {
    return a->charge * b->charge / (K + hypot(a->x - b->x, a->y - b->y));
}
double energy_ID(const struct particle *p, int n) {
    double total = 0;
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++)
            total += potential_ID(&p[i], &p[j]);
    return total;
}

int mode_ID(const unsigned char *data, long n) {
    int counts[256] = {0}, best = 0, most = 0;
    for (long i = 0; i < n; i++)
        counts[data[i] / K]++;
    for (int value = 0; value < 256; value++)
        if (counts[value] > most) {
            most = counts[value];
            best = value;
        }
    return best;
}

void eliminate_ID(double **m, int n) {
    for (int k = 0; k < n; k++)
        for (int i = k + 1; i < n; i++) {
            double factor = m[i][k] / (m[k][k] + K);
            for (int j = k; j < n; j++)
                m[i][j] -= factor * m[k][j];
        }
}

void filter_ID(float *signal, int n, int stride) {
    for (int i = K; i < n; i++)
        signal[i] += 0.5f * signal[i - K];
    for (int i = 0; i < n / stride; i++)
        signal[i * stride] = expf(signal[i * stride]);
    for (int i = 0; i < n && signal[i] > 0; i++)
        printf("%g\n", signal[i]);
}
