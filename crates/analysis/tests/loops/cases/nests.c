void product(double *c, const double *a, const double *b, int n) {
  for (int i = 0; i < n; i++) // => guarded apart(c)
    for (int k = 0; k < n; k++) // => nested serial
      for (int j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j]; // => nested parallel
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) // => nested parallel
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j]; // => nested parallel sum(c[i*n+j])
}

void temporaries(double *out, const double *in, int n) {
  int i, j;
  double d, sum;
  for (i = 0; i < n; i++) {
    double *row = out + i * n, best = 1e9;
    int at = 0;
    sum = 0;
    for (j = 0; j < n; j++) { d = in[j] - in[i]; sum += d * d; } // => nested parallel private(d) sum(sum)
    for (j = 0; j < n; j++) { d = in[j] * i; if (d < best) { best = d; at = j; } } // => nested parallel private(d) select<(best,at)
    for (j = 1; j < n; j++) row[j] = row[j - 1]; // => nested serial
    for (j = 0; j < n; j++) { d = in[j]; row[j] = out[i * n + j] + d; } // => nested parallel private(d) counter
    row[0] = sum + at + j;
  }
}

void rows(double **m, double **other, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) m[i][j] = other[i][j] + other[j][i]; // => nested parallel
}
