/* Conversions, literals and precedence. */
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define N 24
#define HALF (N / 2)
#define SCALE 0.1f
enum colour { RED, GREEN = 5, BLUE };
static const double gravity = 9.81;
static const int stride = 2;
struct flags { unsigned low : 3; signed high : 5; unsigned wide : 32; };
union pun { float real; uint32_t bits; };

static unsigned char saturate(int v) { return v < 0 ? 0 : v > 255 ? 255 : v; }
static short halve(short v) { return v / 2; }
static float narrow(float v) { return v; }
static bool truthy(bool v) { return v; }
static unsigned rotate(unsigned v, int by) { return v << by | v >> (32 - by); }
static long widen(long a, long b) { return a * b; }
static int divide(int a, int b) { return a / b; }
static double negate(double v) { return -v; }
static float bits_to_real(uint32_t bits) { union pun p; p.bits = bits; return p.real; }

int main(void)
{
    double d[N];
    float f[N];
    unsigned char bytes[N];
    char text[N];
    long wide[N];
    unsigned hash = 7;
    struct flags flags = {0, 0, 0};
    long double precise = 0;

    for (int i = 0; i < N; i++) {
        d[i] = (i - HALF) / 3.0 + i / 5 - (i - (N - 1)) * 1e-3 + (double)i / N;
        f[i] = i * SCALE + sqrtf(i) - (float)sqrt(i * 0.5f) + narrow(d[i] * 1.1) * 3;
        bytes[i] = saturate(i * 37 - 200);
        text[i] = 'a' + i % 7;
        wide[i] = widen(i + 70000, 70000) + (1L << (i + 20)) + (i ? INT_MAX : INT_MIN) + widen(65536, 65536);
    }
    for (unsigned i = N; i > 0; i--) {
        hash = rotate(hash, 5) ^ (bytes[i - 1] + 0x9e3779b9u) ^ (hash & 3 << i % 4);
        hash += -1 < (int)i;
        hash -= (unsigned)-1 / i + (halve(hash) < 0) + truthy(hash & 256) + truthy(d[i - 1]);
        bytes[i - 1] += 200;
        bytes[i - 1] >>= 1;
        bytes[i - 1] *= 1.5;
        text[i - 1] = ~text[i - 1] & 63;
    }
    for (long i = 0; i < HALF; i += stride) {
        d[i] = negate(negate(d[i])) - -d[i + 1] - (d[i] - d[i + 1]) / (gravity * (d[i + 1] / 3));
        d[i + 1] = d[i + 1] + 0.0 + pow(f[i], 2) + fabs(f[i]) + fmax(d[i], 1e300 * 1e-299) + divide(7, 2);
        f[i] += 0.1;
        f[i] /= 3;
        f[i + 1] = !(d[i] < 0) + !i + (!bytes[i] == !text[i]) + bits_to_real(0x3f800000u + i);
        precise += 0.1L * d[i] + 0.1;
    }
    for (short i = 0; i != N; ++i) {
        flags.low += i;
        flags.high = flags.high - 3;
        flags.wide = flags.low - 5 < 0 ? flags.wide - 1 : flags.wide * 3;
        wide[i] += (flags.low - 8) / 2 + flags.wide / 2 + (i % 3 == RED ? GREEN : BLUE) + sizeof(double);
        wide[i] ^= (i > 3 && i < 9) || (i & 1) != (i > 12);
        hash += bytes[(int)text[i] % N] + (uint64_t)hash * 0xffffffffffULL % 1000;
    }
    for (int i = 0; i < N; i++)
        printf("%a %a %d %d %ld\n", d[i], f[i], bytes[i], text[i], wide[i]);
    printf("%u %La %u\n", hash, precise, flags.wide);
    return 0;
}
