#include <stdio.h>
#include <string.h>

static int calls, table[4];
static const int scale = 3;

static int fibonacci(int n) { return n < 2 ? n * scale : fibonacci(n - 1) + fibonacci(n - 2); } // const(fibonacci)
static int odd(int n);
static int even(int n) { return n ? odd(n - 1) : 1; } // impure(even)
static int odd(int n) { calls++; return n ? even(n - 1) : 0; } // impure(odd)
static int sum(const int *a, int n) { return n ? a[0] + sum(a + 1, n - 1) : 0; } // reads(sum)
static int look_up(int i) { return table[i]; } // reads(look_up)
static void set(int *p) { *p = 1; } // impure(set)
static int own(int n) { int a[2]; memset(a, 0, sizeof a); set(a + 1); return sum(a, 2) + n; } // const(own)
static int either(int n) { int x, *p = n ? &x : &calls; set(p); return n; } // impure(either)
static int counted(void) { static int n; return n++; } // impure(counted)
static int noisy(int n) { if (n < 0) puts("negative"); return n; } // impure(noisy)
static int rotate(int *a, int *b, int n) { if (n) return rotate(b, a, n - 1); return *a = 0; } // impure(rotate)
static int rotated(int n) { int x; return rotate(&x, &calls, n); } // impure(rotated)

int main(void) { return fibonacci(3) + even(3) + look_up(1) + own(1) + either(1) + counted() + noisy(1) + rotated(1); }
