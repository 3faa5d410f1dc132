// With no `main`, unknown code may use every external name.
#include <stdlib.h>

double *in, *out;
int size = 8;
static int own_size = 8;
static double *scratch;

static void helper(double *a, double *b, int n) {
  for (int i = 0; i < n; i++) a[i] = b[i]; // apart(a, b) constant(n, 8)
}

void entry(double *a, double *b, int n) {
  scratch = malloc(64);
  for (int i = 0; i < n; i++) a[i] = b[i] + scratch[i]; // share(a, b) apart(a, scratch) varies(n) read_elsewhere(a)
  for (int i = 0; i < size + own_size; i++) in[i] = out[i] + a[i]; // share(in, out) share(in, a) varies(size) constant(own_size, 8)
  helper(a, scratch, 8);
}

void setup(void) {
  in = malloc(64), out = malloc(64);
  entry(in, out, 8);
}
