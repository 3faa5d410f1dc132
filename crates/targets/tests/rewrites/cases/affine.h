/* The data of the random affine programs: four matrices and two vectors, filled anew for each nest. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* No subscript of a matrix is more than MARGIN - 1 above the largest size. */
enum { LARGEST = 131, MARGIN = 8, SIDE = LARGEST + MARGIN, PLANES = 3, MATRICES = 4, ARRAYS = 6 };
enum type { is_int, is_float, is_double };
/* SMALL values stay small when sums of their products feed back into them. */
enum values { SIGNED, SMALL, POSITIVE };

static int side;
static enum type element;
static void *arrays[ARRAYS], *owned[ARRAYS];
static size_t lengths[ARRAYS];

static size_t width(void) {
    return element == is_int ? sizeof(int) : element == is_float ? sizeof(float) : sizeof(double);
}

static uint64_t state;
static int next(int count) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (int)((state >> 33) % (unsigned)count);
}

/* A matrix has room to be passed from its second row or element on. */
static void set_up(int size, enum type type, int planes) {
    side = size + MARGIN, element = type, state = state * 31 + size;
    for (int slot = 0; slot < ARRAYS; slot++) {
        lengths[slot] = (slot < MATRICES ? planes * side + 1 : 2) * side;
        arrays[slot] = owned[slot] = malloc(lengths[slot] * width());
    }
}

static void use_global(int slot, void *data, size_t bytes) { arrays[slot] = data, lengths[slot] = bytes / width(); }

static void fill(enum values values) {
    for (int slot = 0; slot < ARRAYS; slot++) {
        for (size_t at = 0; at < lengths[slot]; at++) {
            double real = (next(1000003) + 1) / 1000003.0;
            if (values != POSITIVE)
                real = 2 * real - 1;
            /* Some are smaller still, or the rounding of a sum would not depend on the order of its tiny terms. */
            if (values == SMALL)
                real /= 8 * side * (next(4) ? 1 : 4096);
            if (element == is_int)
                ((int *)arrays[slot])[at] = values == POSITIVE ? next(1000) : next(19) - 9;
            else if (element == is_float)
                ((float *)arrays[slot])[at] = (float)real;
            else
                ((double *)arrays[slot])[at] = real;
        }
    }
}

enum order { FORWARD, BACKWARD, ONE_ROW_TWICE };

#define DEFINE_ROWS(type)                                                                                              \
    static type **type##_rows(int slot, type *first, enum order order) {                                               \
        static type *tables[MATRICES][SIDE];                                                                           \
        for (int row = 0; row < side; row++)                                                                           \
            tables[slot][row] = first + (order == BACKWARD ? side - 1 - row : row) * side;                             \
        if (order == ONE_ROW_TWICE)                                                                                    \
            tables[slot][(side - MARGIN) / 4 + 2] = tables[slot][1];                                                   \
        return tables[slot];                                                                                           \
    }
DEFINE_ROWS(int)
DEFINE_ROWS(float)
DEFINE_ROWS(double)

/* Prints a hash of every bit. Fails on a value that is not finite, since that would hide a wrong order. */
static void finish(const char *name) {
    uint64_t hash = 0;
    for (int slot = 0; slot < ARRAYS; slot++) {
        for (size_t at = 0; at < lengths[slot]; at++) {
            union { double real; uint64_t bits; } value = {element == is_int     ? ((int *)arrays[slot])[at]
                                                           : element == is_float ? ((float *)arrays[slot])[at]
                                                                                 : ((double *)arrays[slot])[at]};
            if (!isfinite(value.real)) {
                fprintf(stderr, "%s leaves %g in array %d\n", name, value.real, slot);
                exit(1);
            }
            hash = (hash ^ hash >> 29 ^ value.bits) * 0x9e3779b97f4a7c15u;
        }
        free(owned[slot]);
    }
    printf(" %s %llx\n", name, (unsigned long long)hash);
}
