// function: iterate
// tune: 4000
// check: 5003
// One fused multiply-add changes every digit of the result.
#include <stdio.h>
#include <stdlib.h>

static void iterate(double *x, int count) {
  for (int k = 0; k < count; k++)
    for (int step = 0; step < 200; step++) x[k] = 1 - 1.9 * x[k] * x[k];
}

int main(int argc, char **argv) {
  int count = atoi(argv[1]);
  double *x = malloc(count * sizeof *x);
  for (int k = 0; k < count; k++) x[k] = (double)k / count;
  iterate(x, count);
  if (count % 2) printf("%.17g %.17g\n", x[7], x[count - 1]);
  return 0;
}
