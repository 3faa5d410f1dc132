/* The data of the random programs. Each array has just its length, so that a sanitizer sees any stray access. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cell { int x, y; double w; short v[2]; };
struct pair { int a; double b; };
struct settings { int n, m, bias; const int *in; long total; int last; };

static unsigned state;
static int next(int count) {
    state = state * 1103515245u + 12345u;
    return (int)((state >> 10) % (unsigned)count);
}

#define NEW(type, count) ((type *)malloc(sizeof(type) * (size_t)(count)))
#define FILL(data, count, value) for (int at = 0; at < (count); at++) data[at] = value
#define MIX(data, count) for (int at = 0; at < (count); at++) hash = hash * 31 + (unsigned long)(long)data[at]
#define MIN(a, b) ((a) < (b) ? (a) : (b))

static int clamp(int value, int size) { return value < 0 ? 0 : value >= size ? size - 1 : value; }

/* Few values, so that ties occur, and now and then one that is not finite. */
static double odd_real(void) {
    static const double odd[] = {NAN, INFINITY, -INFINITY};
    return next(30) ? next(7) - 2.5 : odd[next(3)];
}

static int *in, *wide, *table, *pick, *order, *out, *grid, *columns, *spare, *sequence, *counts, **rows, *maybe;
static double *real, *reals;
static unsigned char *bytes;
static bool *marks;
static struct cell *cells, *moved;
static struct settings settings;
static int bins[16], *shifted = bins + 3;

static void set_up(int n, int m, int d) {
    state = n * 64 + m;
    in = NEW(int, n), wide = NEW(int, m), table = NEW(int, n * m), pick = NEW(int, n), order = NEW(int, n);
    out = NEW(int, n), grid = NEW(int, n * m), columns = NEW(int, m), spare = NEW(int, m);
    sequence = NEW(int, 2 * n), counts = NEW(int, n), rows = NEW(int *, n), maybe = d ? NEW(int, 1) : 0;
    real = NEW(double, n), reals = NEW(double, n), bytes = NEW(unsigned char, n), marks = NEW(bool, n);
    cells = NEW(struct cell, n), moved = NEW(struct cell, n);
    FILL(in, n, next(19) - 9);
    FILL(wide, m, next(19) - 9);
    FILL(table, n * m, next(19) - 9);
    FILL(pick, n, next(n));
    FILL(order, n, m == 3 ? at / 2 : n - 1 - at);
    FILL(out, n, next(9));
    FILL(grid, n * m, next(9));
    FILL(columns, m, next(9));
    FILL(spare, m, 0);
    FILL(sequence, 2 * n, next(9));
    FILL(counts, n, next(9));
    FILL(maybe, d != 0, 4);
    FILL(real, n, odd_real());
    FILL(reals, n, next(9));
    FILL(bytes, n, (unsigned char)next(256));
    FILL(marks, n, next(2));
    FILL(bins, 16, next(9));
    for (int i = 0; i < n; i++) {
        struct cell cell = {next(9), next(9) - 4, (double)next(5), {(short)next(3), 7}};
        cells[i] = moved[i] = cell;
        rows[i] = NEW(int, m);
        FILL(rows[i], m, next(9));
    }
    if (m == 8 && n > 2)
        free(rows[n - 1]), rows[n - 1] = rows[0];
    settings.n = n, settings.m = m, settings.bias = d + 1, settings.in = in, settings.total = 3, settings.last = -1;
}

static void finish(const char *name, int n, int m) {
    unsigned long hash = settings.total * 1000 + settings.last;
    MIX(out, n);
    MIX(grid, n * m);
    MIX(columns, m);
    MIX(sequence, 2 * n);
    MIX(counts, n);
    MIX(reals, n);
    MIX(bytes, n);
    MIX(marks, n);
    MIX(bins, 16);
    for (int i = 0; i < n; i++) {
        hash = hash * 31 + moved[i].x + 7 * moved[i].y + 49 * (long)moved[i].w + moved[i].v[0] - moved[i].v[1];
        MIX(rows[i], m);
    }
    for (int i = 0; i < n - (m == 8 && n > 2); i++)
        free(rows[i]);
    printf(" %s m=%d %lx\n", name, m, hash);
    free(in), free(wide), free(table), free(pick), free(order), free(out), free(grid), free(columns), free(spare);
    free(sequence), free(counts), free(rows), free(maybe), free(real), free(reals), free(bytes), free(marks);
    free(cells), free(moved);
}
