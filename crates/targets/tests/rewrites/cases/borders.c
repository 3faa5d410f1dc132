#include "data.h"

static int clamp(int value, int size) { return value < 0 ? 0 : value >= size ? size - 1 : value; }

static void clamped(const double *in, double *out, int width, int height, int radius) {
    for (int y = 0; y < height; y++) // shows: borders peeled; lanes
        for (int x = 0; x < width; x++) {
            double sum = 0;
            for (int dy = -radius; dy <= radius; dy++)
                for (int dx = -radius; dx <= radius; dx++)
                    sum += in[clamp(y + dy, height) * width + clamp(x + dx, width)] * (dx + 2 * dy);
            out[y * width + x] = sum;
        }
    show("clamped", out, width * height);
}

static void guarded(const double *in, double *out, int width, int height) {
    for (int y = 0; y < height; y++) // shows: borders peeled
        for (int x = 0; x <= width - 1; x++) {
            double sum = 0;
            for (int dx = -2; dx <= 1; dx++) {
                int column = x + dx;
                if (column < 0 || column >= width)
                    continue;
                sum += in[y * width + column];
            }
            out[y * width + x] = x == 0 || x == width - 1 ? -sum : sum;
        }
    show("guarded", out, width * height);
}

static void periodic(const double *in, double *out, int n) {
    double energy = 0;
    for (int i = 0; i < n; i++) { // shows: borders peeled; lanes
        out[i] = in[(i + 1) % n] - in[(i - 1 + n) % n] / 3;
        energy += out[i] * i;
    }
    printf("energy %#.17g\n", energy);
    show("periodic", out, n);
}

static void unsigned_counter(const double *in, double *out, size_t n) {
    for (size_t i = 0; i < n; i++) // shows: borders peeled
        out[i] = (i > 0 ? in[i - 1] : 0) + (i < n - 1 ? in[i + 1] : 0) + (i + 3 < n ? in[i + 3] : 1);
    show("unsigned", out, (int)n);
}

static void rows(double **u, double **next, int n) {
    double largest = 0;
    for (int i = 1; i < n - 1; i++) // shows: lanes
        for (int j = 1; j < n - 1; j++) {
            next[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
            if (fabs(next[i][j] - u[i][j]) > largest)
                largest = fabs(next[i][j] - u[i][j]);
        }
    printf("largest %#.17g\n", largest);
    if (n > 2)
        show("rows", next[n - 2], n);
}

static double **matrix(int n) {
    double **rows = malloc(sizeof(double *) * (n + 1));
    for (int i = 0; i < n; i++)
        rows[i] = values(n, 100);
    return rows;
}

int main(int argc, char **argv) {
    int n = atoi(argv[argc - 1]);
    double *in = values(n * 5, 100), *out = values(n * 5, 2);
    clamped(in, out, n, 5, 3);
    clamped(in, out, n, 4, n / 3);
    clamped(in, out, n, 3, -1);
    guarded(in, out, n, 5);
    periodic(in, out, n);
    unsigned_counter(in, out, n);
    rows(matrix(n), matrix(n), n);
    return 0;
}
