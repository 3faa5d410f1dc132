/* Follows which named array each of the program's pointers stands for, and hands accesses to a recorder: memory.c or
 * values.c. The tables are described in probes/tables.rs.
 *
 * An origin is the number of a name, with LOCAL set for data that the target declares. A slot that holds no name stands
 * for its own. */

enum { READ = 1, WRITE = 2, INCREMENT = 4, DECREMENT = 8, LAYOUT_SHIFT = 4 };
enum { UNKNOWN, SLOT, PASSED, FIELD, LOADED, IN_LOCAL };
enum { LOCAL = 1 << 30, MOST_NAMES = 1 << 20, POSITIONS = 16, NESTED_CALLS = 8, MOST_SAVED = 1 << 26 };

static void record(uintptr_t address, size_t size, int kind, int how, int origin);
static void finish_entry(void);
static void write_records(void);

static struct slot {
    int frame, position, next_in_frame;
} slots[] = {SLOT_TABLE};
static const struct path {
    int step, from, field;
} paths[] = {PATH_TABLE};
enum { SLOTS = sizeof slots / sizeof *slots };

/* Those after the slots' own are fields. */
static struct name {
    int whole, field, first_part, next_part;
    /* The origin of the pointer or vector that was stored here, and in which entry. */
    int held;
    uint64_t held_in_entry;
} names[MOST_NAMES];
static int name_count = SLOTS, first_in_frame[FRAMES];
static uint64_t entries, threads_inside, flops, math_calls;

THREAD_LOCAL int depth, bound[SLOTS], *saved;
THREAD_LOCAL long saved_count;
THREAD_LOCAL uintptr_t entry_stack;
/* An argument may hold another call of the same function, so these are stacks. */
THREAD_LOCAL int passed[SLOTS][NESTED_CALLS];
THREAD_LOCAL unsigned passed_count[SLOTS];

static inline int is_inside(void) { return __atomic_load_n(&threads_inside, __ATOMIC_RELAXED) != 0; }

__attribute__((constructor(101))) static void link_frames(void) {
    for (int slot = 1; slot < SLOTS; slot++) {
        slots[slot].next_in_frame = first_in_frame[slots[slot].frame];
        first_in_frame[slots[slot].frame] = slot;
    }
}

static int part_of(int whole, int field) {
    for (int part = names[whole].first_part; part; part = names[part].next_part)
        if (names[part].field == field) return part;
    /* Records that point at each other would make names without end. */
    for (int outer = whole; outer >= SLOTS; outer = names[outer].whole)
        if (names[outer].field == field && outer != whole) return outer;
    if (name_count == MOST_NAMES || (whole >= SLOTS && names[whole].field == field)) return whole;
    names[name_count] = (struct name){whole, field, 0, names[whole].first_part};
    return names[whole].first_part = name_count++;
}

static inline int or_own(int origin, int slot) { return origin & ~LOCAL ? origin : origin | slot; }
static inline int last_passed(int slot) { return passed[slot][(passed_count[slot] - 1) % NESTED_CALLS]; }

static int origin_of(int path) {
    int from = paths[path].from, whole;
    switch (paths[path].step) {
    case SLOT: return or_own(bound[from], from);
    case PASSED: return or_own(passed_count[from] ? last_passed(from) : 0, from);
    case FIELD: return whole = origin_of(from), part_of(whole & ~LOCAL, paths[path].field) | (whole & LOCAL);
    case LOADED:
        whole = origin_of(from) & ~LOCAL;
        return names[whole].held_in_entry == entries && names[whole].held & ~LOCAL ? names[whole].held : whole;
    case IN_LOCAL: return origin_of(from) | LOCAL;
    default: return 0;
    }
}

static int locked_origin_of(int path) {
    lock();
    int origin = origin_of(path);
    unlock();
    return origin;
}

int hotloop_enter(void) {
    if (depth == 0) {
        memset(bound, 0, sizeof bound);
        memset(passed_count, 0, sizeof passed_count);
        entry_stack = (uintptr_t)__builtin_frame_address(0);
        lock();
        entries += threads_inside++ == 0;
        unlock();
    }
    return depth++;
}

void hotloop_leave(int *outer_depth) {
    depth = *outer_depth;
    if (depth > 0) return;
    entry_stack = 0;
    lock();
    if (--threads_inside == 0) finish_entry();
    unlock();
}

void hotloop_bind(int slot, int path) {
    if (is_inside()) bound[slot] = locked_origin_of(path);
}

void hotloop_pass(int slot, int path) {
    if (!is_inside()) return;
    int origin = locked_origin_of(path);
    passed[slot][passed_count[slot]++ % NESTED_CALLS] = origin;
}

static void hold(int holder, int origin) {
    names[holder & ~LOCAL].held = origin;
    names[holder & ~LOCAL].held_in_entry = entries;
}

void hotloop_hold(int holder_path, int path) {
    if (!is_inside()) return;
    lock();
    hold(origin_of(holder_path), origin_of(path));
    unlock();
}

/* Makes `path` give `origin` from now on. */
static void redirect(int path, int origin) {
    if (paths[path].step == SLOT) bound[paths[path].from] = origin;
    if (paths[path].step == LOADED) hold(origin_of(paths[path].from), origin);
}

void hotloop_exchange(int first_path, int second_path) {
    if (!is_inside()) return;
    lock();
    int first = origin_of(first_path), second = origin_of(second_path);
    if (first != second) redirect(first_path, second), redirect(second_path, first);
    unlock();
}

/* Saves the slots of an outer call of the function, and binds its parameters. */
long hotloop_call(int frame) {
    long mark = saved_count;
    if (!is_inside()) return mark;
    if (!saved) saved = reserve(MOST_SAVED * sizeof *saved);
    for (int slot = first_in_frame[frame]; slot; slot = slots[slot].next_in_frame) {
        int position = slots[slot].position, source = passed_count[slot] || position > POSITIONS ? slot : position;
        saved[saved_count++] = slot;
        saved[saved_count++] = bound[slot];
        bound[slot] = passed_count[source] ? last_passed(source) : 0;
        passed_count[source] -= passed_count[source] > 0;
    }
    return mark;
}

void hotloop_return(long *mark) {
    for (; saved_count > *mark; saved_count -= 2) bound[saved[saved_count - 2]] = saved[saved_count - 1];
}

void hotloop_access(const volatile void *address, unsigned long size, int kind, int how, int path) {
    if (!is_inside()) return;
    uintptr_t at = (uintptr_t)address;
    int is_in_callee = at < entry_stack && at > (uintptr_t)__builtin_frame_address(0);
    lock();
    int origin = paths[path].step == SLOT ? or_own(bound[paths[path].from], paths[path].from) : origin_of(path);
    record(at, size, kind, how, is_in_callee ? origin | LOCAL : origin);
    unlock();
}

void hotloop_count(int operations, int is_call) {
    if (!is_inside()) return;
    lock();
    flops += operations;
    math_calls += is_call;
    unlock();
}

static int report(void) {
    lock();
    if (threads_inside) finish_entry();
    threads_inside = 0;
    unlock();
    ROW("entries", entries);
    for (int name = SLOTS; name < name_count; name++) ROW("field", name, names[name].whole, names[name].field);
    write_records();
    return entries > 0;
}
