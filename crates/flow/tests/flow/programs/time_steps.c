// tune: 150
// check: 31
// The time loop is serial, and each of its two callees has a hot loop.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST = 200 };
static double level[MOST], pull[MOST];

static void gather(int count) {
  for (int i = 0; i < count; i++) {
    pull[i] = 0;
    for (int j = 0; j < count; j++) pull[i] += sin(level[j] - level[i]) / count;
  }
}

static void relax(int count) {
  for (int i = 0; i < count; i++)
    for (int round = 0; round < 100; round++) level[i] += 1e-4 * tanh(pull[i] - 0.1 * level[i]);
}

int main(int argc, char **argv) {
  int count = atoi(argv[1]);
  for (int i = 0; i < count; i++) level[i] = i % 5;
  for (int step = 0; step < 400; step++) {
    gather(count);
    relax(count);
  }
  printf("%.5f %.5f\n", level[1], level[count - 1]);
  return 0;
}
