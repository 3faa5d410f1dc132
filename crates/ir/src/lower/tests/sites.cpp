#define EACH(i, n) for (int i = 0; i < n; i++)
#define CLEAR(a) { EACH(i, 4) a[i] = 0; }
#define FIRST(a) a[0]
#define TWO(a) a[0] = 1; a[1] = 2
#define THREADS _Pragma("omp parallel for")

void loops(int *a, int n, int k) {
    for (int i = 0; i < FIRST(a); i++) a[i] = FIRST(a);  // loop: canonical
    for (int i{0}; i < n; i++) {}  // loop: plain
    for (int i = 0; (i < n); i++) {}  // loop: plain
    for (int i = 0; i != n; i++) {}  // loop: plain
    for (int i = 0, end = n; i < end; i++) {}  // loop: setup `int i = 0, end = n;`
    EACH(i, n) a[i] = 0;  // loop: plain
    CLEAR(a)  // loop: it is written inside a macro
    while (n--) TWO(a);  // loop: it is written inside a macro
    do { n++; } while (0);  // loop: no loop
    while (n) { static int calls; n -= ++calls; }  // loop: it declares a static variable
    while (n) { if (k) goto next; next: n--; }  // loop: it holds a label
    while (n) { switch (k) { case 0: n--; } }  // loop: plain
    switch (k) {
        while (n) { case 0: n--; }  // loop: it holds a case of a switch around it
    }
    while (n) {  // loop: it defines a macro
#define INSIDE
    }
#ifdef INSIDE
    while (n) {  // loop: it starts or ends inside an `#if`
#else
    while (k) {
#endif
    }
#pragma omp parallel
    {
        while (n) {}  // loop: openmp
    }
    THREADS
    for (int i = 0; i < n; i++) {}  // loop: canonical, openmp
#ifdef _OPENMP
#pragma omp parallel for
#endif
    for (int i = 0; i < n; i++) {}  // loop: canonical, openmp
#if 0
#pragma omp parallel for
#endif
    for (int i = 0; i < n; i++) {}  // loop: canonical
#pragma GCC unroll 4 /* and a comment */
    for (int i = 0; i < n; i++) {}  // loop: canonical, #pragma GCC unroll 4
#pragma hotloop parallel
#pragma hotloop extent(a[0:n], \
                       (a + 1)[k:FIRST(a) - 1])
    for (int i = 0; i < n; i++) {}  // loop: canonical, asserted, 2 extents
}

constexpr int folded(int n) { while (n > 1) n--; return n; }  // loop: it is in a constexpr function
template <class T> void twice(T n) { while (n) n--; }  // loop: 2 functions
template <class T> void never(T n) { while (n) n--; }  // loop: 0 functions
void instantiates() { twice(1); twice(1L); }
