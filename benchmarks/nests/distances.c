/* The squared Euclidean distance from each point of one set to each point of another. */
#include "bench.h"

static void squared_distances(size_t m, size_t n, size_t dimensions, const float *x, const float *y, float *distance) {
    for (size_t i = 0; i < m; i++) {
        for (size_t j = 0; j < n; j++) {
            float sum = 0;
            for (size_t d = 0; d < dimensions; d++) {
                float difference = x[i * dimensions + d] - y[j * dimensions + d];
                sum += difference * difference;
            }
            distance[i * n + j] = sum;
        }
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 3, "POINTS OTHER_POINTS DIMENSIONS");
    size_t m = atoi(argv[1]), n = atoi(argv[2]), dimensions = atoi(argv[3]);
    float *x = new_floats(m * dimensions, 1), *y = new_floats(n * dimensions, 2), *distance = new_floats(m * n, 3);

    double start = now();
    squared_distances(m, n, dimensions, x, y, distance);
    print_time_since(start);

    print_float_checksum("distance", distance, m * n);
    free(x);
    free(y);
    free(distance);
    return 0;
}
