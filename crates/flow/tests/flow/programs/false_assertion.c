// function: running_total
// The assertion is false: each iteration needs the one before it. Nothing is printed, so only the loop's check can tell.
#include <stdlib.h>

static void running_total(long *totals, int count) {
#pragma hotloop parallel
  for (int k = 1; k < count; k++) totals[k] = totals[k - 1] + k % 5;
}

int main(void) {
  int count = 3000000;
  long *totals = calloc(count, sizeof *totals);
  running_total(totals, count);
  return totals[1] != 1;
}
