#ifndef SHARED
#define SHARED
#ifdef __cplusplus
extern "C" {
#endif
int printf(const char *, ...);
void *malloc(__SIZE_TYPE__);
void free(void *);
#ifdef __cplusplus
}
#endif
#define N 10
#define AT(i, j) x[(i) * 20 + (j)]
#define CURRENT y[i]
typedef __SIZE_TYPE__ size_t;
static unsigned A[20][20], B[20][20], T[6][6][6], x[400], y[400], z[400], s;
static int order[400], limit;
static double d[400], total;

static unsigned twice(unsigned value) { return 2 * value; }
static unsigned depth(int level) { s = s * 3 + 1; return level > 0 ? depth(level - 1) + s : 0; }

static void reset(void) {
    int k;
    for (k = 0; k < 400; k++) {
        A[k / 20][k % 20] = k * 7 + 1, B[k / 20][k % 20] = k * k, T[k / 36 % 6][k / 6 % 6][k % 6] = k ^ 21;
        x[k] = k * 13 + 5, y[k] = k ^ 99, z[k] = k % 7, order[k] = k * 5 % 7, d[k] = 1.0 / (k + 3);
    }
    s = 1, total = 0.1, limit = 9;
}

static void show(void) {
    unsigned hash = s;
    int k;
    for (k = 0; k < 400; k++) {
        hash = (hash * 31 + A[k / 20][k % 20]) * 31 + B[k / 20][k % 20] * 5 + T[k / 36 % 6][k / 6 % 6][k % 6];
        hash = ((hash * 31 + x[k]) * 31 + y[k]) * 31 + z[k] + (unsigned)(d[k] * 1e6) + (unsigned)order[k];
        hash ^= hash >> 15;
    }
    printf("%x %.9f\n", hash, total);
}
#endif

/* `p` and `q` are apart, and `r` overlaps `p` when `m` is odd. */
static void kernel(int n, int m, unsigned *p, unsigned *q, unsigned *r) {
BODY
}

int main(void) {
    static const int sizes[] = {0, 1, 2, 5, 8, 13};
    int a, b;
    for (a = 0; a < 6; a++)
        for (b = 0; b < 6; b++) {
            reset();
            kernel(sizes[a], sizes[b], x + 1, y, sizes[b] % 2 ? x : z);
            show();
        }
    return 0;
}
