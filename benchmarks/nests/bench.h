/* What the kernels share: arguments, data, a clock and checksums. Valid as C and as C++. */
#ifndef BENCH_H
#define BENCH_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Exits unless there are just `count` arguments, all of them sizes. */
static inline void expect_sizes(int argc, char **argv, int count, const char *names) {
    int is_valid = argc == count + 1;
    for (int i = 1; i < argc; i++) {
        char *end;
        long size = strtol(argv[i], &end, 10);
        is_valid &= end != argv[i] && *end == '\0' && size >= 0 && size <= 100000000;
    }
    if (!is_valid) {
        fprintf(stderr, "usage: %s %s\n", argv[0], names);
        exit(2);
    }
}

static inline void *allocate(size_t bytes) {
    void *block = malloc(bytes ? bytes : 1);
    if (!block) {
        fprintf(stderr, "out of memory\n");
        exit(1);
    }
    return block;
}

/* A number in (0, 1) that looks random, but depends only on the arguments. */
static inline double noise(unsigned seed, size_t index) {
    uint32_t bits = (uint32_t)index * 0x9e3779b1u + (seed + 1) * 0x7f4a7c15u;
    bits = (bits ^ bits >> 16) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    return ((bits ^ bits >> 16) + 0.5) / 4294967296.0;
}

/* Results and scratch arrays are filled too, which keeps their page faults out of the kernel's time. */
static inline double *new_doubles(size_t count, unsigned seed) {
    double *data = (double *)allocate(sizeof(double) * count);
    for (size_t i = 0; i < count; i++)
        data[i] = noise(seed, i);
    return data;
}

static inline float *new_floats(size_t count, unsigned seed) {
    float *data = (float *)allocate(sizeof(float) * count);
    for (size_t i = 0; i < count; i++)
        data[i] = (float)noise(seed, i);
    return data;
}

/* Whole numbers from 0 to `limit - 1`. */
static inline int *new_ints(size_t count, unsigned seed, int limit) {
    int *data = (int *)allocate(sizeof(int) * count);
    for (size_t i = 0; i < count; i++)
        data[i] = (int)(noise(seed, i) * limit);
    return data;
}

/* A symmetric, diagonally dominant matrix: it is positive definite, and needs no pivoting. */
static inline double *new_dominant_matrix(size_t n, unsigned seed) {
    double *data = (double *)allocate(sizeof(double) * n * n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            data[i * n + j] = noise(seed, i < j ? i * n + j : j * n + i) + (i == j ? n : 0);
    return data;
}

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static inline void print_time_since(double start) { fprintf(stderr, "kernel: %.6f s\n", now() - start); }

/* Weights of both signs keep a checksum near the square root of the count, so that a few wrong elements show. */
static inline double weight(size_t index) { return 2 * noise(99, index) - 1; }

static inline void print_double_checksum(const char *name, const double *data, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += weight(i) * data[i];
    printf("%s: %.9e\n", name, sum);
}

static inline void print_float_checksum(const char *name, const float *data, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += weight(i) * data[i];
    printf("%s: %.3e\n", name, sum);
}

static inline void print_int_checksum(const char *name, const int *data, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (uint64_t)(noise(99, i) * 1e6) * (uint64_t)data[i];
    printf("%s: %d\n", name, (int)(sum % 999999937));
}

#endif
