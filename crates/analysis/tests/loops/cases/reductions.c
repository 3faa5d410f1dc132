#include <math.h>
#include <stdlib.h>
double x[1000], m[100][100], column[100];
int k[1000], bins[64];
struct totals { double sum; long count; };
struct centre { double x, y; int members; };

double scalars(int n, struct totals *out) {
  double s = 0, p = 1, low = 1e9, high = 0;
  int count = 0, most = 0, bits = 0, at = -1, all = 1;
  _Bool seen = 0;
  struct totals own = {0, 0};
  for (int i = 0; i < n; i++) s = x[i] + s; // => parallel sum(s)
  for (int i = 0; i < n; i++) if (x[i] > 0) s -= x[i]; else s += 1; // => parallel sum(s)
  for (int i = 0; i < n; i++) s = x[i] - s; // => serial flow
  for (int i = 0; i < n; i++) s = 0.5 * s + x[i]; // => serial flow
  for (int i = 0; i < n; i++) s += s * x[i]; // => serial flow
  for (int i = 0; i < n; i++) { s += x[i]; x[i] = s; } // => serial flow
  for (int i = 0; i < n; i++) { s += x[i]; s *= 2; } // => serial flow
  for (int i = 0; i < n; i++) p *= x[i]; // => parallel product(p)
  for (int i = 0; i < n; i++) count += x[i]; // => serial flow
  for (int i = 0; i < n; i++) count += x[i] > 0; // => parallel sum(count)
  for (int i = 0; i < n; i++) bits ^= k[i]; // => parallel bitxor(bits)
  for (int i = 0; i < n; i++) all = all && k[i] > 0; // => parallel and(all)
  for (int i = 0; i < n; i++) all = all && x[k[i]] > 0; // => serial flow
  for (int i = 0; i < n; i++) if (k[i]) seen = 1; // => parallel or(seen)
  for (int i = 0; i < n; i++) high = fmax(high, x[i]); // => parallel max(high)
  for (int i = 0; i < n; i++) most = most > k[i] ? most : k[i]; // => parallel max(most)
  for (int i = 0; i < n; i++) if (most < k[i]) most = k[i]; // => parallel max(most)
  for (int i = 0; i < n; i++) high = x[i] > high ? x[i] : high; // => parallel select>(high)
  for (int i = 0; i < n; i++) high = high > x[i] ? high : x[i]; // => serial flow
  for (int i = 0; i < n; i++) if (x[i] < low) { at = i; low = x[i]; } // => parallel select<(low,at)
  for (int i = 0; i < n; i++) if (low >= x[i]) { low = x[i]; at = i; } // => parallel select<=(low,at)
  for (int i = 0; i < n; i++) if (x[i] < low) { low = x[i]; count++; } // => serial flow
  for (int i = 0; i < n; i++) if (x[i] < low) low = x[i] + 1; // => serial flow
  for (int i = 0; i < n; i++) { own.sum += x[i]; own.count++; } // => parallel sum(own.sum) sum(own.count)
  for (int i = 0; i < n; i++) out->count += k[i]; // => parallel sum(out->count)
  for (int i = 0; i < n; i++) if (k[i]) out->count++; // => guarded sum(out->count) if(out!=0)
  for (int i = 0; i < n; i++) column[i] += column[n] * x[i]; // => parallel
  for (int i = 0; i < n; i++) column[n] += column[i]; // => parallel sum(column[n])
  return s + p + low + high + count + most + bits + at + all + seen + own.sum;
}

double arrays(int n, int clusters, long *unsized) {
  struct centre *centres = calloc(clusters, sizeof *centres);
  for (int i = 0; i < n; i++) bins[k[i]]++; // => parallel sum(bins[])
  for (int i = 0; i < n; i++) unsized[k[i]]++; // => parallel sum(unsized[?])
  for (int i = 0; i < n; i++) k[i] = bins[k[i]]++; // => unknown
  for (int i = 0; i < n; i++) // => parallel sum(column[])
    for (int j = 0; j < n; j++) column[j] += m[i][j];
  for (int i = 0; i < n; i++) { // => parallel sum(centres[])
    centres[k[i]].x += x[i];
    centres[k[i]].members++;
  }
#pragma hotloop extent(unsized[0:clusters])
  for (int i = 0; i < n; i++) unsized[k[i]]++; // => parallel sum(unsized[]) assumed
  return centres[0].x;
}
