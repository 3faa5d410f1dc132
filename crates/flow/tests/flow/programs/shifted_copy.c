// function: blend
// tune: 200000
// check: 3
// With the second input the output trails the input in one array, so the guard must fall back.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void blend(double *out, const double *in, int count) {
  for (int k = 0; k < count; k++) out[k] = 0.5 * in[k] + sqrt(1 + in[k] * in[k]);
}

int main(int argc, char **argv) {
  int count = 200000, gap = atoi(argv[1]);
  double *data = calloc(2 * count, sizeof *data);
  for (int k = 0; k < count; k++) data[k] = k % 11;
  blend(data + gap, data, gap < count ? 300 : count);
  printf("%.6e %.6e\n", data[gap + 5], data[gap + 299]);
  return 0;
}
