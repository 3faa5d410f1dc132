#include <stdlib.h>

static int bins, late;
static double fixed[12], *global, *stale;

static void *xmalloc(size_t bytes) { void *p = malloc(bytes); if (!p) exit(1); return p; }
static double *doubles(int count) { return xmalloc(count * sizeof(double)); }

static void passed(double *a, int size) {
  for (int i = 0; i < 4; i++) a[i] = 0; // count(a, size)
}
static void passed_wrong(double *a, int size) {
  for (int i = 0; i < size; i++) a[i] = 0; // no_count(a)
}
static void passed_and_changed(double *a, int size) {
  size *= 2;
  for (int i = 0; i < 4; i++) a[i] = size; // no_count(a)
}
static void growing(double *a, int size) {
  for (int i = 0; i < 4; i++) a[i] = 0; // no_count(a)
  if (size < 99) growing(a, size + 1);
}
static void by_sides(double *a, double *b, int width, int height) {
  for (int i = 0; i < 4; i++) a[i] = b[i]; // count(a, width * height) no_count(b)
}
static void areas(int width, int height) {
  int before = width * height;
  width++;
  int area = width * height;
  by_sides(doubles(area), doubles(before), width, height);
}
static void globals(void) {
  for (int i = 0; i < 4; i++) global[i] = stale[i] + fixed[i]; // count(global, bins) no_count(stale) count(fixed, 12)
}

static void locals(int n, int m) {
  double *a = malloc(n * sizeof *a), *b = calloc(n * m, sizeof *b), *wrapped = doubles(n + 1), *inside = a + 1;
  for (int i = 0; i < 4; i++) a[i] = b[i] + wrapped[i] + inside[i]; // count(a, n) count(b, n * m) count(wrapped, n + 1) no_count(inside)
  double *now = doubles(n), *next = doubles(n), *shorter = doubles(n), *longer = doubles(m);
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < 4; i++) next[i] = now[i] + shorter[i]; // count(next, n) no_count(shorter)
    double *old = now; now = next; next = old;
    old = 0;
    double *other = shorter; shorter = longer; longer = other;
  }
  passed(a, n), passed(b, n * m), passed_wrong(a, m), passed_and_changed(a, n), growing(a, n);
  {
    int n = 1;
    for (int i = 0; i < 4; i++) a[i] = n; // no_count(a)
  }
}

static void changing(int n, int wanted) {
  double *before = doubles(n), *maybe = NULL, *freed = doubles(4), *stepped = doubles(9), *kept;
  n++;
  if (wanted) maybe = doubles(4); else free(freed);
  stepped++;
  for (int i = 0; i < 4; i++) if (wanted) maybe[i] = freed[i] + before[i] + stepped[i]; // no_count(before) no_count(maybe) no_count(freed) no_count(stepped)
  for (int i = 0; i < 4; i++) maybe[i] = 0; // count(maybe, 4)
  kept = doubles(n);
  for (int round = 0; round < 3; round++) {
    int size = n + round;
    double *each = doubles(size);
    for (int i = 0; i < 4; i++) each[i] = kept[i]; // count(each, size) no_count(kept)
    n++;
  }
}

int main(int argc, char **argv) {
  bins = late = atoi(argv[1]);
  global = doubles(bins), stale = doubles(late);
  late++;
  areas(argc, argc), globals(), locals(atoi(argv[2]), atoi(argv[3])), changing(argc, atoi(argv[4]));
}
