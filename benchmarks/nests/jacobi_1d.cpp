// Jacobi iteration on a line: each point becomes the mean of itself and its two neighbours.
#include <vector>

#include "bench.h"

static void jacobi(int steps, std::vector<double> &u, std::vector<double> &next) {
    const int n = u.size();
    for (int t = 0; t < steps; ++t) {
        for (int i = 1; i < n - 1; ++i)
            next[i] = (u[i - 1] + u[i] + u[i + 1]) * (1.0 / 3);
        for (int i = 1; i < n - 1; ++i)
            u[i] = next[i];
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 2, "LENGTH STEPS");
    const int n = atoi(argv[1]), steps = atoi(argv[2]);
    std::vector<double> u(n);
    for (int i = 0; i < n; ++i)
        u[i] = noise(1, i);
    std::vector<double> next = u;

    const double start = now();
    jacobi(steps, u, next);
    print_time_since(start);

    print_double_checksum("u", u.data(), u.size());
}
