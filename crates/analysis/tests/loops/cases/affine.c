double a[1000], b[1000], m[64][64];
struct point { double x, y; int tags[4]; } points[100];
union word { int whole; short halves[2]; } words[100];
struct flags { unsigned low : 3, high : 5; } bits[100];

void vectors(int n, int k) {
  for (int i = 0; i < n; i++) a[i] = a[i] + b[i + 1]; // => parallel
  for (int i = 1; i < n; i++) a[i] = a[i - 1]; // => serial flow
  for (int i = 0; i < n; i++) a[i] = a[i + 1]; // => serial anti
  for (int i = 0; i < n; i++) a[i / 2] = b[i]; // => serial output
  for (int i = 0; i < n; i++) a[2 * i] = a[2 * i + 3]; // => parallel
  for (int i = 1; i < n; i += 2) a[i] = a[i - 1] + a[i + 1]; // => parallel
  for (int i = n - 1; i > 0; i--) a[i] = a[i - 1]; // => serial anti
  for (int i = 0; i < 100; i++) a[i + 100] = a[i]; // => parallel
  for (int i = 0; i <= 100; i++) a[i + 100] = a[i]; // => serial flow
  for (int i = 0; i < n; i++) a[i + n] = a[i]; // => parallel
  for (int i = 0; i < n / 2; i++) a[i] = a[n - 1 - i]; // => parallel
  for (int i = 0; i < n; i++) a[i] = a[n - 1 - i]; // => serial flow
  for (int i = 1; i < n; i++) a[i] = a[0]; // => parallel
  for (int i = 0; i < n; i++) a[i] = a[0]; // => serial flow
  for (int i = 1; i < n; i++) if (i % 2 == 0) a[i] = a[i - 1]; // => parallel
  for (int i = 0; i < n; i++) { int at = 3 * i; a[at] = a[at + 1]; } // => parallel
  for (int i = 0; i < 8; i++) a[i % 8] = b[i]; // => parallel
  for (int i = 0; i < 9; i++) a[i % 8] = b[i]; // => serial output
  for (int i = 0; i < n; i++) a[i] = a[i + k]; // => guarded if(k>=0&&(k<=0||k>=n))
}

void matrices(int n, int k) {
  for (int i = 0; i < n; i++) // => parallel
    for (int j = 1; j < n; j++) m[i][j] += m[i][j - 1]; // => serial flow
  for (int i = 1; i < n; i++) // => serial flow
    for (int j = 1; j < n; j++) m[i][j] = m[i - 1][j - 1]; // => parallel
  for (int i = 0; i < n; i++) // => parallel
    for (int j = 0; j < i; j++) m[i][j] = m[j][i];
  for (int i = k + 1; i < n; i++) // => parallel
    for (int j = k + 1; j < n; j++) m[i][j] -= m[i][k] * m[k][j];
  for (int i = 1; i < 64; i++) // => serial flow
    for (int j = 0; j < 64; j++) m[i][j] = m[i][j - 1];
  for (int tile = 0; tile < n; tile += 16) // => parallel
    for (int i = tile; i < (tile + 16 < n ? tile + 16 : n); i++) a[i] += 1;
  for (int tile = 0; tile < n; tile += k) // => guarded if(k>0)
    for (int i = tile; i < tile + k; i++) a[i] *= b[i];
}

void records(int n, const short *tag) {
  for (int i = 1; i < n; i++) points[i].x = points[i - 1].y; // => parallel
  for (int i = 1; i < n; i++) points[i].x = points[i - 1].x; // => serial flow
  for (int i = 1; i < n; i++) points[i] = points[i - 1]; // => serial flow
  for (int i = 0; i < n; i++) points[i].tags[tag[i]] = i; // => parallel
  for (int i = 1; i < n; i++) words[i].whole = words[i - 1].halves[1]; // => serial flow
  for (int i = 1; i < n; i++) bits[i].low = bits[i - 1].high; // => serial flow
  for (int i = 0; i < n; i++) bits[i].low = bits[i].high; // => parallel
}

void wrapping(unsigned n, unsigned long size, int count) {
  for (unsigned i = 0; i < n; i++) a[i + 1] = b[i]; // => parallel
  for (unsigned i = 0; i <= n; i++) a[i] = 0; // => guarded if(n<=4294967294)
  for (unsigned i = 0; i < size; i++) a[i] = 0; // => guarded if(size<=4294967295)
  for (int i = 0; i < size; i++) a[i] = 0; // => parallel
  for (unsigned long i = 1; i < size - 1; i++) a[i] = b[i - 1]; // => parallel
  for (unsigned long i = size; i > 0; i--) a[i - 1] = 0; // => parallel
  for (unsigned i = n; i >= 0; i--) a[i] = 0; // => unknown
  for (unsigned char i = 0; i < count; i++) a[i] = 0; // => guarded if(count<=255)
  for (int i = 0; i < 256; i++) a[(unsigned char)i] = i; // => parallel
  for (int i = 0; i < 257; i++) a[(unsigned char)i] = i; // => serial output
}
