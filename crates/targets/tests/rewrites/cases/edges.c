/* Loops in which a rewrite can easily lose an update, a tie or a last value. */
#include "data.h"

static void counter_left_behind(const double *in, double *out, int n) {
    int j = -1;
    for (int i = 0; i < n; i++) // shows: threads
        if (in[i] > 0.8)
            for (j = 0; j < i % 20; j++)
                out[i] += in[j];
    printf("counter %d\n", j);
}

static void tie_after_a_border(const double *in, int n) {
    double best = -1;
    int at = -1;
    for (int i = 0; i < n; i++) { // shows: borders peeled
        double value = i == 0 ? 1 : in[i];
        if (value >= best) {
            best = value;
            at = i;
        }
    }
    printf("tie %d\n", at);
}

static void two_contests(const double *in, double *out, int n) {
    double best = -1;
    int at = -1;
    for (int i = 0; i < n; i++) { // shows: lanes
        double first = in[i], second = 0;
        if (first > best) {
            best = first;
            at = i;
        }
        for (int j = 0; j < n; j++)
            second += in[j] * 0;
        second += in[(i + 3) % n];
        if (second > best) {
            best = second;
            at = -i;
        }
    }
    printf("contests %d\n", at);
}

static void relayed_sum(const double *in, double *out, int n) {
    long total = 0;
    for (int i = 0; i < n; i++) { // shows: lanes
        long old = total;
        double sum = 0;
        for (int j = 0; j < n; j++)
            sum += in[j] > in[i];
        total = old + (long)sum;
    }
    printf("relayed %ld\n", total);
}

static void bin_in_an_inner_loop(const double *in, int n) {
    double bins[4] = {0};
    for (int i = 0; i < n; i++) // shows: a copy of `bins`
        for (int j = 0; j < n; j++)
            bins[(int)(in[i] * 4)] += in[j] > in[i];
    show("bins", bins, 4);
}

static void bins_by_row(const double *in, int n) {
    double bins[4 * 20] = {0};
    for (int i = 0; i < n; i++) { // shows: lanes
        double *row = bins + 20 * (int)(in[i] * 4);
        for (int j = 0; j < 20; j++)
            row[j] += in[i] > j * 0.05;
    }
    show("rows", bins, 4 * 20);
}

struct totals {
    double *sums;
};

static void sum_behind_a_pointer(const double *in, struct totals *totals, int n) {
    for (int i = 0; i < n; i++) // shows: threads
        for (int j = 0; j < n; j++)
            if (in[j] > 0.3)
                for (int k = 0; k < 20; k++)
                    totals->sums[i] += k * (in[j] > 0.5);
    show("behind", totals->sums, n);
}

static double list[400];

static double at(const double *data, int index) { return data[index]; }

static void address_of_a_sum(int n) {
    for (int i = 0; i < n; i++)
        list[i] = i;
    for (int i = 1; i < n; i++) { // shows: accumulators kept
        list[0] += at(list, i);
    }
    show("address", list, 1);
}

static void large_private_array(const double *in, double *out, int n) {
    for (int i = 0; i < n; i++) { // shows: threads
        double history[7000], sum = 0;
        for (int j = 0; j < n; j++)
            history[j] = in[j] * in[i];
        for (int j = 0; j < n; j++)
            sum += history[n - 1 - j] > in[j];
        out[i] = sum;
    }
    show("large", out, n);
}

static void resized_length(const double *in, double *out, int n) {
    int length = n + 1;
    double row[length];
    length = 1;
    for (int i = 0; i < n; i++) { // shows: threads
        for (int j = 0; j < n; j++)
            row[j] = in[j] + i;
        out[i] = row[i] + length;
    }
    show("resized", out, n);
}

/* The stack has no room for a second copy of the largest. */
static void long_row(const double *in, double *out, int n, int length) {
    double row[length];
    for (int i = 0; i < n; i++) { // shows: threads
        for (int j = 0; j < length; j++)
            row[j] = j + in[i];
        out[i] = row[length - 1 - i % length];
    }
    show("long", out, n);
}

static void downward(const double *in, double *out, unsigned n) {
    for (unsigned i = n; i > 0; i--) // shows: threads
        out[i - 1] += in[i - 1];
    show("downward", out, (int)n);
}

static void up_to(const double *in, double *out, int n, long limit) {
    for (long i = 0; i < n; i++) // shows: borders peeled
        out[i] = i <= limit ? in[i] : -1;
    show("up_to", out, n);
}

static void decided_flag(const double *in, int n) {
    _Bool ok = in != 0;
    for (int i = 0; i < n; i++) // shows: threads
        ok = ok && in[i] < 2;
    printf("decided %d\n", ok);
}

static void negative_bounds(const double *in, double *out, long n) {
    for (unsigned i = 0; i < n - 1; i++) { // shows: vector loop
        double sum = 0;
        for (unsigned j = 0; j < n - 3; j++)
            sum += in[j] > in[i];
        out[i] = sum;
    }
    show("negative", out, (int)n);
}

static void contest_at_the_border(const double *in, double *out, int n) {
    double best = 0;
    int at = -1;
    for (int i = 0; i < n; i++) { // shows: borders peeled
        if (i < 2) {
            if (in[i] > best) {
                best = in[i];
                at = i;
            }
        }
        out[i] = in[i];
    }
    printf("border %d\n", at);
}

static void scratch_on_the_heap(const double *in, double *out, double *scratch, int n) {
    for (int i = 0; i < n; i++) { // shows: a copy of `scratch`
        for (int j = 0; j < n; j++)
            scratch[j] = in[j] + i;
        out[i] = scratch[n - 1 - i];
    }
    show("scratch", out, n);
}

static void overflow_in_idle_lanes(const double *in, double *out, int n) {
    for (int i = 0; i < n; i++) { // shows: lanes masked
        double sum = 0;
        if (i + in[i] < 5) {
            int large = i * 400000000;
            for (int j = 0; j < n; j++)
                sum += (large >> 20) + j;
        }
        out[i] = sum;
    }
    show("overflow", out, n);
}

#define CHECKS 0
static void jumps_that_never_run(const double *in, double *out, int n) {
    for (int i = 0; i < n; i++) { // shows: threads
        if (CHECKS && in[i] < 0)
            break;
        if (CHECKS)
            return;
        out[i] = 2 * in[i];
    }
    show("jumps", out, n);
}

static void remainder_under_a_test(const double *in, double *out, int n) {
    for (size_t i = 0; i < n; i++) { // shows: threads
        double sum = 0;
        for (int j = 0; j < (int)i; j++)
            sum += in[j] > 0.5 ? in[(i + 1) % n] : 3;
        out[i] = sum;
    }
    show("remainder", out, n);
}

static void remainder_at_one_index(const double *in, double *out, int n, int m) {
    for (unsigned i = 0; i < n; i++) { // shows: threads
        double sum = 0;
        for (int j = 0; j < (int)i; j++)
            sum += in[j];
        out[i] = sum + (i == m - 1 ? in[(i + 1) % n] : 3);
    }
    show("remainder at one", out, n);
}

static void fill_with(double *work, int n, double value) {
    for (int j = 0; j < n; j++)
        work[j] = value + j;
}

static void counter_named_like_a_function(const double *in, double *out, double *work, int n) {
    for (int round = 0; round < n; round++) { // shows: a copy of `work`
        fill_with(work, n, in[round]);
        out[round] = work[n - 1 - round];
    }
    show("round", out, n);
    show("its scratch", work, n);
}

int main(int argc, char **argv) {
    int n = atoi(argv[argc - 1]);
    double *in = values(n, 10), *out = values(n, 2), *peaks = values(n, 1);
    struct totals totals = {values(n, 2)};
    if (n > 8)
        peaks[n / 8] = peaks[n / 8 + 1] = 1;
    counter_left_behind(in, out, n);
    tie_after_a_border(peaks, n);
    two_contests(peaks, out, n);
    relayed_sum(in, out, n);
    bin_in_an_inner_loop(in, n);
    bins_by_row(in, n);
    sum_behind_a_pointer(in, &totals, n);
    address_of_a_sum(n);
    large_private_array(in, out, n);
    resized_length(in, out, n);
    long_row(in, out, n, n == 9 ? 600000 : 50);
    downward(in, out, n);
    up_to(in, out, n, 3);
    up_to(in, out, n, __LONG_MAX__);
    decided_flag(in, n);
    decided_flag(argc > 9 ? in : 0, n);
    negative_bounds(in, out, n);
    contest_at_the_border(in, out, n);
    scratch_on_the_heap(in, out, malloc(sizeof(double) * n), n);
    overflow_in_idle_lanes(in, out, n);
    jumps_that_never_run(in, out, n);
    remainder_under_a_test(in, out, n);
    remainder_at_one_index(in, out, n, n / 2 + 1);
    counter_named_like_a_function(in, out, peaks, n);
    return 0;
}
