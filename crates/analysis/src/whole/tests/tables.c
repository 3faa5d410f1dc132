#include <stdlib.h>
#include <string.h>

static void *xmalloc(size_t bytes) { void *p = malloc(bytes); if (!p) exit(1); return p; }
static double *cached(void) { static double *p; if (!p) p = malloc(64); return p; }
static double **matrix(int rows) {
  double **m = xmalloc(rows * sizeof *m);
  for (int i = 0; i < rows; i++) m[i] = xmalloc(64);
  return m;
}
static void put(double **slot, double *row) { *slot = row; }

int main(int argc, char **argv) {
  double **own = matrix(8), **patched = matrix(8), **indirect = matrix(8), **copied = matrix(8);
  patched[1] = patched[0];
  put(indirect + 1, indirect[0]);
  memcpy(copied + 1, copied, sizeof *copied);
  for (int i = 0; i < 8; i++) own[i][0] = patched[i][0]; // distinct(own) repeats(patched) apart(own[i], patched[i])
  for (int i = 0; i < 8; i++) indirect[i][0] = copied[i][0]; // repeats(indirect) repeats(copied)

  double *named[8], *sliced[8], *hoisted[8], *sometimes[8], *twice[8], *same[8], *forked[8], *aligned[8];
  double *block = malloc(512), *once = malloc(64), *latest;
  for (int i = 0; i < 8; i++) {
    double *row = malloc(64), *both = malloc(64), *original = malloc(64), *copy = original;
    row[0] = 0;
    named[i] = row;
    sliced[i] = block + i * argc;
    hoisted[i] = once;
    if (i % 2 == 0) latest = malloc(64);
    sometimes[i] = latest;
    twice[i] = twice[0] = both;
    same[i] = cached();
    forked[i] = copy, forked[0] = original;
    if (posix_memalign((void **)&aligned[i], 64, 64)) exit(1);
  }
  for (int i = 0; i < 8; i++) named[i][0] = sliced[i][0] + aligned[i][0]; // distinct(named) repeats(sliced) distinct(aligned)
  for (int i = 0; i < 8; i++) hoisted[i][0] = sometimes[i][0] + twice[i][0]; // repeats(hoisted) repeats(sometimes) repeats(twice)
  for (int i = 0; i < 8; i++) same[i][0] = forked[i][0]; // repeats(same) repeats(forked)
}
