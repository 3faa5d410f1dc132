#include <stdio.h>

static double a[1000];
static int initialised = 10, zero, set_first, set_late, changed = 1;
static volatile int watched = 3;

static void bump(int *p) { ++*p; }
static int look(const int *p) { return *p; }
static int width(void) { return 6; }
static void kernel(int same, int differs) {
  for (int i = 0; i < same + differs; i++) a[i] = 0; // constant(same, 20) varies(differs) varies(i)
}
static void descend(int kept, int depth) {
  for (int i = 0; i < kept + depth; i++) a[i] = 0; // constant(kept, 4) varies(depth)
  if (depth) descend(kept, depth - 1);
}

int main(int argc, char **argv) {
  int n = 100, square = n * n / 50, twice = 1, scanned = 5, bumped = 5, looked = 5, called = width();
  unsigned char narrow = n * 3;
  unsigned wrapped = 1u - 2u;
  if (argc > 1) twice = changed = 2;
  scanf("%d", &scanned);
  bump(&bumped);
  look(&looked);
  set_first = 7;
  for (int i = 0; i < n; i++) a[i] = square + twice + called; // constant(n, 100) constant(square, 200) varies(twice) constant(called, 6)
  for (int i = 0; i < n; i++) a[i] = scanned + bumped + looked; // varies(scanned) varies(bumped) constant(looked, 5)
  for (int i = 0; i < n; i++) a[i] = narrow + wrapped; // constant(narrow, 44) constant(wrapped, 4294967295)
  for (int i = 0; i < n; i++) a[i] = initialised + zero + changed + watched; // constant(initialised, 10) constant(zero, 0) varies(changed) varies(watched)
  for (int i = 0; i < n; i++) a[i] = set_first + set_late; // constant(set_first, 7) varies(set_late)
  set_late = 7;
  kernel(20, 1), kernel(2 * initialised, 2), descend(4, 3);
}
