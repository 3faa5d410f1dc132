#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

struct Vec {
  double x, y;
  Vec operator+(const Vec &other) const { return {x + other.x, y + other.y}; }
  Vec &operator+=(const Vec &other) { x += other.x; y += other.y; return *this; }
  double &operator[](int axis) { return (&x)[axis]; }
};

struct Field {
  int width, height;
  double energy, temporary;
  std::vector<double> now, next;
  std::vector<int> marks;
  double &at(int x, int y) { return next[y * width + x]; }
  void step() {
    for (int y = 1; y < height; y++) // => parallel
      for (int x = 0; x < width; x++) at(x, y) = now[(y - 1) * width + x];
    for (int i = 0; i < width; i++) marks[i] = height; // => parallel
    for (std::size_t i = 0; i < now.size(); i++) energy += now[i]; // => parallel sum(energy)
    for (int i = 0; i < width; i++) { temporary = now[i]; next[i] = temporary; } // => parallel last(temporary)
  }
};

double vectors(std::vector<double> &y, const std::vector<double> &x, std::vector<std::vector<double>> &m, int n) {
  double high = 0;
  std::vector<double> own(n), work(n);
  std::vector<bool> flags(n);
  for (std::size_t i = 0; i < y.size(); i++) y[i] = x[i]; // => guarded apart(y)
  for (int i = 0; i < n; i++) own[i] = x[i]; // => parallel
  for (double &value : y) value *= 2; // => parallel
  for (auto it = y.begin(); it != y.end(); ++it) *it = 1; // => parallel
  for (double value : x) high = std::max(high, value); // => parallel select>(high)
  for (auto &row : m) // => parallel
    for (double &value : row) value += 1;
  for (int i = 1; i < n; i++) // => serial flow
    for (int j = 0; j < n; j++) m[i][j] = m[i - 1][j]; // => parallel
  for (int i = 0; i < n; i++) // => parallel
    for (int j = 0; j < i; j++) m[i][j] = m[j][i];
  for (int i = 0; i < n; i++) if (own[i] > 0) m[i][0] = 1; // => parallel
  for (int i = 0; i < n; i++) m[i].resize(n); // => parallel
  for (int i = 0; i < n; i++) y.push_back(i); // => serial flow
  for (int i = 0; i < n; i++) flags[i] = own[i] > 0; // => serial flow
  for (int i = 0; i < n; i++) { // => parallel
    std::vector<double> powers(n, 1);
    for (int j = 1; j < n; j++) powers[j] = powers[j - 1] * i;
    own[i] = powers[n - 1];
  }
  for (int i = 0; i < n; i++) { // => parallel private(work[])
    for (int j = 0; j < n; j++) work[j] = i * j;
    own[i] = work[i];
  }
  return high + own[0];
}

void swapped(double *out, int n) {
  for (int i = 0; i < n; i++) {
    std::vector<double> first(n), second(n);
    double *old = first.data();
    first.swap(second);
    for (int j = 1; j < n; j++) second[j] = old[j - 1] + 1; // => nested serial
    out[i] = second[i];
  }
}

Vec values(std::vector<Vec> &points, int n) {
  Vec sum{0, 0};
  for (const Vec &point : points) sum += point; // => parallel sum(sum.x) sum(sum.y)
  for (const Vec &point : points) sum = sum + point; // => parallel sum(sum.x) sum(sum.y)
  for (int i = 1; i < n; i++) points[i][1] = points[i - 1].y; // => serial flow
  auto scaled = [&](int i) { return points[i].x * n; };
  for (int i = 0; i < n; i++) points[i].y = scaled(n - 1 - i); // => parallel
  return sum;
}

template <typename T> void shift(T *to, const int *from, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i]; // => guarded
}
void instances(double *a, int *b, int n) { shift(a, b, n); shift(b + 1, b, n); }
