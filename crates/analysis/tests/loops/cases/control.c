#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
double a[1000], table[1000];
int order[1000], other[1000];
_Thread_local double own;
double elsewhere(double);
#pragma hotloop pure
double promised(double);

static int ticket(void) { static int next; return next = next * 3 + 1; }
static double halves(int n) { return n < 2 ? table[n] : halves(n / 2) + halves(n - n / 2); }
static int level;
static double deep(int n) { return n < 2 ? level + table[0] : deep(n - 1) + deep(n - 2); }
static void fill(int n) { if (n > 0) { table[n] = n; fill(n - 1); fill(n - 2); } }

void loops(int n, double end) {
  for (int i = 0; i < n; i++) { if (a[i] < 0) break; a[i] = 1; } // => serial
  for (int i = 0; i < n; i++) { if (a[i] < 0) return; a[i] = 1; } // => serial
  for (int i = 0; i < n; i++) { if (a[i] < 0) continue; a[i] = 1; } // => parallel
  for (int i = 0; i < n; i++) { a[i] = 1; if (order[i]) i++; } // => unknown
  for (int i = 0; i < n; i++) if (order[i]) n--; // => unknown
  for (int i = 0; i < end; i++) a[i] = 0; // => unknown
  for (int i = 0; i != n; i += 2) a[i] = 0; // => unknown
  for (int i = 0; i < n; i++) { // => parallel
    int steps = 0;
    while (a[i] > 1) { a[i] /= 2; if (++steps > 9) break; } // => unknown
    order[i] = steps;
  }
}

void calls(int n) {
  for (int i = 0; i < n; i++) printf("%d\n", i); // => serial
  for (int i = 0; i < n; i++) a[i] = rand(); // => serial
  for (int i = 0; i < n; i++) if (a[i] < 0) exit(1); // => serial
  for (int i = 0; i < n; i++) { assert(a[i] > 0); a[i] = 1; } // => parallel
  for (int i = 0; i < n; i++) a[i] = n > 5 ? ticket() : 0; // => serial flow
  for (int i = 0; i < n; i++) a[i] = elsewhere(a[i]); // => unknown
  for (int i = 0; i < n; i++) a[i] = promised(a[i]); // => parallel assumed
  for (int i = 0; i < n; i++) a[i] = halves(i); // => parallel
  for (int i = 0; i < n; i++) table[i] = halves(i); // => serial flow
  for (level = 0; level < n; level++) a[level] = deep(n); // => unknown
  for (int i = 0; i < n; i++) { table[0] = i; a[i] = deep(n); } // => serial flow
  for (int i = 0; i < n; i++) fill(i); // => unknown
  for (int i = 0; i < n; i++) a[i] = own; // => unknown
}

double assertions(int n) {
  double t, sum = 0, last = 0;
#pragma hotloop parallel
  for (int i = 0; i < n; i++) { t = a[other[i]]; a[order[i]] = t; sum += t; } // => parallel private(t) sum(sum) assumed
#pragma hotloop parallel
  for (int i = 0; i < n; i++) { a[i] = last; last = table[i]; } // => serial flow
  return sum;
}
