/* Compares the answers of hotloop_guard.h on random ranges with those from testing every pair. */
#include <assert.h>
#include <limits.h>
#include <stdlib.h>

static int allocations_left;

static void *scarce_realloc(void *block, size_t size) { return allocations_left-- > 0 ? realloc(block, size) : NULL; }

#define __builtin_realloc scarce_realloc
#include "hotloop_guard.h"

static int overlap(long start, long end, long other_start, long other_end) {
    return start < end && other_start < other_end && start < other_end && other_start < end;
}

static void check(int count, long spread, int ascending, int allocations) {
    static double data[1];
    long starts[200], ends[200];
    hl_ranges set = HL_NO_RANGES;
    int i, j, distinct = 1;
    allocations_left = allocations;
    for (i = 0; i < count; i++) {
        starts[i] = ascending ? (i ? ends[i - 1] : 0) + rand() % spread - 1 : rand() % spread - spread / 2;
        ends[i] = starts[i] + rand() % 6 - 1;
        hl_add(&set, HL_RANGE(data, starts[i], ends[i]));
        for (j = 0; j < i; j++)
            distinct &= !overlap(starts[i], ends[i], starts[j], ends[j]);
    }
    for (i = 0; i < 20; i++) {
        long start = (count ? starts[rand() % count] : 0) + rand() % 12 - 6, end = start + rand() % 6 - 1;
        int apart = 1, answer = hl_all_apart(&set, HL_RANGE(data, start, end));
        for (j = 0; j < count; j++)
            apart &= !overlap(start, end, starts[j], ends[j]);
        assert(answer == apart || (!answer && allocations_left < 0));
    }
    assert(hl_distinct(&set) == (distinct && allocations_left >= 0));
    hl_release(&set);
}

int main(void) {
    static int words[8];
    int trial;
    for (trial = 0; trial < 4000; trial++)
        check(rand() % (trial % 2 ? 200 : 6), 1L << (1 + rand() % 18), trial % 3 == 0, trial % 5 ? 100 : rand() % 3);

    assert(hl_apart(HL_RANGE(words, 0, 4), HL_RANGE(words + 4, 0, 4)));
    assert(!hl_apart(HL_RANGE(words, 0, 4), HL_RANGE((char *)words, 15, 16)));
    assert(hl_apart(HL_RANGE(words, 0, 8), HL_RANGE(words, 4, 4)));
    assert(!hl_apart(HL_RANGE(words, 0, LONG_MAX), HL_RANGE(words, 7, 8)));
    assert(!hl_apart(HL_RANGE(words, LONG_MIN, 1), HL_RANGE(words, 0, 1)));
    assert(!hl_apart(HL_RANGE(words, -LONG_MAX / 8, 1L << 62), HL_RANGE(words, 0, 1)));
    return 0;
}
