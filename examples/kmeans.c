/* K-means clustering by Lloyd's algorithm, on points scattered around random centres.
 * Usage: kmeans POINTS DIMENSIONS CLUSTERS ITERATIONS */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double squared_distance(const double *a, const double *b, int dims) {
    double sum = 0;
    for (int d = 0; d < dims; d++)
        sum += (a[d] - b[d]) * (a[d] - b[d]);
    return sum;
}

/* Labels each point with its nearest centroid, and returns the sum of squared distances. */
static double assign(const double *points, int n, int dims, const double *centroids, int k, int *labels) {
    double inertia = 0;
    for (int i = 0; i < n; i++) {
        int nearest = 0;
        double shortest = DBL_MAX;
        for (int c = 0; c < k; c++) {
            double distance = squared_distance(&points[i * dims], &centroids[c * dims], dims);
            if (distance < shortest) {
                shortest = distance;
                nearest = c;
            }
        }
        labels[i] = nearest;
        inertia += shortest;
    }
    return inertia;
}

/* Moves each centroid to the mean of its points. */
static void update(const double *points, int n, int dims, double *centroids, int k, const int *labels) {
    double *sums = calloc((size_t)k * dims, sizeof *sums);
    int *counts = calloc(k, sizeof *counts);
    for (int i = 0; i < n; i++) {
        counts[labels[i]]++;
        for (int d = 0; d < dims; d++)
            sums[labels[i] * dims + d] += points[i * dims + d];
    }
    for (int c = 0; c < k; c++)
        if (counts[c] > 0)
            for (int d = 0; d < dims; d++)
                centroids[c * dims + d] = sums[c * dims + d] / counts[c];
    free(sums);
    free(counts);
}

static double uniform(void) { return rand() / (RAND_MAX + 1.0); }

int main(int argc, char **argv) {
    if (argc != 5) {
        fprintf(stderr, "usage: %s POINTS DIMENSIONS CLUSTERS ITERATIONS\n", argv[0]);
        return 2;
    }
    int n = atoi(argv[1]), dims = atoi(argv[2]), k = atoi(argv[3]), iterations = atoi(argv[4]);
    if (dims < 1 || k < 1 || n < k) {
        fprintf(stderr, "need at least one dimension, one cluster, and a point for each cluster\n");
        return 2;
    }
    double *points = malloc(sizeof(double) * n * dims);
    double *centroids = malloc(sizeof(double) * k * dims);
    int *labels = malloc(sizeof(int) * n);

    srand(1);
    for (int i = 0; i < k * dims; i++)
        centroids[i] = uniform();
    for (int i = 0; i < n; i++) {
        int centre = rand() % k;
        for (int d = 0; d < dims; d++)
            points[i * dims + d] = centroids[centre * dims + d] + 0.8 * (uniform() - 0.5);
    }

    memcpy(centroids, points, sizeof(double) * k * dims);
    double inertia = 0;
    for (int iteration = 0; iteration < iterations; iteration++) {
        inertia = assign(points, n, dims, centroids, k, labels);
        update(points, n, dims, centroids, k, labels);
    }
    printf("inertia %.8e\n", inertia);
    printf("first centroid starts at %.8f\n", centroids[0]);

    free(points);
    free(centroids);
    free(labels);
    return 0;
}
