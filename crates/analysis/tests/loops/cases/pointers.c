#include <stdlib.h>
#include <string.h>
struct grid { int n; int *cells; double *now, *next; };
struct node { double value; struct node *next; };
int limit;

void arrays(double *y, const double *x, const int *index, int n) {
  for (int i = 0; i < n; i++) y[i] = x[i]; // => guarded apart(y)
  for (int i = 0; i < n; i++) y[i] = index[i]; // => parallel
  for (int i = 0; i < n; i++) y[index[i]] = 0.5 * y[index[i]] + i; // => guarded distinct(y)
  for (int i = 0; i < n; i++) y[i] = y[index[i]]; // => unknown
  for (double *p = y; p != y + n; p++) *p = 0; // => parallel
  for (double *p = y + 1; p < y + n; p++) p[0] = p[-1]; // => serial flow
  for (int i = 0; i < n; i++) memset(y + i * n, 0, n * sizeof *y); // => parallel
  for (int i = 0; i < n; i++) memset(y + i, 0, 2 * sizeof *y); // => serial output
}

void restricted(double *restrict y, const double *x, int n) {
  for (int i = 0; i < n; i++) y[i] = x[i]; // => parallel assumed
  double *shifted = y + 1;
  for (int i = 0; i < n; i++) shifted[i] = y[i]; // => guarded apart(shifted)
}

void bounds(struct grid *g, int *counts, int n) {
  for (int i = 0; i < g->n; i++) g->cells[i] = 0; // => guarded apart(g->cells)
  for (int i = 0; i < g->n; i++) g->next[i] = g->now[i]; // => guarded apart(g->next)
  for (int i = 0; i < limit; i++) counts[i] = 0; // => guarded apart(counts)
  for (int i = 0; i < counts[0]; i++) counts[i] = 0; // => unknown
  for (int i = 1; i < n; i++) counts[counts[i]] = 0; // => unknown
}

void rows(double **m, double **other, int n, int k) {
  for (int i = 0; i < n; i++) // => guarded distinct(m)
    for (int j = 0; j < n; j++) m[i][j] *= 2; // => parallel
  for (int i = 0; i < n; i++) // => guarded apart(m) distinct(m)
    for (int j = 0; j < n; j++) m[i][j] = other[j][i];
  for (int i = 1; i < n; i++) // => serial flow
    for (int j = 0; j < n; j++) m[i][j] = m[i - 1][j];
  for (int i = k + 1; i < n; i++) // => guarded apart(m) distinct(m)
    for (int j = 0; j < n; j++) m[i][j] -= m[k][j];
  for (int i = 1; i < n; i += 2) // => guarded apart(m) distinct(m)
    for (int j = 0; j < n; j++) m[i][j] = m[i - 1][j];
}

void symmetric(double **m, int n) {
  for (int i = 0; i < n; i++) { // => guarded distinct(m)
    m[i][0] = 0;
    m[i + 1][1] = 1;
  }
}

void sparse(double *y, double *value, const double *x, const int *start, const int *column, int n) {
  for (int i = 0; i < n; i++) { // => guarded apart(y)
    double sum = 0;
    for (int k = start[i]; k < start[i + 1]; k++) sum += value[k] * x[column[k]];
    y[i] = sum;
  }
  for (int i = 0; i < n; i++) // => guarded distinct(value)
    for (int k = start[i]; k < start[i + 1]; k++) value[k] *= 2;
}

void lists(struct node **heads, double *total, int *length, int n) {
  for (int i = 0; i < n; i++) // => parallel
    for (struct node *at = heads[i]; at; at = at->next) length[i]++;
  for (int i = 0; i < n; i++) // => unknown
    for (struct node *at = heads[i]; at; at = at->next) total[i] += at->value;
  for (int i = 0; i < n; i++) // => unknown
    for (struct node *at = heads[i]; at; at = at->next) at->value = i;
}

double own(int n, int steps) {
  double *now = calloc(n, sizeof *now), *next = calloc(n, sizeof *next);
  for (int step = 0; step < steps; step++) { // => serial flow
    for (int i = 1; i < n; i++) next[i] = now[i - 1]; // => guarded apart(next)
    double *old = now;
    now = next;
    next = old;
  }
  double *copy = malloc(n * sizeof *copy);
  for (int i = 1; i < n; i++) copy[i] = now[i - 1]; // => parallel
  return copy[1];
}
