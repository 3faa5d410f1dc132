/* Ordinary loops that parallelising tools are known to refuse, crash on or get wrong. The CPU, GPU and FPGA tests each
   rewrite every marked loop, and compare the output with the original's. All sums are exact. */
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 48, TILE = 4, PARTS = 3 };

static int *numbers(int count) {
    static unsigned state = 1;
    int *data = malloc(sizeof(int) * (count + 1));
    for (int i = 0; i <= count; i++) {
        state = state * 1103515245u + 12345u;
        data[i] = (int)((state >> 10) % 19) - 9;
    }
    return data;
}

static void show(const char *name, const int *data, int count) {
    unsigned long hash = 0;
    for (int i = 0; i < count; i++)
        hash = hash * 31 + data[i];
    printf("%s %lx\n", name, hash);
}

static void declaration_inside_a_nest(int n, const int *x, int *y) {
    for (int i = 0; i < n; i++) { // everywhere
        int row = x[i] * 2;
        for (int j = 0; j < n; j++) {
            int product = row * x[j];
            y[i] += product;
        }
    }
}

static void flat_subscripts(int n, const int *a, const int *b, int *c) {
    for (int i = 0; i < n; i++) // everywhere
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}

struct state { int x, y; };
struct part { int count; struct state *states; };
struct world { struct part *parts; };

static void condition_on_a_chain_of_members(struct world *w, int p, int n, int *y) {
    for (int s = 0; s < n; s++) // everywhere
        if (w->parts[p].states[s].x > 0)
            y[s] = w->parts[p].states[s].y;
}

static void inner_loop_from_a_square(int n, int *composite) {
    for (int k = 2; k * k < n; k++)
        if (!composite[k])
            for (int multiple = k * k; multiple < n; multiple += k) // everywhere
                composite[multiple] = 1;
}

static void nest_from_a_square(int n, const int *x, int *y) {
    for (int k = 0; k < n; k++) // everywhere
        for (int j = k * k; j < n; j++)
            y[k] += x[j];
}

static void flat_transpose(int rows, int columns, const int *from, int *to) {
    for (int i = 0; i < rows; i++) // everywhere
        for (int j = 0; j < columns; j++)
            to[j * rows + i] = from[i * columns + j];
}

static void step_of_plus_one(int n, const int *x, int *y) {
    for (int i = 0; i < n; i += 1) // everywhere
        y[i] += x[i];
}

static void variable_step(int n, int step, const int *x, int *y) {
    for (int i = 0; i < n; i += step) // everywhere
        y[i] -= x[i];
}

static int scalar_accumulator(int n, const int *x) {
    int sum = 5;
    for (int i = 0; i < n; i++) // everywhere
        sum += x[i] * x[i];
    return sum;
}

static void trip_count_of_the_unroll_factor(int n, const int *x, int *y) {
    for (int i = 0; i < n; i++) // everywhere
#pragma HLS unroll factor = 4
        for (int j = 0; j < 4; j++)
            y[i] += x[4 * i + j] * j;
}

static int storage[SIDE + 3];
static int *shifted = storage + 3;

static void global_pointer_into_an_array(int n, const int *x) {
    for (int i = 0; i < n; i++) // everywhere
        shifted[i] = x[i] + storage[i % 3];
}

static void tiled_symmetric_product(int n, const int *a, int *c) {
    for (int ii = 0; ii < n; ii += TILE) // everywhere
        for (int jj = 0; jj <= ii; jj += TILE)
            for (int i = ii; i < ii + TILE && i < n; i++)
                for (int j = jj; j < jj + TILE && j <= i; j++)
                    for (int k = 0; k < n; k++)
                        c[i * n + j] += a[i * n + k] * a[j * n + k];
}

/* Row `i` adds to the rows above it, so the loop over `i` is not independent, and tiles of it must keep their order. */
static void symmetric_product(int n, int a[SIDE][SIDE], int b[SIDE][SIDE], int c[SIDE][SIDE]) {
    for (int i = 0; i < n; i++) // everywhere
        for (int j = 0; j < n; j++) {
            int below = 0;
            for (int k = 0; k < i; k++) {
                c[k][j] += b[i][j] * a[i][k];
                below += b[k][j] * a[i][k];
            }
            c[i][j] = 2 * c[i][j] + b[i][j] * a[i][i] + below;
        }
}

static int conditional_sum_on_the_right(int n, const int *x) {
    int sum = 0, t;
    for (int i = 0; i < n; i++) { // everywhere
        t = x[i] * 3;
        if (t > 0)
            sum = t + sum;
    }
    return sum;
}

static int results_of_every_kind(int n, const int *x, int *y, struct state *last) {
    int i, at = -1, local[SIDE] = {0};
    for (i = 0; i < n; i++) { // everywhere
        local[i] = x[i];
        if (x[i] > 0)
            y[i] = at = i;
        last->x = x[i];
    }
    return i + 100 * at + 10000 * local[n / 2 % SIDE];
}

static unsigned long shifts_of_a_long(int n, const int *x, int *y) {
    unsigned long all = 0;
    for (int i = 0; i < n; i++) { // everywhere
        long wide = (long)x[i] * (1L << 40) + i;
        y[i] = (int)(wide >> (33 + i % 31)) + (int)((unsigned long)wide >> 58);
        all ^= 1UL << (63 - i % 64) | (unsigned long)wide << 17;
    }
    return all;
}

static void accumulator_reset_between_loops(int n, const int *a, const int *x, int *y) {
    int sum;
    for (int i = 0; i < n; i++) { // everywhere
        sum = 0;
        for (int j = 0; j < i; j++)
            sum += a[i * n + j] * x[j];
        y[i] = sum;
    }
}

/* `sum` is private to the outer loop and a reduction of the inner one. */
static int private_and_reduced(int n, const int *a) {
    int i, j, sum = -1, total = 0;
    for (i = 0; i < n; i++) { // everywhere
        sum = 0;
        for (j = 0; j < n; j++)
            sum += a[i * n + j];
        total += sum * sum;
    }
    return total + sum;
}

static void array_reduction_with_no_length(int n, const int *x, int *bins) {
    for (int i = 0; i < n; i++) // everywhere
        bins[x[i] + 9] += i;
}

static void two_independent_loops(int n, const int *x, int *c) {
    int i, j;
    for (i = 0; i < n; i++) // everywhere
        for (j = 0; j < n; j++)
            c[i * n + j] = x[i] - x[j];
}

int main(int argc, char **argv) {
    static int square[3][SIDE][SIDE];
    int n = atoi(argv[argc - 1]) % (SIDE + 1), cells = n * n;
    int *a = numbers(cells), *b = numbers(cells), *c = numbers(cells), *x = numbers(4 * n), *y = numbers(n);
    int *bins = numbers(19), *composite = calloc(cells + 1, sizeof(int));
    struct part parts[PARTS];
    struct world world = {parts};
    struct state last = {7, 7};
    for (int p = 0; p < PARTS; p++) {
        parts[p].states = malloc(sizeof(struct state) * (n + 1));
        for (int s = 0; s < n; s++)
            parts[p].states[s] = (struct state){x[p * n + s], s + p};
    }
    for (int at = 0; at < cells; at++)
        square[0][at / n][at % n] = a[at], square[1][at / n][at % n] = b[at], square[2][at / n][at % n] = c[at];

    declaration_inside_a_nest(n, x, y), show("declaration", y, n);
    flat_subscripts(n, a, b, c), show("flat", c, cells);
    condition_on_a_chain_of_members(&world, n % PARTS, n, y), show("members", y, n);
    inner_loop_from_a_square(cells, composite), show("sieve", composite, cells);
    nest_from_a_square(n, x, y), show("square", y, n);
    flat_transpose(n / 2, n, a, c), show("transpose", c, cells);
    step_of_plus_one(n, x, y), show("plus one", y, n);
    variable_step(n, n % 3 + 2, x, y), show("step", y, n);
    printf("accumulator %d\n", scalar_accumulator(n, x));
    trip_count_of_the_unroll_factor(n, x, y), show("unrolled", y, n);
    storage[1] = n, global_pointer_into_an_array(n, x), show("shifted", storage, SIDE + 3);
    tiled_symmetric_product(n, a, c), show("tiled", c, cells);
    symmetric_product(n, square[0], square[1], square[2]);
    for (int i = 0; i < n; i++)
        show("symmetric", square[2][i], n);
    printf("conditional %d\n", conditional_sum_on_the_right(n, x));
    printf("results %d", results_of_every_kind(n, x, y, &last)), printf(" %d", last.x), show("", y, n);
    printf("shifts %lx", shifts_of_a_long(n, x, y)), show("", y, n);
    accumulator_reset_between_loops(n, a, x, y), show("reset", y, n);
    printf("private %d\n", private_and_reduced(n, a));
    array_reduction_with_no_length(n, x, bins), show("bins", bins, 19);
    two_independent_loops(n, x, c), show("two", c, cells);
    return 0;
}
