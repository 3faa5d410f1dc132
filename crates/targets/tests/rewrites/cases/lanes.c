#include "data.h"

struct body {
    double x, y, mass, force;
};

static void all_pairs(struct body *bodies, int n) {
    double energy = 0;
    for (int i = 0; i < n; i++) { // shows: lanes; masked; packed; accumulators kept
        for (int j = 0; j < n; j++) {
            if (j == i)
                continue;
            double dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y;
            double r = sqrt(dx * dx + dy * dy + 0.1);
            bodies[i].force += bodies[j].mass * dx / pow(r, 3);
            if (r < 0.5)
                energy += exp(-r) * bodies[j].mass;
        }
    }
    printf("energy %#.17g\n", energy);
    for (int i = 0; i < n; i++)
        printf("force %#.17g\n", bodies[i].force);
}

static int collatz(long value, int limit) {
    for (int steps = 0; steps < limit; steps++) {
        if (value == 1)
            return steps;
        value = value % 2 ? 3 * value + 1 : value / 2;
    }
    return -1;
}

static void uneven_trips(const double *a, double *b, int n) {
    for (int i = n; i > 0; i--) // shows: masked
        b[i - 1] = collatz(i, 60);
    show("collatz", b, n);
    for (int i = 0; i < n; i++) { // shows: masked
        double z = a[i];
        int k = 0;
        while (z < 10 && k < 40) {
            z = z * z + 0.26;
            k++;
        }
        b[i] = k;
    }
    show("escape", b, n);
    for (int i = 0; i < n; i++) { // shows: masked
        int j;
        for (j = i + 1; j < n; j++)
            if (a[j] > a[i] + 0.5)
                break;
        b[i] = j;
    }
    show("search", b, n);
}

/* The table is absent when no element needs it, and `k` is 0 on some inputs. */
static void guarded_loads(const double *a, const double *table, double *b, int n, int k, double level) {
    for (int i = 0; i < n; i++) { // shows: masked
        b[i] = 0;
        if (a[i] > level)
            for (int j = 0; j < k; j++)
                b[i] = b[i] * 0.5 + table[j] * a[i];
    }
    show("guarded", b, n);
}

static void nearest(const double *points, const double *centres, double *b, int n, int k, int dims) {
    for (int i = 0; i < n; i++) { // shows: transposed into a tile
        double best = 1e9;
        int label = -1;
        for (int c = 0; c < k; c++) {
            double distance = 0;
            for (int d = 0; d < dims; d++)
                distance += fabs(points[i * dims + d] - centres[c * dims + d]);
            if (distance < best) {
                best = distance;
                label = c;
            }
        }
        b[i] = label;
    }
    show("nearest", b, n);
}

static void product(double *c, const double *a, const double *b, int n) {
    for (int i = 0; i < n; i++) // shows: lanes; accumulators kept
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
    show("product", c, n * n);
}

static void own_arrays(const double *a, double *b, int n, int order) {
    for (unsigned i = 0; i < (unsigned)n; i++) { // shows: lanes
        double terms[20], v[3];
        _Bool is_large = a[i] > 0.5;
        for (int d = 0; d < 3; d++)
            v[d] = a[i] + d;
        terms[0] = v[0] * v[1] - v[2];
        for (int k = 1; k < order; k++)
            terms[k] = terms[k - 1] * (is_large ? 0.5 : -0.7) + k;
        b[i] = terms[order - 1] + terms[order / 2];
    }
    show("terms", b, n);
}

static void gathered(const double *a, const double *table, double *b, int n) {
    double total = 0;
    for (int i = 0; i < n; i++) { // shows: lanes; vector math
        int cell = (int)(a[i] * 10);
        double pair[2] = {a[i], table[cell]};
        b[i] = exp(-table[cell] * a[i]) + log(1 + pair[cell % 2]) * table[9 - cell];
        total += erfc(b[i]);
    }
    printf("total %#.17g\n", total);
    show("gathered", b, n);
}

int main(int argc, char **argv) {
    int n = atoi(argv[argc - 1]);
    double *a = values(n, 64), *b = values(n, 2);
    all_pairs((struct body *)values(4 * n, 1000), n);
    uneven_trips(a, b, n);
    guarded_loads(a, values(5, 10), b, n, 5, 0.7);
    guarded_loads(a, NULL, b, n, 5, 2);
    guarded_loads(a, NULL, b, n, 0, 0.7);
    nearest(values(n * 5, 64), values(6 * 5, 64), b, n, 6, 5 - n % 2);
    nearest(NULL, NULL, b, n, 0, 5 + n % 2);
    product(values(n * n, 7), values(n * n, 11), values(n * n, 13), n);
    own_arrays(a, b, n, 13 + n % 5);
    gathered(a, values(10, 100), b, n);
    return 0;
}
