#include <stdio.h>
#include <stdlib.h>

static void shift(int *to, const int *from, int n) {
    for (int i = 0; i < n; i++) /*= } else { */
        to[i] = from[i] + 1;
}

static void twice(int *to, const int *from, int n) {
    #pragma hotloop extent(to[0:n])
    for (int i = 0; i < n; i++) /*= hl_ */
        to[i] = from[i] * 2;
}

int main(int argc, char **argv) {
    int n = 200 + argc, i, t, sum = 0, best = 0, *a = calloc(n, sizeof *a), *h = calloc(n, sizeof *h);
    for (i = 0; i < n; i++) { /*= parallel for schedule(monotonic: dynamic,16) private(t) num_threads(5) */
        t = i * 7;
        a[i] = t % 31;
    }
    shift(a + 1, a, 9), shift(a, a + 100, 50), twice(a + 1, a, 2), twice(a + 20, a + 120, 50);
    for (i = 0; i < n; i++) /*= reduction(+:sum) */
        sum += a[i];
    for (i = 0; i < n; i++) /*= num_threads(5) */
        h[a[i]]++;
    i = 0;
    while (i < n) { /*= omp parallel for */
        a[i] *= 3;
        i++;
    }
    for (i = 1; i < n; i++) /*! threads.c:32: */
        a[i] += a[i - 1];
    for (i = 0, t = 0; i < n; i++) /*! only with the schedule "static" */
        if (h[i] > t) t = h[i], best = i;
    for (i = 0; i < 2; i++) /*! printf */
        printf("%d %d %d %d\n", sum, a[n - 1], h[3], best);
#pragma omp parallel for
    for (i = 0; i < n; i++) a[i] = 0; /*! already has an OpenMP directive */
#ifdef NEVER_DEFINED
#pragma omp parallel for
#endif
    for (i = 0; i < n; i++) a[i] = 1; /*! already has an OpenMP directive */
    free(a), free(h);
}
