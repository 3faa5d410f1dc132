/* The time during which at least one thread is inside the target. */

int omp_get_thread_num(void) __attribute__((weak));

static int (*read_clock)(clockid_t, struct timespec *);
static uint64_t calls, nanoseconds, since, threads_inside;
THREAD_LOCAL int depth;

/* By name, `clock_gettime` may be a pinned clock. */
__attribute__((constructor(101))) static void find_clock(void) { read_clock = dlsym(RTLD_NEXT, "clock_gettime"); }

static uint64_t now(void) {
    struct timespec time;
    if (!read_clock || read_clock(CLOCK_MONOTONIC, &time)) syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

int hotloop_start_timer(int is_shared_by_team) {
    int is_call = !is_shared_by_team || !omp_get_thread_num || omp_get_thread_num() == 0;
    lock();
    calls += is_call;
    if (depth == 0 && threads_inside++ == 0) since = now();
    unlock();
    return depth++;
}

void hotloop_stop_timer(int *outer_depth) {
    depth = *outer_depth;
    if (depth > 0) return;
    lock();
    if (--threads_inside == 0) nanoseconds += now() - since;
    unlock();
}

static int report(void) {
    lock();
    ROW("time", nanoseconds + (threads_inside ? now() - since : 0), calls);
    unlock();
    return calls > 0;
}
