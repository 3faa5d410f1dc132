// Under --fp exact, only what rounding can't change is reordered.
double x[1000];

double totals(int n) {
  double sum = 0, low = 0;
  int count = 0;
  for (int i = 0; i < n; i++) sum += x[i]; // => serial flow
  for (int i = 0; i < n; i++) count += x[i] > 0; // => parallel sum(count)
  for (int i = 0; i < n; i++) if (x[i] < low) low = x[i]; // => parallel select<(low)
  for (int i = 0; i < n; i++) if (x[i] <= low) low = x[i]; // => serial flow
  return sum + low + count;
}
