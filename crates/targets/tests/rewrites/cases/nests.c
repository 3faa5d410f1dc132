#include <math.h>

#include "data.h"

#define AT(a, i, j) a[(i) * n + (j)]
#define LEAST(a, b) ((a) < (b) ? (a) : (b))

static void product(int n, int m, const double *a, const double *b, double *c) {
    for (int i = 0; i < n; i++) // shows: operands packed in panels; threads
        for (int j = 0; j < m; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += AT(a, i, k) * b[k * m + j];
            c[i * m + j] = sum / 3;
        }
}

static void symmetric_update(int n, double alpha, const double *a, const double *b, double *c) {
    int i, j, k;
    for (i = 0; i < n; i++) // shows: operands packed in panels; sums reordered
        for (k = 0; k < n; k++)
            for (j = 0; j <= i; j++)
                AT(c, i, j) += AT(a, j, k) * alpha * AT(b, i, k) + AT(b, j, k) * AT(a, i, k);
}

static void symmetric_product(int n, const double *a, const double *b, double *c) {
    double mirrored;
    for (int i = 0; i < n; i++) // shows: operands packed in panels
        for (int j = 0; j < n; j++) {
            mirrored = 0;
            for (int k = 0; k < i; k++) {
                AT(c, k, j) += AT(b, i, j) * AT(a, i, k);
                mirrored += AT(b, k, j) * AT(a, i, k);
            }
            AT(c, i, j) = 0.5 * AT(c, i, j) + mirrored;
        }
}

static void factorise(int n, double *a) {
    for (int k = 0; k < n; k++) // shows: blocks of 128; operands packed in panels
        for (int i = k + 1; i < n; i++) {
            double *row = a + i * n;
            row[k] /= AT(a, k, k);
            for (int j = k + 1; j < n; j++)
                row[j] -= row[k] * AT(a, k, j);
        }
}

static void distances(size_t n, const double *x, double *d) {
    for (size_t i = 0; i < n; i++) // shows: operands packed in panels
        for (size_t j = 0; j < n; j++)
            for (size_t k = 0; k < n; k++)
                AT(d, j, i) += fabs(AT(x, i, k) - AT(x, j, k));
}

static void cheapest_hop(int n, const double *a, const double *b, double *c) {
    for (int i = 0; i < n; i++) // shows: operands packed in panels
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                if (AT(a, i, k) + AT(b, k, j) < AT(c, i, j))
                    AT(c, i, j) = AT(a, i, k) + AT(b, k, j);
}

static void shortest_paths(int n, double *a) {
    for (int k = 0; k < n; k++) // shows: pivot row and column split off; threads
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                AT(a, i, j) = LEAST(AT(a, i, j), AT(a, i, k) + AT(a, k, j));
}

static void filter_bank(int n, const double *image, const double *taps, double *out) {
    for (int f = 0; f < n / 8; f++) // shows: operands packed in panels
        for (int y = 0; y < 4; y++)
            for (int x = 0; x < n - 2; x++)
                for (int dy = 0; dy < 3; dy++)
                    for (int dx = 0; dx < 3; dx++)
                        out[(f * 4 + y) * n + x] += taps[f * 9 + dy * 3 + dx] * AT(image, y + dy, x + dx);
}

static void smooth(int n, double *a, double *b) {
    for (int t = 0; t < n / 4; t++) { // shows: loops skewed; wavefronts of tiles
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                AT(b, i, j) = 0.25 * (AT(a, i - 1, j) + AT(a, i + 1, j) + AT(a, i, j - 1) + AT(a, i, j + 1));
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                AT(a, i, j) = AT(b, i, j);
    }
}

static double *waves(int n, double *before, double *now, double *next) {
    for (int t = 1; t <= n / 3; t++) { // shows: the exchange of pointers unrolled; tiles of
        for (int i = 1; i < n - 1; i++)
            next[i] = 0.5 * (now[i - 1] + now[i + 1]) - 0.25 * before[i] + 1.0 / t;
        double *spare = before;
        before = now;
        now = next;
        next = spare;
    }
    return now;
}

static void relax(int n, double *a) {
    for (int t = 0; t < n / 16; t++) // shows: tiles run by diagonals
        for (int i = 1; i < n - 1; i++)
            for (int j = n - 2; j > 0; j--)
                AT(a, i, j) = (AT(a, i - 1, j) + AT(a, i + 1, j) + AT(a, i, j - 1) + AT(a, i, j + 1)) / 4.5;
}

static void filter_columns(int n, const double *in, double *out) {
    double last;
    for (int j = 0; j < n; j++) { // shows: loops fused in strips; loops interchanged
        last = 0;
        for (int i = n - 1; i >= 0; i--) {
            AT(out, i, j) = AT(in, i, j) + 0.5 * last;
            last = AT(out, i, j);
        }
    }
}

static void both_products(int n, const double *a, const double *x, double *y, double *z) {
    for (int i = 0; i < n; i += 2) // shows: unrolled and jammed; sums reordered
        for (int j = 0; j < n; j++) {
            y[i] += AT(a, i, j) * x[j];
            z[j] += AT(a, i, j) * x[i];
        }
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 0, all = n * n;
    double *a = values(all, 97), *b = values(all, 97), *c = values(all, 97), *d = values(all, 97);
    product(n, n / 2, a, b, c);
    show("product", c, all);
    symmetric_update(n, 0.5, a, b, c);
    symmetric_product(n, a, b, c);
    show("symmetric", c, all);
    for (int i = 0; i < n; i++)
        AT(d, i, i) += 4 * n;
    factorise(n, d);
    show("factorise", d, all);
    distances(n, a, d);
    show("distances", d, all);
    cheapest_hop(n, a, b, d);
    show("cheapest_hop", d, all);
    for (int i = 0; i < all; i++)
        d[i] = fabs(a[i]);
    shortest_paths(n, d);
    show("shortest_paths", d, all);
    filter_bank(n, a, b, d);
    show("filter_bank", d, all);
    smooth(n, a, b);
    relax(n, a);
    show("stencils", a, all);
    show("waves", waves(n, b, c, d), n);
    filter_columns(n, a, b);
    both_products(n, b, a, c, d);
    show("columns", b, all);
    show("both", c, n);
    show("both", d, n);
    /* Overlapping arguments must get the user's own loops. */
    smooth(n / 2, a, a + n / 2);
    show("overlapping", a, all);
    return 0;
}
