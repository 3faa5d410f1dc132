#include <stdio.h>
#include <time.h>

double x[64], mean;

static void average(void) {
  mean = 0;
  for (int k = 0; k < 64; k++) mean += x[k] / 64;
}

static void advance(void) {
  for (int k = 0; k < 64; k++) x[k] = 3.9 * x[k] * (1 - x[k]) + mean / 128;
}

int main(void) {
  clock_t start = clock();
  for (int k = 0; k < 64; k++) x[k] = (k + 1) / 67.0;
  for (int step = 0; step < 300; step++) {
    average();
    advance();
  }
  printf("%p\n", (void *)&start);
  printf("%ld ticks\n", (long)(clock() - start));
  return 0;
}
