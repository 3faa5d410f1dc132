#include <algorithm>
#include <vector>

#include "data.h"

class Matrix {
  public:
    explicit Matrix(int size) : size_(size) {
        const double *start = values(size * size, 97);
        cells_.assign(start, start + size * size);
    }
    double &operator()(int row, int column) { return cells_[row * size_ + column]; }
    double operator()(int row, int column) const { return cells_[row * size_ + column]; }
    int size() const { return size_; }
    void print(const char *name) const { show(name, cells_.data(), size_ * size_); }

  private:
    int size_;
    std::vector<double> cells_;
};

static void multiply(const Matrix &a, const Matrix &b, Matrix &c) {
    for (int i = 0; i < c.size(); ++i) // shows: operands packed in panels
        for (int j = 0; j < c.size(); ++j)
            for (int k = 0; k < a.size(); ++k)
                c(i, j) += a(i, k) * b(k, j);
}

using Table = std::vector<std::vector<int>>;

static void widest(const Table &a, Table &c) {
    for (std::size_t i = 0; i < a.size(); ++i) // shows: operands packed in panels
        for (std::size_t j = 0; j < a.size(); ++j)
            for (std::size_t k = 0; k < a.size(); ++k)
                c[i][j] = std::max(c[i][j], std::min(a[i][k], a[k][j]));
}

static void diffuse(int steps, int n, std::vector<double> &now, std::vector<double> &next) {
    for (int t = 0; t < steps; ++t) { // shows: the exchange of pointers unrolled; tiles of
        for (int i = 1; i + 1 < n && i < 290; ++i)
            next[i] = 0.4 * (now[i - 1] + now[i + 1]) + 0.2 * now[i];
        std::swap(now, next);
    }
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 0;
    Matrix a(n), b(n), c(n);
    multiply(a, b, c);
    c.print("product");

    const double *start = values(2 * n, 97);
    std::vector<double> now(start, start + n), next(start + n, start + 2 * n);
    diffuse(n, n, now, next);
    show("now", now.data(), n);
    show("next", next.data(), n);

    Table width(n, std::vector<int>(n)), best = width;
    for (int at = 0; at < n * n; at++)
        width[at / n][at % n] = at * 7919 % 10007;
    widest(width, best);
    long total = 0;
    for (int at = 0; at < n * n; at++)
        total += best[at / n][at % n] * (at % 7);
    printf("%ld\n", total);
}
