#include <float.h>
#include <math.h>
#include <stdio.h>
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define THIRD 1.0 / 3
#define SQUARE(x) ((x) * (x) * 1.0)
#define SHOW(x) printf("%d\n", (int)sizeof #x + ((x) > 0))
static double erf2(double x) { return x + 1.; } // static double erf2(double x) { return x + 1.f; }
int main(void) {
    float x = 0.1; // float x = 0.1f;
    double part, t[] = {.5, -2e-3, 0x1p3}; // double part, t[] = {.5f, -2e-3f, 0x1p3f};
    x = sqrt(x) * pow(x, 2.0) + 1.5f; // x = sqrtf(x) * powf(x, 2.0f) + 1.5f;
    x += M_PI * erf2(1.0); // x += (float)M_PI * erf2(1.0f);
    x += THIRD; // x += (float)(THIRD);
    x += MAX(exp(x), 1e-5); // x += MAX(expf(x), 1e-5f);
    x += SQUARE(x);
    x += modf(x, &part) + sizeof(1.0) + sizeof sqrt(x);
    part = fmin(x, 1e300) + log(DBL_MIN) + 1e-30 * 1e-30;
    long big = 1e15 + 1.0, whole = floor(x);
    for (int i = 16777216; i < 16777217.0; i++) x++;
    SHOW(1.0);
    part += exp(100.0) / pow(10.0, 50);
    whole += lround(big * 1.0) % 7;
    printf("%g %ld %ld %g\n", x, big % 7, whole, t[1] + part);
}
