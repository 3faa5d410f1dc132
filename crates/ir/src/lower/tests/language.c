#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void down(int n, double *a) { for (int i = n - 1; i >= 0; i -= 2) a[i] *= 2; }
//= for (i32 i = n - 1; >= 0; += -2) { a[i] = a[i] * 2.0; }
void mirrored(unsigned n, unsigned step) { for (unsigned i = 0; n > i; i += step); }
//= for (u32 i = 0; < n; += (i64)step) {}
void two_counters(int n, int *a) { int i, *p; for (i = 0, p = a; i < n; i++, p++) *p = i; }
//~ for (i = 0; < n; += 1) { (*p) = i; p = p + 1; }
void counted_while(int i, int n) { while (i < n) { n--; i++; } }
//= for (i = i; < n; += 1) { n = n - 1; }
void skipped_step(int i, int n) { while (i < n) { if (n--) continue; i++; } }
//~ while (i < n) { L0: {
void only_test(int i) { for (; i;); for (i;;); }
//= while (i != 0) {} while (1) {}
void float_bound(void) { for (int i = 0; i < 1e6; i++); }
//= for (i32 i = 0; < 1000000; += 1) {}
void margin(int n) { for (int i = 0; i + 1 < n; i++); }
//= for (i32 i = 0; < (i64)n - 1; += 1) {}
void lengths(int n, int m) { double a[n][m + 1]; m = 0; }
//= i32 %length; %length = m + 1; [[f64; %length]; n] a; m = 0;
void parameter_is_pointer(double a[4][5]) { __typeof__(a) b; b = a + 1; }
//= [f64; 5]* b; b = a + 1;
int flattened(int k) { int a[2][2]; return (&a[0][0])[k]; }
//~ return &a[0][0][k];
void choices(int k) { switch (k) { case 1: case 2: k = 0; break; default: k = 1; } }
//= if ((k == 1) || (k == 2)) { k = 0; } else { k = 1; }
void forward(int k) { k = 1; if (k) goto out; int x; k = 2; out: x = 3; }
//= k = 1; i32 x; L0: { if (k != 0) { exit L0; } k = 2; } x = 3;
void backward(int k) { again: for (int i = 0; i < k; i++); if (k--) goto again; }
//~ opaque<a label>(); for (i32 i = 0; < k; += 1) {}
//~ { opaque<a goto>(); }
void duff(int k) { switch (k) { case 0: do { k--; case 1: k--; } while (k); } }
//~ while (1) { k = k - 1; opaque<a label>();
void shared(volatile int *flag, _Atomic int *count, int k) { k = *flag; k = *count; __asm__("" : "+r"(k)); }
//~ opaque<a volatile access>(flag); k = ?; opaque<an atomic access>(count);
//~ opaque<inline assembly>(k);
void jumps(jmp_buf to) { if (setjmp(to)) return; }
//~ opaque<a call that returns twice>(to);
int variadic(va_list list) { return va_arg(list, int); }
//= opaque<an unusual kind of expression>(list); return ?;
void drop(int *); void cleaned(void) { int held __attribute__((cleanup(drop))); }
//= i32 held; opaque<a cleanup function>(held);
double pointer(double (*f)(double)) { return f(1); }
//~ f<unknown>(1.0, f);
float precision(float x) { return sqrtf(x) + exp(x); }
//= return (f32)((f64)sqrt(x) + exp((f64)x));
void randomness(unsigned *seed) { rand(); rand_r(seed); }
//= rand<ordered>(); rand_r<u>(seed);
void memory(double *a, double **rows, int n) { memset(a, 0, n); memcpy(rows, rows + 1, 8); }
//= memset<wvv>(a, 0, (u64)n); memcpy<unknown>(rows, rows + 1, 8);
void allocations(double **rows, int n) { rows[0] = malloc(n); posix_memalign((void **)&rows[1], 64, 8); free(*rows); }
//= rows[0] = malloc<allocates>((u64)n); rows[1] = posix_memalign<allocates>(8); free<frees>((*rows));
void streams(int k, char *text) { scanf("%d", &k); fprintf(stderr, "%s", text); exit(errno); }
//~ scanf<ordered vu>("%d", &k); fprintf<ordered vvr>(stderr, "%s", text);
//~ __errno_location<ordered>(); exit<terminates>
#pragma hotloop pure
double table(int);
double asserted(void) { return table(1); }
//~ table<assertedpure>(1);
old(x, y) float y; { return undeclared(x); }
//~ undeclared<unknown>(x);
int old_call(void) { return old(1, 2.5) + old(1); }
//~ old(1, 2.5f);
//~ old<unknown>(1);
void orphan(int *a) { _Pragma("omp for") for (int i = 0; i < 4; i++) a[i] = 0; }
//~ opaque<an OpenMP directive>(); for
