#include <algorithm>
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
        energy = sum(counts);
        std::reverse(counts.begin(), counts.end());
    }
};

int main() {
    Simulation simulation;
    Matrix<double> m(3);
    double samples[4] = {};
    simulation.step(m, Source(), samples);
}
