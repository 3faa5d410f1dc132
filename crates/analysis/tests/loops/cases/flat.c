void flat(double *a, int n, int m, int stride, int nx, int ny, int nz, int k) {
  for (int i = 0; i < n; i++) // => parallel
    for (int j = 0; j < m; j++) a[i * m + j] += 1; // => parallel
  for (int j = 0; j < m; j++) // => parallel
    for (int i = 1; i < n; i++) a[i * m + j] = a[(i - 1) * m + j];
  for (int i = 1; i < n; i++) // => serial flow
    for (int j = 0; j < m; j++) a[i * m + j] = a[(i - 1) * m + j];
  for (int i = 0; i < n; i++) // => unknown
    for (int j = 0; j <= m; j++) a[i * m + j] = j;
  for (int i = 0; i < n; i++) // => guarded if(stride>=m)
    for (int j = 0; j < m; j++) a[i * stride + j] *= 2;
  for (int i = 0; i < n; i++) // => guarded if(m<=1024)
    for (int j = 0; j < m; j++) a[i * 1024 + j] = j;
  for (int i = 0; i < n; i++) a[i * stride] = i; // => guarded if(stride!=0)
  for (int i = 0; i < n; i++) a[i * n + i] = 1; // => parallel
  for (int z = 0; z < nz; z++) // => parallel
    for (int y = 0; y < ny; y++) // => parallel
      for (int x = 0; x < nx; x++) a[(z * ny + y) * nx + x] = x;
  for (int z = 1; z <= nz; z++) // => parallel
    for (int y = 1; y <= ny; y++)
      for (int x = 1; x <= nx; x++) a[(z * (ny + 2) + y) * (nx + 2) + x] = a[(z * (ny + 2) + y - 1) * (nx + 2) + x + 1];
  for (int y = 0; y < ny; y++) // => parallel
    for (int x = 0; x < nx; x++)
      for (int c = 0; c < 3; c++) a[(y * nx + x) * 3 + c] = c;
  for (int i = 0; i < n; i++) { // => parallel
    double *row = a + i * m;
    for (int j = 0; j < m / 2; j++) row[j] = row[m - 1 - j];
  }
  for (int i = 0; i < n; i++) // => parallel
    for (int j = 0; j < i; j++) a[i * n + j] = a[j * n + i];
  for (int i = 0; i < n; i++) { // => parallel
    double *cell = a + i * m;
    for (int j = 0; j < m; j++) *cell++ = j;
  }
  for (int p = 0; p < n; p++)
    for (int i = 0; i < n; i++) // => serial flow
      for (int j = 0; j < n; j++) a[i * n + j] = a[i * n + p] * a[p * n + j] + 1;
  for (int i = 0; i < n; i++) // => guarded distinct(a)
    for (int j = 0; j <= i; j++) a[i * (i + 1) / 2 + j] = j;
}

void sizes(float *a, unsigned long rows, unsigned long columns, int n, double v[n][n]) {
  for (unsigned long i = 1; i < rows - 1; i++) // => parallel
    for (unsigned long j = 1; j < columns - 1; j++) a[i * columns + j] = a[i * columns + j + 1];
  for (int i = 0; i < n; i++) // => parallel
    for (int j = 1; j < n; j++) v[i][j] = v[i][j - 1];
  for (int i = 1; i < n; i++) // => serial flow
    for (int j = 0; j < n; j++) v[i][j] = v[i][j - 1];
}
