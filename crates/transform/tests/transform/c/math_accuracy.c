/* Compares each function of hotloop_math.h, called from a vector loop, with the C library's long double version.
 * Prints those that are too far off. With an argument, tries that many rounds and prints every largest error. */
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hotloop_math.h"

#define COUNT 4096

static const double SPECIAL[] = {
    0, INFINITY, NAN, 1, 2, 3, 0.5, 1.5, 2.5, 10, 0.49999999999999994, 0.49999997f, 1 - DBL_EPSILON / 2,
    1 + DBL_EPSILON, 1 - FLT_EPSILON / 2, 1 + FLT_EPSILON, DBL_MAX, DBL_MIN, 4.9e-324, FLT_MAX, FLT_MIN, 1.4e-45,
    709.78, 710.4, 745.1, 88.72, 89.4, 103.9, 8388609, 4503599627370497, 1e22, 27.2,
};
enum { SPECIALS = 2 * sizeof SPECIAL / sizeof *SPECIAL };

static int rounds = 6, verbose;
static uint64_t state;

static double uniform(double low, double high) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return low + (high - low) * ldexp(state >> 11, -53);
}

static double special(int index) { return SPECIAL[index % SPECIALS / 2] * (index % 2 ? -1 : 1); }

/* Round 0 has every pair of special values. `range` is the largest binary exponent. */
static void arguments(int round, int i, int range, double *x, double *y) {
    double sign = uniform(-1, 1) < 0 ? -1 : 1;
    if (round == 0) {
        *x = special(i);
        *y = special(i / SPECIALS);
        return;
    }
    switch (i % 6) {
    case 0: *x = sign * exp2(uniform(-1.18 * range, range)); break;
    case 1: *x = uniform(-1.1 * range, 1.1 * range); break;
    case 2: *x = sign * exp2(uniform(-8, 5)); break;
    case 3: *x = sign + uniform(-1, 1) * exp2(uniform(-50, 0)); break;
    default: *x = uniform(-1.5, 1.5);
    }
    switch (i / 6 % 4) {
    case 0: *y = uniform(-1.18 * range, range) / log2(fabs(*x)); break; /* powers across the whole range */
    case 1: *y = floor(uniform(-40, 40)); break;
    case 2: *y = *x * uniform(-2, 2); break;
    default: *y = exp2(uniform(-1.18 * range, range));
    }
}

/* `nearest` is `exact` in the format under test. */
static double ulps(long double got, long double exact, long double nearest, int digits, int min_exponent) {
    int exponent;
    if (isnan(got) || isnan(exact))
        return isnan(got) && isnan(exact) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(exact) || (exact == 0 && got != 0))
        return INFINITY;
    if (isinf(got) || isinf(nearest) || exact == 0)
        return got == nearest ? 0 : INFINITY;
    frexpl(exact, &exponent);
    return ldexpl(fabsl(got - exact), digits - (exponent > min_exponent ? exponent : min_exponent));
}

#define CHECK(type, LIMITS, tolerance, call, reference)                                                   \
    do {                                                                                                  \
        static type xs[COUNT], ys[COUNT], got[COUNT];                                                     \
        double worst = -1, at_x = 0, at_y = 0;                                                            \
        for (int round = 0; round < rounds; round++) {                                                    \
            for (int i = 0; i < COUNT; i++) {                                                             \
                double x, y;                                                                              \
                arguments(round, i, LIMITS##_MAX_EXP, &x, &y);                                            \
                xs[i] = x;                                                                                \
                ys[i] = y;                                                                                \
            }                                                                                             \
            _Pragma("omp simd") for (int i = 0; i < COUNT; i++) {                                         \
                type x = xs[i], y = ys[i];                                                                \
                got[i] = call;                                                                            \
            }                                                                                             \
            for (int i = 0; i < COUNT; i++) {                                                             \
                long double x = xs[i], y = ys[i], exact = reference;                                      \
                double error = ulps(got[i], exact, (type)exact, LIMITS##_MANT_DIG, LIMITS##_MIN_EXP);     \
                if (error > worst)                                                                        \
                    worst = error, at_x = x, at_y = y;                                                    \
            }                                                                                             \
        }                                                                                                 \
        if (verbose || worst > tolerance)                                                                 \
            printf("%-22s %.2f ulp at x = %.17g, y = %.17g\n", #call, worst, at_x, at_y);                 \
    } while (0)

#define BOTH(name, tolerance, ...)                                                \
    CHECK(double, DBL, tolerance, hl_##name(__VA_ARGS__), name##l(__VA_ARGS__)); \
    CHECK(float, FLT, tolerance, hl_##name##f(__VA_ARGS__), name##l(__VA_ARGS__))

/* C lets fmin and fmax return either of two zeros. */
#define EXTREME(name)                                                   \
    CHECK(double, DBL, 0, hl_##name(x, y) + 0.0, name##l(x, y) + 0.0L); \
    CHECK(float, FLT, 0, hl_##name##f(x, y) + 0.0f, name##l(x, y) + 0.0L)

#define EXPECT(condition) \
    if (!(condition))     \
    printf("%s is false for base %d, exponent %d\n", #condition, base, exponent)

/* Programs convert these to integers, where the least error would show. */
static void check_exact_values(void) {
    int base, exponent;
    for (base = 1; base <= 1000; base++) {
        double power = 1;
        for (exponent = 0; exponent < 53 && power < 0x1p53; exponent++, power *= base) {
            int fits_float = power < 0x1p24;
            EXPECT(hl_pow(base, exponent) == power && (!fits_float || hl_powf(base, exponent) == power));
            EXPECT(base != 10 || (hl_log10(power) == exponent && (!fits_float || hl_log10f(power) == exponent)));
            EXPECT(base != 2 || (hl_log2(power) == exponent && hl_log2f(power) == exponent));
            EXPECT(base != 2 || (hl_exp2(exponent) == power && hl_exp2f(exponent) == power));
        }
    }
    EXPECT(hl_exp(0) == 1 && hl_expf(0) == 1 && hl_cosh(0) == 1 && hl_coshf(0) == 1);
    EXPECT(hl_erfc(0) == 1 && hl_erfcf(0) == 1 && hl_erfc(INFINITY) == 0 && hl_erfcf(INFINITY) == 0);
    EXPECT(hl_erf(INFINITY) == 1 && hl_erff(INFINITY) == 1 && hl_tanh(INFINITY) == 1 && hl_tanhf(INFINITY) == 1);
}

int main(int argc, char **argv) {
    if (argc > 1)
        rounds = verbose = atoi(argv[1]);
    check_exact_values();
    EXTREME(fmin);
    EXTREME(fmax);
    BOTH(round, 0, x);
    BOTH(hypot, 4, x, y);
    BOTH(exp, 4, x);
    BOTH(exp2, 4, x);
    BOTH(expm1, 4, x);
    BOTH(log, 4, x);
    BOTH(log2, 4, x);
    BOTH(log10, 4, x);
    BOTH(log1p, 4, x);
    BOTH(pow, 4, x, y);
    BOTH(pow, 4, x, 2);
    BOTH(pow, 4, x, 3);
    BOTH(pow, 4, x, 4);
    BOTH(pow, 4, x, -1);
    BOTH(pow, 4, x, -2);
    BOTH(pow, 4, x, 0.5);
    BOTH(pow, 4, x, -0.5);
    BOTH(pow, 4, x, 1.5);
    BOTH(pow, 4, x, -1.5);
    BOTH(erf, 4, x);
    BOTH(erfc, 4, x);
    BOTH(sinh, 4, x);
    BOTH(cosh, 4, x);
    BOTH(tanh, 4, x);
    BOTH(asin, 4, x);
    BOTH(acos, 4, x);
    BOTH(atan, 4, x);
    BOTH(atan2, 4, y, x);
    BOTH(sin, 4, x);
    BOTH(cos, 4, x);
    BOTH(tan, 4, x);
    BOTH(cbrt, 4, x);
    BOTH(asinh, 4, x);
    BOTH(acosh, 4, x);
    BOTH(atanh, 4, x);
    return 0;
}
