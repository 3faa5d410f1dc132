#include <pthread.h>
#include <stdlib.h>

#define CLEAR(n) for (int k = 0; k < n; k++) a[k] = 0; a[0] = 1
enum { N = 4 };
int a[64];

static void tree(int depth) {
    for (int i = 0; i < depth; i++) tree(i); /* recursive */
}

static void *work(void *unused) {
    for (int entry = 0; entry < 5000; entry++)
        for (volatile int i = 0; i < 3; i++) continue; /* threads */
    return unused;
}

static void nest(int n) {
#pragma omp parallel for collapse(2) default(none) shared(a, n) num_threads(2)
    for (int i = 0; i < n; i++) /* collapsing */
        for (int j = 0; j < N; j++) /* collapsed */
            a[i * N + j] = j;
#pragma omp parallel num_threads(2)
#pragma omp for
    for (int i = 0; i < n; i++) /* shared */
#ifdef __clang__
#pragma clang loop unroll(enable)
#else
#pragma GCC unroll 2
#endif
        for (int j = 0; j <= i; j++) a[8 * i + j]++; /* triangle */
}

static void jumps(int n) {
    int i = 0;
    for (int k = 0; k < 10; k++) if (k == 2) break; /* break */
    while (1) if (++i == 5) goto out; /* goto */
out:
    do i--; while (i > 3); /* do */
    CLEAR(2);
    if (n) goto inside;
    while (i < 9) { inside: i++; } /* entered */
    for (;; i++) if (i == 15) exit(0); /* exit */
}

int main(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], 0, work, 0);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
    tree(3);
    nest(5);
    nest(0);
    jumps(0);
}
