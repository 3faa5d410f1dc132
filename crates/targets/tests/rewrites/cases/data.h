/* Input and output for the cases. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* `count` values in 0..1 from a set of `levels`, so that equal values occur. */
static double *values(int count, int levels) {
    static unsigned state = 12345;
    double *data = (double *)malloc(sizeof(double) * (count + 1));
    int i;
    for (i = 0; i < count; i++) {
        state = state * 1103515245u + 12345u;
        data[i] = (double)((state >> 10) % levels) / levels;
    }
    return data;
}

static void show(const char *name, const double *data, int count) {
    int i;
    for (i = 0; i < count; i += 1 + i / 400)
        printf("%s %d %#.17g\n", name, i, data[i]);
}

/* Generated code must keep clear of these. */
enum { hl_apart, hl_max_threads, hl_read, hl_exp, hl_vector, HL_RANGE };
