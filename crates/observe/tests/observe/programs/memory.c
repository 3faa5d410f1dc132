#include <math.h>
#include <stdlib.h>
#include <string.h>

#define AT(a, i, j) a[(i) * 4 + (j)]
#define MAX(a, b) ((a) > (b) ? (a) : (b))

struct particle { double x, mass; int cell; };
struct system { struct particle *particles; int count; };

double table[16], total;
void elsewhere(double *) __attribute__((weak));

static void scale(double *v, int n, int step) {
    register int i;
    for (i = 0; i < n; i += step) v[i] *= 2;
}

static double *row(double *matrix, int i) { return matrix + 4 * i; }

/* Each pair of parameters is passed in another way. */
static void pairs(double *even, double *odd, double *low, double *high, double *shifted, double *base,
                  const double *left, const double *right, int n) {
    int i;
    scale(even, n, 2);
    scale(odd, n - 1, 2);
    scale(low, n / 2, 1);
    scale(high, n / 2, 1);
    scale(shifted, n - 1, 1);
    for (i = 0; i < n; i++) total += base[i] + left[i] * right[i];
}

static void mixed(double **rows, struct system *s, const int *index, double *grid, float *out) {
    double own[4], *scratch = malloc(64), *alias = row(grid, 1);
    int i;
    for (i = 0; i < 4; i++) {
        own[i] = rows[i % 2][i];
        scratch[i] = s->particles[index[i]].mass;
        AT(grid, 0, i) = MAX(own[i], scratch[i]);
        alias[i] = alias[i] + AT(grid, 0, i) + table[2 * i];
    }
    scale(own, 4, 1);
    memset(out, 0, 10 * sizeof *out);
    out[0] += 1;
    if (elsewhere) elsewhere(grid);
    free(scratch);
}

static void relax(double *u, double *v, int n) {
    int t, i;
    for (t = 0; t < 3; t++) {
        double *old = t > 5 ? v : u;
        for (i = 0; i < n; i++) v[i] = fma(old[i], 0.5 * 2, sqrt(old[i])) / 2; /* relax */
        u = v;
        v = old;
    }
}

static void sort(int *a, int *b, int n) {
    if (n < 2) return;
    sort(b, a, n / 2);
    sort(b + n / 2, a + n / 2, n - n / 2);
    memcpy(b, a, n * sizeof *a);
}

static double *grown(int n) {
    double *v = 0;
    int i;
    for (i = 0; i < n; i++) {
        free(malloc(40 * i));
        v = realloc(v, (i + 1) * 1000 * sizeof *v);
        v[i] = i;
    }
    return v;
}

static void unused(double *p) { *p = 0; }

int main(int argc, char **argv) {
    static double a[8], b[8], c[8], d[8], grid[8], first[4], second[4];
    static struct particle particles[3];
    static float out[10];
    static int index[4] = {2, 0, 2, 2}, keys[8], spare[8];
    struct system s;
    double *rows[2];
    (void)argv;
    s.particles = particles, rows[0] = first, rows[1] = second;
    pairs(a, a + 1, b, b + 4, c + 1, c, d, d, 8);
    pairs(a, a + 1, b, b + 4, c, grid, d, d, 4);
    mixed(rows, &s, index, grid, out);
    relax(a, b, 8);
    sort(keys, spare, 8);
    free(grown(5));
    if (argc > 5) unused(a);
    return 0;
}
