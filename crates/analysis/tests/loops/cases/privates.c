#include <stdlib.h>
double a[1000], b[1000], m[100][100];

double scalars(int n) {
  double t, z = 0, u = 0, v = 0, carried = 0;
  int i, j, found = -1, k = 0, kept = 0;
  for (i = 0; i < n; i++) { t = b[i]; a[i] = t * t; } // => parallel private(t)
  for (i = 0; i < n; i++) { if (b[i] > 0) t = 1; else t = 2; a[i] = t; } // => parallel private(t)
  for (i = 0; i < n; i++) { if (b[i] > 0) v = b[i]; a[i] = v; } // => serial flow
  for (i = 0; i < n; i++) { a[i] = carried; carried = b[i]; } // => serial flow
  for (i = 0; i < n; i++) { u = b[i]; a[i] = u; } // => parallel last(u)
  for (i = 0; i < n; i++) if (b[i] > 0) found = i; // => parallel conditional(found)
  for (i = 0; i < n; i++) { a[k] = b[i]; k += 2; } // => parallel induction(k)
  for (i = 0; i < n; i++) if (b[i] > 0) a[kept++] = b[i]; // => serial flow
  for (i = 0; i < n; i++) { for (j = 0; j < n; j++) z = m[i][j]; a[i] = z; } // => parallel conditional(z)
  for (i = 0; i < n; i++) { for (j = 0; j < i; j++) v = m[i][j]; a[i] = v; } // => serial flow
  for (i = 0; i < n; i++) a[i] = 0; // => parallel counter
  return u + z + found + i;
}

void walking(double *p, int n) {
  for (int i = 0; i < n; i++) *p++ = i; // => parallel induction(p)
  int k = 0;
  for (int i = 0; i < n; i++) // => parallel induction(k)
    for (int j = 0; j < n; j++) p[k++] = j;
}

void scratch(int n) {
  double row[100], pair[2], *work = malloc(n * sizeof *work);
  for (int i = 0; i < n; i++) { // => parallel private(row)
    for (int j = 0; j < n; j++) row[j] = m[i][j];
    for (int j = 0; j < n; j++) m[i][j] = row[n - 1 - j];
  }
  for (int i = 0; i < n; i++) { // => parallel private(work[])
    work[0] = 1;
    for (int j = 1; j < n; j++) work[j] = work[j - 1] * m[i][j];
    a[i] = work[n - 1];
  }
  for (int i = 0; i < n; i++) { pair[0] = i; pair[1] = b[i]; a[i] = pair[i % 2]; } // => parallel private(pair)
  for (int i = 0; i < n; i++) { // => parallel
    double *own = malloc(n * sizeof *own);
    for (int j = 0; j < n; j++) own[j] = m[i][j];
    a[i] = own[i];
    free(own);
  }
  free(work);
}

void partly_written(int n) {
  double row[100] = {0}, unread[100];
  for (int i = 0; i < n; i++) { unread[i] = i; unread[0] = 1; } // => serial output
  for (int i = 0; i < n; i++) { // => serial flow
    for (int j = 0; j < n; j++) { a[i] += row[j]; row[j] = m[i][j]; }
  }
  for (int i = 0; i < n; i++) { // => serial flow
    for (int j = 0; j < n; j++) if (m[i][j] > 0) row[j] = m[i][j];
    for (int j = 0; j < n; j++) a[i] += row[j];
  }
  for (int i = 0; i < n; i++) { // => serial flow
    for (int j = 0; j < n - i; j++) row[j] = m[i][j];
    for (int j = 0; j < n; j++) a[i] += row[j];
  }
}
