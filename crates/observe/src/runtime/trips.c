/* The iterations of each entry of LOOPS loops. Each thread counts for itself. */

enum { MOST_OPEN_ENTRIES = 1 << 24 };

struct counts {
    uint64_t entries, total, least, most;
};

/* An entry is kept here and not on the program's stack, so that `exit` and `longjmp` do not lose it. */
struct entry {
    unsigned long trips, loop;
};

struct thread {
    struct thread *next;
    struct counts loops[LOOPS];
    struct entry *top, open[MOST_OPEN_ENTRIES];
};

static struct thread *threads;
THREAD_LOCAL struct thread *self;

static void add(struct counts *sum, struct counts part) {
    if (!part.entries) return;
    if (!sum->entries || part.least < sum->least) sum->least = part.least;
    if (part.most > sum->most) sum->most = part.most;
    sum->entries += part.entries;
    sum->total += part.total;
}

static struct counts counts_of(const struct entry *entry) {
    return (struct counts){1, entry->trips, entry->trips, entry->trips};
}

unsigned long *hotloop_enter_loop(unsigned long loop) {
    if (!self) {
        self = reserve(sizeof *self);
        self->top = self->open;
        lock();
        self->next = threads;
        threads = self;
        unlock();
    }
    *self->top = (struct entry){0, loop};
    return &self->top++->trips;
}

void hotloop_leave_loop(unsigned long **trips) {
    while (self->top > (struct entry *)*trips) {
        self->top--;
        add(&self->loops[self->top->loop], counts_of(self->top));
    }
}

static int report(void) {
    static struct counts sums[LOOPS];
    lock();
    for (struct thread *thread = threads; thread; thread = thread->next) {
        for (int loop = 0; loop < LOOPS; loop++) add(&sums[loop], thread->loops[loop]);
        for (struct entry *entry = thread->open; entry < thread->top; entry++)
            add(&sums[entry->loop], counts_of(entry));
    }
    unlock();
    for (struct counts *sum = sums; sum < sums + LOOPS; sum++)
        ROW("loop", sum->entries, sum->total, sum->least, sum->most);
    return threads != 0;
}
