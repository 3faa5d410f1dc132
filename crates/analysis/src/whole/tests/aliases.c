#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct grid { int n; double *u, *v; };
struct twin { int n; double *first, *second; };
struct pair { struct grid left, right; };
struct link { struct link *next; double *data; };
union either { double *one; double *other; long bits; };

static double left[8], right[8];
static double *to_left = left, *also_left = &left[2];
static double *kept;
extern double *shared, *other;
double *shared, *other;

static void *xmalloc(size_t bytes) { void *p = malloc(bytes); if (!p) exit(1); return p; }
static double *vec(void) { return xmalloc(64); }
static double *cached(void) { static double *p; if (!p) p = vec(); return p; }
static void make(struct grid *g) { g->u = vec(); g->v = vec(); }
static void exchange(double **a, double **b) { double *t = *a; *a = *b; *b = t; }
static void copy_bytes(void *to, const void *from, int n) { while (n--) ((char *)to)[n] = ((const char *)from)[n]; }
static double *deepest(double *p, double *q, int n) { return n ? deepest(q, p, n - 1) : p; }
static void keep(double *p) { kept = p; }

static void each_call_apart(double *a, double *b) {
  for (int i = 0; i < 8; i++) a[i] = b[i]; // apart(a, b)
}
static void one_call_overlaps(double *a, double *b) {
  for (int i = 0; i < 4; i++) a[i] = b[i]; // share(a, b)
}
static void called_by_address(double *a, double *b) {
  for (int i = 0; i < 4; i++) a[i] = b[i]; // share(a, b)
}

static void wrappers(void) {
  double *a = vec(), *b = vec(), *c = cached(), *d = cached();
  for (int i = 0; i < 8; i++) a[i] = b[i] + c[i] + d[i]; // apart(a, b) apart(a, c) share(c, d)
  each_call_apart(a, b);
  each_call_apart(b, a);
  one_call_overlaps(a, b);
  one_call_overlaps(a + 1, a);
}

static void members(void) {
  struct pair p;
  make(&p.left);
  make(&p.right);
  struct grid copy = p.left, bytes;
  memcpy(&bytes, &p.right, sizeof bytes);
  for (int i = 0; i < 8; i++) p.left.u[i] = p.left.v[i] + p.right.u[i]; // apart(p.left.u, p.left.v) apart(p.left.u, p.right.u)
  for (int i = 0; i < 8; i++) copy.u[i] = p.left.u[i] + p.left.v[i]; // share(copy.u, p.left.u) apart(copy.u, p.left.v)
  for (int i = 0; i < 8; i++) bytes.v[i] = p.right.v[i] + p.right.u[i]; // share(bytes.v, p.right.v) apart(bytes.v, p.right.u)
}

static void swapped(void) {
  double *a = vec(), *b = vec(), *old = a, *c = vec();
  exchange(&a, &b);
  for (int i = 0; i < 8; i++) b[i] = old[i] + c[i]; // share(b, old) apart(b, c)
  double *d = vec(), *e = vec(), *f = deepest(d, e, 3);
  for (int i = 0; i < 8; i++) f[i] = e[i] + c[i]; // share(f, e) apart(f, c)
}

static void other_types(void) {
  struct grid g, h, bytes;
  double *a = vec(), *b = vec(), *c = vec(), *d = vec(), *e = vec(), *own = vec();
  make(&g);
  ((struct twin *)&g)->second = a;
  for (int i = 0; i < 8; i++) g.v[i] = a[i] + own[i]; // share(g.v, a) apart(g.v, own)
  make(&h);
  (&h.u)[1] = b;
  for (int i = 0; i < 8; i++) h.v[i] = b[i]; // share(h.v, b)
  union either u = { vec() };
  u.other = c;
  for (int i = 0; i < 8; i++) u.one[i] = c[i]; // share(u.one, c)
  double *aligned = (double *)(((uintptr_t)d + 7) & ~(uintptr_t)7);
  for (int i = 0; i < 4; i++) aligned[i] = d[i] + own[i]; // share(aligned, d) apart(aligned, own)
  struct grid source = { 1, e, e };
  make(&bytes);
  copy_bytes(&bytes, &source, sizeof bytes);
  for (int i = 0; i < 8; i++) bytes.u[i] = e[i]; // share(bytes.u, e)
}

static void through_numbers(void) {
  double *a = vec(), *b = vec(), *c = vec(), *d = vec();
  long bits;
  memcpy(&bits, &a, sizeof bits);
  memcpy(&b, &bits, sizeof bits);
  for (int i = 0; i < 8; i++) a[i] = b[i]; // share(a, b)
  void *between = malloc(sizeof c);
  memcpy(between, &c, sizeof c);
  memcpy(&d, between, sizeof c);
  for (int i = 0; i < 8; i++) c[i] = d[i] + a[i]; // share(c, d) apart(c, a)
}

static void library(char *text) {
  void *p, *q;
  if (posix_memalign(&p, 64, 64) || posix_memalign(&q, 64, 64)) exit(1);
  double *a = p, *b = q, *again = p;
  for (int i = 0; i < 8; i++) a[i] = b[i] + again[i]; // apart(a, b) share(a, again)
  double **table = malloc(sizeof *table);
  table[0] = a;
  double **longer = realloc(table, 2 * sizeof *table);
  longer[1] = vec();
  double *first = longer[0];
  for (int i = 0; i < 8; i++) first[i] = a[i] + b[i]; // share(first, a) apart(first, b)
  char *end = malloc(8), *colon = strchr(text, ':');
  strtol(text, &end, 10);
  for (int i = 0; i < 2; i++) end[i] = text[i] + colon[i]; // share(end, text) share(colon, text)
}

static void statics(void) {
  double *a = vec();
  keep(a);
  for (int i = 0; i < 4; i++) to_left[i] = also_left[i] + right[i] + left[i]; // share(to_left, also_left) share(to_left, left) apart(to_left, right)
  for (int i = 0; i < 8; i++) kept[i] = a[i]; // share(kept, a)
}

static void unseen(void) {
  double *a = vec(), *b = vec(), *c = vec();
  __asm__("" : "=r"(b) : "0"(a));
  for (int i = 0; i < 8; i++) b[i] = a[i] + c[i]; // share(a, b) apart(b, c)
  void (*call)(double *, double *) = called_by_address;
  called_by_address(vec(), vec());
  call(a, a);
  shared = vec(), other = vec();
  system("true");
  for (int i = 0; i < 8; i++) shared[i] = other[i]; // apart(shared, other)
}

static double second(struct link *at, int i) { at = at->next; return at->data[i]; }
static double element(const double *row, int i) { const double *at = row + i; at++; return *at; }

static void inlined(void) {
  double *a = vec(), *b = vec(), *c = vec();
  struct link last = { 0, a }, head = { &last, b };
  for (int i = 0; i < 8; i++) a[i] = second(&head, i); // share(a, at->data)
  for (int i = 0; i < 7; i++) c[i] = element(b, i); // apart(c, at)
}

int main(void) {
  char text[] = "1:234";
  wrappers(), members(), swapped(), other_types(), through_numbers(), library(text), statics(), unseen(), inlined();
}
