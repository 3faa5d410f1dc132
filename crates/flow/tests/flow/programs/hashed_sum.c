// function: main
// tune: 60000
// check: 70001
// The sum is within any tolerance when it is reordered, but the program prints its bits.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  int count = atoi(argv[1]);
  double *terms = malloc(count * sizeof *terms), sum = 0;
  for (int k = 0; k < count; k++) terms[k] = sqrt(k + 1);
  for (int k = 0; k < count; k++) sum += terms[k];
  unsigned long bits;
  memcpy(&bits, &sum, sizeof bits);
  printf("%lu\n", bits);
  return 0;
}
