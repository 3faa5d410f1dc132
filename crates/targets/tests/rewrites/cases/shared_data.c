#include "data.h"

struct totals {
    double sum, largest;
    long count;
};

double global_sum;

static void accumulate(double value) { global_sum += value; }

static void reductions(const double *a, int n, struct totals *totals) {
    double sum = 1, product = 1, least = 2;
    unsigned bits = 0;
    int any = 0;
    for (int i = 0; i < n; i++) { // shows: threads; lanes
        sum -= a[i];
        product *= 1 + a[i] / 100;
        least = fmin(least, a[i]);
        bits ^= (unsigned)(a[i] * 1000) << i % 7;
        if (a[i] > 0.9)
            any = 1;
    }
    for (int i = n - 1; i >= 0; i -= 2) { // shows: threads
        totals->sum += a[i];
        totals->count += a[i] > 0.5;
        if (a[i] > totals->largest)
            totals->largest = a[i];
    }
    for (int i = 0; i < n; i++) // shows: threads
        accumulate(a[i] * a[i]);
    printf("%#.17g %#.17g %#.17g %u %d %#.17g\n", sum, product, least, bits, any, global_sum);
    printf("%#.17g %#.17g %ld\n", totals->sum, totals->largest, totals->count);
}

static void selections(const double *a, int n) {
    double least = INFINITY, most = 0, nearest = 9;
    int first = -1, last = -1, row = -1, column = -1;
    for (int i = 0; i < n; i++) // shows: threads; lanes
        if (a[i] < least) {
            least = a[i];
            first = i;
        }
    for (int i = 0; i < n; i++) // shows: threads
        if (a[i] >= most) {
            most = a[i];
            last = i;
        }
    for (int i = 0; i < n; i++) // shows: threads; lanes
        for (int j = 0; j < n; j++) {
            double gap = fabs(a[i] + a[j] - 1.3);
            if (gap < nearest) {
                nearest = gap;
                row = i;
                column = j;
            }
        }
    printf("%d %d %d %d %#.17g %#.17g %#.17g\n", first, last, row, column, least, most, nearest);
}

static void last_values(const double *a, double *b, int n) {
    double t = -1;
    int i, latest = -1, k = 0;
    for (i = 0; i < n; i++) { // shows: threads; last iteration apart
        t = a[i] * 3;
        if (t > 2.5)
            latest = i;
        b[k] = t;
        k += 2;
    }
    printf("%d %d %d %#.17g\n", i, latest, k, t);
    show("last", b, 2 * n);
}

static void histograms(const double *a, int n, int bins) {
    long counts[8] = {0};
    double *sums = calloc(bins * 3, sizeof(double));
    for (int i = 0; i < n; i++) // shows: a copy of
        counts[(int)(a[i] * 8)]++;
    for (int i = 0; i < n; i++) { // shows: a copy of
        int bin = (int)(a[i] * bins);
        for (int d = 0; d < 3; d++)
            sums[bin * 3 + d] += a[i] * (d + 1);
    }
    printf("%ld %ld %ld\n", counts[0], counts[3], counts[7]);
    show("sums", sums, bins * 3);
}

static void scratch(const double *a, double *b, int n) {
    double *work = malloc(sizeof(double) * (n + 1));
    for (int i = 0; i < n; i++) { // shows: a copy of
        for (int j = 0; j < n; j++)
            work[j] = a[i] * a[j];
        b[i] = 0;
        for (int j = 0; j < n; j++)
            b[i] += work[j] * work[n - 1 - j];
    }
    show("scratch", b, n);
    show("work", work, n);
}

static void shift(double *to, const double *from, int n) {
    for (int i = 0; i < n; i++) // shows: threads; vector loop
        to[i] = from[i] + 1;
}

static void decay(double *x, int n, int steps) {
    for (int t = 0; t < steps; t++) // shows: interchanged
        for (int i = 0; i < n; i++)
            x[i] = x[i] * x[i] * 0.5 + 0.01 * t;
}

int main(int argc, char **argv) {
    int n = atoi(argv[argc - 1]);
    double *a = values(n, 16), *b = values(2 * n + 1, 1000);
    struct totals totals = {1, 0.1, 2};
    reductions(a, n, &totals);
    selections(a, n);
    last_values(a, b, n);
    histograms(a, n, 5 + n % 3);
    scratch(a, b, n);
    shift(b, a, n);
    shift(b + 1, b, n);
    show("shift", b, n);
    decay(a, n, 7);
    show("decay", a, n);
    return 0;
}
