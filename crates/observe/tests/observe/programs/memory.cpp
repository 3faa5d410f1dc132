#include <algorithm>
#include <numeric>
#include <vector>

struct Point {
    float x, y;
    Point &operator+=(const Point &other) { x += other.x, y += other.y; return *this; }
};

template <class T> class Matrix {
public:
    explicit Matrix(int n) : n(n), cells(n * n) {}
    T &operator()(int i, int j) { return cells[i * n + j]; }
private:
    int n;
    std::vector<T> cells;
};

constexpr double square(double x) { return x * x; }

template <class T> T sum(const std::vector<T> &v) {
    T total = 0;
    for (T x : v) total += x;
    return total;
}

template <class... T> double folded(T... terms) { return (0.0 + ... + terms); }

struct Source {
    virtual double at(const double *samples, int i) const { return samples[i]; }
};

struct Simulation {
    std::vector<Point> points = std::vector<Point>(4), copies = std::vector<Point>(4);
    std::vector<std::vector<double>> jagged = {{1, 2}, {3}};
    std::vector<int> counts = {1, 2, 3};
    double energy = 0;

    void step(Matrix<double> &m, const Source &source, const double *samples) {
        Point centre = {0, 0};
        for (const Point &p : points) centre += p;
        for (auto it = copies.begin(); it != copies.end(); ++it) *it = centre;
        std::vector<double> scratch(100);
        auto fill = [&](int i) { m(i, i) = scratch[i] = std::max(square(sum(jagged[i])), source.at(samples, i)); };
        fill(0), fill(1);
        energy = folded(sum(counts));
        std::rotate(counts.begin(), counts.begin() + 1, counts.end());
    }
};

struct Buffers {
    double *now, *next;
};

void flip(std::vector<double> &a, std::vector<double> &b) { a.swap(b); }

double exchange(std::vector<double> &u, std::vector<double> &v, Buffers &buffers) {
    for (int t = 0; t < 2; t++) {
        std::copy(u.begin(), u.begin() + 2, v.begin());
        flip(u, v);
        std::fill(buffers.next, buffers.next + 1, buffers.now[0]);
        [[maybe_unused]] double *old = buffers.now;
        buffers.now = buffers.next;
        buffers.next = old;
    }
    std::vector<double> copy = v;
    return std::inner_product(copy.begin(), copy.end(), u.data(), 0.0);
}

int main() {
    Simulation simulation;
    Matrix<double> m(3);
    double samples[4] = {};
    simulation.step(m, Source(), samples);
    std::vector<double> u(3), v(3);
    Buffers buffers = {samples, samples + 1};
    exchange(u, v, buffers);
}
