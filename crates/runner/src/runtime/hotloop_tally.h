/* A loop's counts are kept in a local variable around its whole nest, where the compiler works most of them out from
 * the bounds. They reach memory when the nest is left, in whatever way. Valid in every version of C and C++. */
#pragma GCC system_header

struct hotloop_tally {
    unsigned long hotloop_entries, hotloop_trips, hotloop_site;
};

extern unsigned long hotloop_counts[][2] __asm__("hotloop_counts");

static __inline__ __attribute__((__always_inline__)) void hotloop_save(struct hotloop_tally *hotloop_saved) {
    hotloop_counts[hotloop_saved->hotloop_site][0] += hotloop_saved->hotloop_entries;
    hotloop_counts[hotloop_saved->hotloop_site][1] += hotloop_saved->hotloop_trips;
}

#define HOTLOOP_TALLY(n) struct hotloop_tally hotloop_##n __attribute__((__cleanup__(hotloop_save))) = {0, 0, n};
#define HOTLOOP_ENTRY(n) hotloop_##n.hotloop_entries++;
#define HOTLOOP_TRIP(n) hotloop_##n.hotloop_trips++;
