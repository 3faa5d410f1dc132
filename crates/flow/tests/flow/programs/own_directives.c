// function: total
// tune: 90000
// check: 70001
// Code for OpenMP that the user's own flags leave out must stay out, as nothing has analysed it.
#include <stdio.h>
#include <stdlib.h>

static long total(int count) {
  long sum = 0;
#ifdef _OPENMP
  sum = 1;
#pragma omp parallel for reduction(+ : sum)
#endif
  for (int k = 0; k < count; k++) sum += k % 7;
  return sum;
}

int main(int argc, char **argv) {
  printf("%ld\n", total(atoi(argv[1])));
  return 0;
}
