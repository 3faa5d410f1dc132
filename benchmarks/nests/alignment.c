/* The Needleman-Wunsch table: the best score for aligning each prefix of one sequence with each prefix of another. */
#include "bench.h"

enum { MATCH = 2, MISMATCH = -1, GAP = -2 };

static int max(int a, int b) { return a > b ? a : b; }

static void align(int m, int n, const int *first, const int *second, int *score) {
    long stride = n + 1;
    for (int j = 0; j <= n; j++)
        score[j] = j * GAP;
    for (int i = 1; i <= m; i++) {
        score[i * stride] = i * GAP;
        for (int j = 1; j <= n; j++) {
            int pair = score[(i - 1) * stride + j - 1] + (first[i - 1] == second[j - 1] ? MATCH : MISMATCH);
            int deletion = score[(i - 1) * stride + j] + GAP;
            int insertion = score[i * stride + j - 1] + GAP;
            score[i * stride + j] = max(pair, max(deletion, insertion));
        }
    }
}

int main(int argc, char **argv) {
    expect_sizes(argc, argv, 3, "QUERY_LENGTH REFERENCE_LENGTH QUERIES");
    int m = atoi(argv[1]), n = atoi(argv[2]), count = atoi(argv[3]);
    size_t cells = (size_t)(m + 1) * (n + 1);
    int *queries = new_ints((size_t)count * m, 1, 4), *reference = new_ints(n, 2, 4);
    int *score = new_ints(cells, 3, 100), *best = new_ints(count, 4, 100);

    double start = now();
    for (int query = 0; query < count; query++) {
        align(m, n, queries + (size_t)query * m, reference, score);
        best[query] = score[cells - 1];
    }
    print_time_since(start);

    print_int_checksum("best", best, count);
    print_int_checksum("last table", score, cells);
    free(queries);
    free(reference);
    free(score);
    free(best);
    return 0;
}
