/* Dynamic programming over intervals: the expected cost of cutting each one into unit pieces, at random points. */
#include "bench.h"

#define AT(i, j) ((i) * n + (j))

static void expected_costs(int n, const double *price, double *cost) {
    for (int i = n - 2; i >= 0; i--) {
        cost[AT(i, i + 1)] = 0;
        for (int j = i + 2; j < n; j++) {
            double sum = 0;
            for (int k = i + 1; k < j; k++)
                sum += cost[AT(i, k)] + cost[AT(k, j)];
            cost[AT(i, j)] = price[AT(i, j)] + sum / (j - i - 1);
        }
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 1, "LENGTH");
    int n = atoi(argv[1]);
    size_t cells = (size_t)n * n;
    double *price = new_doubles(cells, 1), *cost = new_doubles(cells, 2);

    double start = now();
    expected_costs(n, price, cost);
    print_time_since(start);

    print_double_checksum("cost", cost, cells);
    free(price);
    free(cost);
    return 0;
}
