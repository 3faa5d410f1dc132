#include <stdio.h>
#include <stdlib.h>

static double a[8];
static int shared_counter, printed_by_caller, printed_at_exit, carried;

static void report(void) { printf("%d\n", printed_at_exit); }
static void fill(double *to) { to[0] = 1; }
static double first(const double *from) { return from[0]; }

static double locals(int n) {
  double t, u, v = 0, w, x;
  int i;
  for (i = 0; i < n; i++) t = u = v = w = x = a[i]; // dead(i) dead(t) live(u) live(v) dead(w) live(x)
  w = 1;
  if (n) v = 2;
  for (i = 0; i < n; i++) x = 3; // live(i) live(x)
  return u + v + w + x + i;
}

static void enclosing(int n) {
  double before = 0, reset, skipped = 0;
  while (n--) {
    reset = 0;
    a[0] = before + reset;
    for (int i = 0; i < 8; i++) before = reset = skipped = a[i]; // live(before) dead(reset) live(skipped)
    if (n == 3) break;
    skipped = 0;
  }
  a[1] = skipped;
}

static void exits(int n) {
  double t, u;
  for (int i = 0; i < 8; i++) t = a[i]; // dead(t)
  if (n) t = 0; else exit(1);
  a[0] = t;
again:
  a[1] = u;
  for (int i = 0; i < 8; i++) u = a[i]; // live(u)
  if (n--) goto again;
}

static void addresses(void) {
  double seen, *eye = &seen, room[1], result[1];
  for (int i = 0; i < 8; i++) seen = a[i]; // live(seen) taken(seen)
  a[0] = *eye;
  for (int i = 0; i < 8; i++) { fill(room); fill(result); a[i] = first(room); } // dead(room) live(result) named_only(i)
  a[0] = first(result);
}

static void statics(void) {
  a[0] = carried;
  for (shared_counter = 0; shared_counter < 8; shared_counter++) // dead(shared_counter) live(printed_by_caller) live(printed_at_exit) live(carried)
    printed_by_caller = printed_at_exit = carried = shared_counter;
}

static void buffers(void) {
  double *scratch = malloc(64), *kept = malloc(64), *alias = kept, *dumped = malloc(64);
  for (int i = 0; i < 8; i++) { // read_only_here(scratch) read_elsewhere(kept) read_elsewhere(dumped)
    scratch[0] = i;
    kept[0] = dumped[0] = first(scratch);
  }
  a[0] = first(alias);
  fwrite(dumped, 8, 1, stdout);
  free(scratch);
}

int main(int argc, char **argv) {
  atexit(report);
  locals(argc), enclosing(argc), exits(argc), addresses(), buffers();
  printed_by_caller = 0;
  statics();
  printf("%d\n", printed_by_caller);
  statics();
  for (shared_counter = 0; shared_counter < 2; shared_counter++) a[shared_counter] = 0;
}
