#include <algorithm>
#include <array>
#include <vector>

#include "data.h"

struct Vec {
    double x = 0, y = 0;
    Vec operator-(const Vec &other) const { return {x - other.x, y - other.y}; }
    Vec operator*(double factor) const { return {x * factor, y * factor}; }
    Vec &operator+=(const Vec &other) {
        x += other.x;
        y += other.y;
        return *this;
    }
    double norm2() const { return x * x + y * y; }
};

class Grid {
public:
    explicit Grid(int side) : side_(side), cells_(side * side, 1.0) {}
    double &operator()(int row, int column) { return cells_[row * side_ + column]; }
    int side() const { return side_; }

private:
    int side_;
    std::vector<double> cells_;
};

class Swarm {
public:
    explicit Swarm(int n) : positions_(n), forces_(n) {
        const double *random = values(2 * n, 997);
        for (int i = 0; i < n; i++)
            positions_[i] = {random[2 * i], random[2 * i + 1]};
    }

    void attract() {
        for (std::size_t i = 0; i < positions_.size(); i++) // shows: threads; lanes
            for (const Vec &other : positions_) {
                Vec d = other - positions_[i];
                forces_[i] += d * (1 / (d.norm2() + softening_));
                energy_ += d.norm2();
            }
        for (const Vec &force : forces_) // shows: threads
            total_ += force * force.x;
        printf("%#.17g %#.17g %#.17g\n", energy_, total_.x, total_.y);
    }

private:
    std::vector<Vec> positions_, forces_;
    Vec total_;
    double softening_ = 0.1, energy_ = 0;
};

template <typename T> T weighted(const std::vector<T> &data) {
    T sum = 0;
    for (std::size_t i = 0; i < data.size(); i++) // shows: threads
        sum += data[i] * T(i);
    return sum;
}

int main(int argc, char **argv) {
    int n = atoi(argv[argc - 1]);
    Swarm(n).attract();

    Grid grid(n);
    double scale = 0.5;
    auto height = [&](int row, int column) { return scale * std::max(row, column); };
    for (int row = 0; row < grid.side(); row++) // shows: threads; vector loop
        for (int column = 0; column < grid.side(); column++)
            grid(row, column) += height(row, column);
    if (n > 0)
        show("grid", &grid(0, 0), n * n);

    std::vector<double> sums(n);
    for (int i = 0; i < n; i++) { // shows: threads
        std::vector<double> powers(i % 5 + 1, 1.0);
        for (std::size_t k = 1; k < powers.size(); k++)
            powers[k] = powers[k - 1] * i;
        sums[i] = powers.back();
    }
    for (double &sum : sums) // shows: threads; vector loop
        sum = std::log(1 + sum);
    for (unsigned short i = 0; i < sums.size(); i++) // shows: threads; vector loop
        sums[i] += i;
    show("sums", sums.data(), n);
    printf("%#.17g %ld\n", weighted(sums), weighted(std::vector<long>(n, 3)));
}
