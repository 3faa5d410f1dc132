// function: iterate
// tune: 6000 300000
// check: 40 50
// It prints nothing that shows it, but its last steps blow the least difference in rounding up.
#include <stdio.h>
#include <stdlib.h>

static void iterate(int steps, int n, double *rate, double *x) {
  for (int t = 0; t < steps; t++) {
    rate[t] = t < steps - 400 ? 3.2 : 3.99;
    for (int i = 0; i < n; i++) x[i] = rate[t] * (x[i] - x[i] * x[i]) / 1.0000001;
  }
}

int main(int argc, char **argv) {
  int steps = atoi(argv[1]), n = atoi(argv[2]);
  double *rate = malloc(steps * sizeof *rate), *x = malloc(n * sizeof *x);
  for (int i = 0; i < n; i++) x[i] = 0.1 + 0.8 * i / n;
  iterate(steps, n, rate, x);
  printf("%d\n", x[n / 2] < 2);
  return 0;
}
