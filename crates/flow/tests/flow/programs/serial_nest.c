// function: sweep
// tune: 40 300
// check: 7 45
// Only a schedule of the whole nest can use threads here.
#include <stdio.h>
#include <stdlib.h>

static void sweep(int steps, int n, int *cells) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        cells[i * n + j] = (cells[(i - 1) * n + j] + cells[i * n + j - 1] + 3 * cells[(i + 1) * n + j + 1]) % 1009;
}

int main(int argc, char **argv) {
  int steps = atoi(argv[1]), n = atoi(argv[2]), *cells = malloc(n * n * sizeof *cells);
  long sum = 0;
  for (int at = 0; at < n * n; at++) cells[at] = at % 101;
  sweep(steps, n, cells);
  for (int at = 0; at < n * n; at++) sum += cells[at] * (at % 13);
  printf("%ld\n", sum);
  return 0;
}
