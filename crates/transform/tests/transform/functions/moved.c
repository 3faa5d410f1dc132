#include <alloca.h>
#include <assert.h>
#include <stdio.h>
#define CHECK(ok) if (!(ok)) return -1
#define TRY(ok) if (!(ok)) goto fail
#define BUMP() (state.count++)
#define LOG(x) printf("%s %d\n", __func__, x)
#define SHOW(x) printf(#x " %d\n", x)
#define REPEAT(n) for (int r = 0; r < n; r++) puts("r"); puts("done");
#define SCALE 2

struct state { int count; };
static int twice(int x) { return 2 * x; }

static double arrays(int n, int m, double a[n][m], int (*f)(int), int g(int)) {
    double s = 0, row[m], fixed[3] = {1, 2, 3};
    for (int i = 0; i < n; i++) /*= (int n, int m, double a[n][m], int (*f)(int), int g(int), double row[m]) */
        for (int j = 0; j < m; j++) row[j] = a[i][j] = f(i) + g(j);
    for (unsigned i = 0; i < sizeof fixed / sizeof *fixed; i++) s += fixed[i]; /*= double (*fixed)[3] */
    while (n-- > 1) s += (*a++)[1]; /*= double (**a_inout)[a_length1] */
    return s + row[1] + a[0][0];
}

static double resized(int n, double a[n][n]) {
    double s = 0;
    n--;
    for (int i = 0; i < n; i++) s += a[i][1]; /*= double a[][a_length1] */
    return s;
}

static int exits(int n) {
    int i, s = 0;
    for (i = 0; i < n; i++) { /*= if (!ending) return result; */
        CHECK(n < 9);
        TRY(i < 6);
        if (i == 1) continue;
        if (n == 5 && i == 3) break;
        if (n == 4) goto out;
        s += i;
    }
    s += 100;
out:
    return s + i;
fail:
    return -s - i;
}

static int recursive(int n) {
    static int calls;
    int s = 0;
    for (int i = 0; i < n; i++) s += recursive(n - 1) + ++calls; /*= int *calls */
    return s;
}

static void aliases(int *restrict p) {
    int x = 1, *q = &x, *based = p + 1, unset, other;
    volatile int v = 0;
    struct state state = {0}, copy = {0};
    do { *q += 1; v += x; } while (x < 5); /*= (int *x, int *q, volatile int *v) */
    for (int i = 0; i < 3; i++) BUMP(); /*= #define state (*state_at) */
    for (int i = 0; i < 3; i++) copy.count += state.count; /*= copy->count += state->count */
    for (int i = 0; i < 2; i++) { SHOW(copy.count); } /*! would mean something else */
    for (int i = 0; i < 2; i++) based[i] = p[i] + 1; /*= (int *p, int *based) */
    for (int i = 0; i < 2; i++) if (i > 5) p[0] = unset; /*= int *unset_in */
    for (other = 0; other < 4;) other += 3; /*= other = loop65(); */
    printf("%d %d %d %d %d\n", x, v, copy.count, p[2], other);
}

static void carried(void) {
    int t, u = 0, s = 0;
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < 3; i++) { printf("%d\n", u); u += i; } /*= u = loop72(u); */
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < 3; i++) t = i + k; /*= t_inout */
        if (k == 2) break;
        t = 0;
    }
    for (int i = 0; i < 3; i++) { u = i; s += u; } /*= (int s) */
    printf("%d %d\n", t, s);
}

static void types(void) {
    typedef long wide;
    enum { COUNT = 3 };
    typedef struct { wide x; } cell;
    struct tag { int y; } tagged = {4};
    struct { int z; } unnamed = {1};
    extern int puts(const char *);
    cell cells[COUNT];
    for (int i = 0; i < COUNT; i++) cells[i] = (cell){(wide)i * tagged.y}; /*= (struct tag *tagged, cell cells[3]) */
    for (int i = 0; i < 2; i++) unnamed.z++; /*! the type of `unnamed` has no name */
    printf("%ld %d\n", cells[2].x, unnamed.z);
}

static void macros(void) {
    int s = 0;
#undef SCALE
#define SCALE 5
    for (int i = 0; i < 2; i++) { s += SCALE; puts(__func__); assert(s); } /*= push_macro("SCALE") */
#undef SCALE
#define SCALE 7
    for (int i = 0; i < 2; i++) LOG(s * SCALE); /*= #define __func__ "macros" */
    REPEAT(2) /*! inside a macro */
    for (int i = 0; i < 2; i++) *(int *)alloca(4) = 0; /*! it uses `alloca` */
    if (s) goto inside;
    while (s > 0) { s--; inside: s--; } /*! moved.c:105: cannot move the loop to a function: this `goto` jumps into it */
    switch (s) { default: while (s > 0) { case 9: s--; } } /*! belongs to a `switch` */
}

static void directives(int n) {
    int i, s = 0, t, hits = 0;
#ifdef _OPENMP
#pragma omp parallel for private(t) reduction(+:s)
#endif
    for (i = 0; i < n; i++) { t = i; s += t; } /*= #ifdef _OPENMP */
#pragma omp parallel num_threads(2)
    for (int k = 0; k < n; k++) { /*= (int n, int *hits) */
#pragma omp atomic
        hits++;
    }
#pragma omp parallel
    {
#pragma omp for private(t)
        for (i = 0; i < n; i++) { t = i; assert(t >= 0); } /*= (int n) */
    }
#pragma omp parallel for collapse(2)
    for (int a = 0; a < 2; a++)
        for (int b = 0; b < 2; b++); /*! collapse(2) */
    printf("%d %d\n", s, hits);
}

int main(void) {
    double a[3][3];
    int p[3] = {0}, n, scratch[4], out[9];
    sscanf("9", "%d", &n);
    for (int i = 0; i < n; i++) { /*= (int n, int out[9]) */
        for (int j = 0; j < 4; j++) scratch[j] = i + j;
        out[i] = scratch[1] * scratch[3];
    }
    printf("%g\n", arrays(3, 3, a, twice, twice));
    printf("%g %d %d\n", resized(3, a), recursive(3), out[8]);
    for (n = 3; n < 10; n++) printf("%d\n", exits(n));
    aliases(p), carried(), types(), macros(), directives(100);
}
