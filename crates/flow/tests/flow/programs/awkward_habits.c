// function: count_residues
// tune: 90000
// check: 70001
// It seeds from the clock, prints a timing, writes a file and exits with a status of its own.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long count_residues(const int *values, int count) {
  long found = 0;
  for (int k = 0; k < count; k++) found += values[k] % 7 == 3;
  return found;
}

int main(int argc, char **argv) {
  int count = atoi(argv[1]), *values = malloc(count * sizeof *values);
  srand(time(NULL));
  for (int k = 0; k < count; k++) values[k] = k + 7 * (rand() % 1000);
  clock_t start = clock();
  long found = count_residues(values, count);
  fprintf(stderr, "took %ld ticks\n", (long)(clock() - start));
  FILE *file = fopen("found.txt", "w");
  fprintf(file, "%ld\n", found);
  fclose(file);
  printf("%ld\n", found);
  return 3;
}
