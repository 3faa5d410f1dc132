#include <assert.h>
#include <stdlib.h>
#include <time.h>

#define N 40
#define WEIGHT 0.25

struct node { int key; struct node *next; };

double grid[N][N], total;
int i;

static double square(double x) { return x * x; }

static void scale(int n, double *out, const double *in) {
  for (int k = 0; k < n; k++) out[k] = square(in[k]) + WEIGHT;
}

static void sweep(void) {
  for (int r = 1; r < N; r++)
    for (int c = 0; c < N - 1; c++) grid[r][c] += grid[r - 1][c + 1];
}

static void multiply(double **c, double **a) {
  int r, s, k;
  for (r = 0; r < N; r++) {
    for (s = 0; s < N; s++) {
      c[r][s] = 0;
      for (k = 0; k < N; k++) { c[r][s] += a[r][k] * a[k][s]; }
    }
  }
}

static void smooth(double *v, double *spare) {
  for (i = 0; i < N; i++) spare[i] = v[i] / 3;
  for (i = 0; i < N; i++) v[i] += spare[i];
}

static double sum(const double *v) {
  double s = 0;
  for (int k = 0; k < N; k++) s += v[k] / 7;
  return s;
}

static struct node *reverse(struct node *list) {
  struct node *done = NULL;
  while (list) {
    struct node *rest = list->next;
    list->next = done;
    done = list;
    list = rest;
  }
  return done;
}

static double **matrix(void) {
  double **rows = malloc(N * sizeof *rows);
  for (int r = 0; r < N; r++) rows[r] = malloc(N * sizeof **rows);
  return rows;
}

struct node *head;

int main(int argc, char **argv) {
  double in[N], out[N + 1], spare[N];
  unsigned hash[N] = {1};
  double **a = matrix(), **c = matrix();
  for (int r = 0; r < N; r++) {
    struct node *added = malloc(sizeof *added);
    *added = (struct node){r, head};
    head = added;
    in[r] = 1.0 / (r + 1);
    for (int s = 0; s < N; s++) a[r][s] = grid[r][s] = (r * 7 + s) % 11 / 3.0;
  }
  scale(N, out, in);
  sweep();
  multiply(c, a);
  for (int step = 0; step < 8; step++) {
    smooth(in, spare);
  }
  total = sum(in);
  for (int k = 1; k < N; k++) hash[k] = hash[k - 1] * 31 + k;
  head = reverse(head);
  if (argc > 5) {
    total = -1;
  }
  assert(argv);
  return 0;
}
