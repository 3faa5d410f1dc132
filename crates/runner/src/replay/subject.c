/* The program that the tests replay. It has threads of its own before the loop, which a fork must survive. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct cell {
  char tag;
  double value;
};

static int counts[4], beside_counts;
/* These hide functions of the C library. */
double signal[2], alarm, open, close;

int main(void) {
  int n = 1000, round, i;
  double sum = 0;
  struct cell *cells = calloc(n, sizeof *cells), *beside_cells = calloc(n, sizeof *cells);
#pragma omp parallel for
  for (i = 0; i < n; i++) cells[i].value = i == 1 ? NAN : i == 2 ? INFINITY : i;
  for (round = 0; round < 3; round++) {
    LOOP
  }
  printf("%g %g %d %d\n", cells[9].value + beside_cells[0].value, sum, counts[1], beside_counts);
  return 0;
}
