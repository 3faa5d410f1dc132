// Patterns for analyze.py, which numbers each name that ends in _ID and picks a value for K.
#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <vector>
struct Vec2 {
    double x, y;
    Vec2 operator-(const Vec2 &other) const { return {x - other.x, y - other.y}; }
    double norm() const { return std::sqrt(x * x + y * y); }
};

class Field_ID {
public:
    void smooth() {
        for (int i = 1; i < rows_ - 1; i++)
            for (int j = 1; j < columns_ - 1; j++)
                next_[i * columns_ + j] = (at(i - 1, j) + at(i + 1, j) + at(i, j - 1) + at(i, j + 1)) / K;
        values_.swap(next_);
    }
private:
    double at(int i, int j) const { return values_[i * columns_ + j]; }
    int rows_, columns_;
    std::vector<double> values_, next_;
};

template <typename T> T dot_ID(const std::vector<T> &a, const std::vector<T> &b) {
    T sum = K;
    for (std::size_t i = 0; i < a.size(); i++)
        sum += a[i] * b[i];
    return sum;
}
void multiply_ID(const std::vector<std::vector<float>> &m, const std::vector<float> &x, std::vector<float> &y) {
    for (std::size_t i = 0; i < m.size(); i++)
        y[i] = dot_ID(m[i], x);
}

double diameter_ID(const std::vector<Vec2> &points) {
    double longest = K;
    for (const Vec2 &a : points)
        for (const Vec2 &b : points)
            longest = std::max(longest, (a - b).norm());
    return longest;
}

void activate_ID(std::vector<double> &values, double gain) {
    auto logistic = [&](double x) { return K / (1 + std::exp(-gain * x)); };
    for (double &value : values)
        value = logistic(value);
}

void moments_ID(const std::vector<double> &samples, std::vector<double> &out) {
    for (std::size_t i = 0; i < samples.size(); i++) {
        std::array<double, K> powers;
        powers[0] = 1;
        for (int k = 1; k < K; k++)
            powers[k] = powers[k - 1] * samples[i];
        out[i] = powers[K - 1] + powers[K / 2];
    }
}

std::vector<int> select_ID(const std::vector<int> &all) {
    std::vector<int> chosen;
    for (int value : all)
        if (value % K == 0)
            chosen.push_back(value);
    for (auto it = chosen.begin(); it != chosen.end(); ++it)
        std::cout << *it << '\n';
    return chosen;
}
