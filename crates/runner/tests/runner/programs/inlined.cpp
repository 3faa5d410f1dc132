#include <cstdio>
#include <vector>

constexpr int triangle(int n) {
    int sum = 0;
    for (int i = 1; i <= n; i++) sum += i; /* ? */
    return sum;
}

template <class Step> inline void sweep(std::vector<double> &values, Step step) {
    for (double &value : values) value = step(value); /* 3000 x 5050 hot under 20 */
}

int main() {
    std::vector<double> values(triangle(100), 1.0);
    static_assert(triangle(3) == 6);
    double carried = 1, weights[3];
    for (int k = 0; k < 3; k++) weights[k] = k + 1; /* ? */
    auto step = [&](double value) { return carried = weights[2] / (value + carried); };
    for (int round = 0; round < 3000; round++) sweep(values, step); /* 1 x 3000 hot under none */
    std::printf("%g\n", carried);
}
