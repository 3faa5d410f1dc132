/* Clocks and seeds that read the same on every run.
 *
 * Hidden, so that shared libraries such as the OpenMP runtime keep the real ones. Weak, so that a program may have its
 * own `time` or `clock`. */
#define _GNU_SOURCE
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>

#define PINNED(result, name, symbol, parameters) \
    __attribute__((weak, visibility("hidden"))) result name parameters __asm__(symbol); \
    result name parameters

enum { MICRO = 1000000, GROWING_READINGS = 40, LONG_READINGS = 10000 };
static const int64_t EPOCH = INT64_C(1700000000) * MICRO;
static int64_t readings, now;

/* Microseconds since the start. The steps grow from 10 ms to a minute, which ends both a loop that waits for a time and
 * one that repeats its work until a single measurement is long enough. Later they shrink, so that nothing overflows. */
static int64_t elapsed(void) {
    int64_t reading = __atomic_fetch_add(&readings, 1, __ATOMIC_RELAXED), step = 10000;
    for (int64_t i = 0; reading < LONG_READINGS && i < reading && i < GROWING_READINGS; i++) step += step / 4;
    return __atomic_add_fetch(&now, step, __ATOMIC_RELAXED);
}

/* The readings between these two calls leave no trace, so that an added timer does not move the program's own. */
static __thread int64_t kept_readings, kept_now, keeps;

void hl_clock_keep(void) {
    if (!keeps++) kept_readings = readings, kept_now = now;
}

void hl_clock_restore(void) {
    if (keeps && !--keeps) readings = kept_readings, now = kept_now;
}

static struct timeval as_timeval(int64_t micros) { return (struct timeval){micros / MICRO, micros % MICRO}; }
static struct timespec as_timespec(int64_t micros) { return (struct timespec){micros / MICRO, micros % MICRO * 1000}; }

PINNED(time_t, pinned_time, "time", (time_t *copy)) {
    time_t seconds = (EPOCH + elapsed()) / MICRO;
    if (copy) *copy = seconds;
    return seconds;
}

PINNED(clock_t, pinned_clock, "clock", (void)) { return elapsed(); }

PINNED(int, pinned_clock_gettime, "clock_gettime", (clockid_t id, struct timespec *now)) {
    *now = as_timespec(elapsed() + (id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE ? EPOCH : 0));
    return 0;
}

PINNED(int, pinned_timespec_get, "timespec_get", (struct timespec *now, int base)) {
    *now = as_timespec(EPOCH + elapsed());
    return base;
}

PINNED(int, pinned_gettimeofday, "gettimeofday", (struct timeval *now, struct timezone *zone)) {
    if (now) *now = as_timeval(EPOCH + elapsed());
    if (zone) memset(zone, 0, sizeof *zone);
    return 0;
}

PINNED(clock_t, pinned_times, "times", (struct tms *used)) {
    clock_t ticks = elapsed() / 10000;
    if (used) *used = (struct tms){.tms_utime = ticks};
    return ticks;
}

PINNED(int, pinned_getrusage, "getrusage", (int who, struct rusage *used)) {
    (void)who;
    *used = (struct rusage){.ru_utime = as_timeval(elapsed())};
    return 0;
}

PINNED(double, pinned_omp_get_wtime, "omp_get_wtime", (void)) { return (double)elapsed() / MICRO; }

/* Above the kernel's limit, so that it is no other process's number. */
PINNED(int, pinned_getpid, "getpid", (void)) { return (1 << 22) + 1; }

/* std::chrono of libstdc++ counts nanoseconds, and so does libc++ but for its system clock. */
PINNED(int64_t, pinned_system_clock, "_ZNSt6chrono3_V212system_clock3nowEv", (void)) {
    return (EPOCH + elapsed()) * 1000;
}
PINNED(int64_t, pinned_steady_clock, "_ZNSt6chrono3_V212steady_clock3nowEv", (void)) { return elapsed() * 1000; }
PINNED(int64_t, pinned_libcxx_system_clock, "_ZNSt3__16chrono12system_clock3nowEv", (void)) {
    return EPOCH + elapsed();
}
PINNED(int64_t, pinned_libcxx_steady_clock, "_ZNSt3__16chrono12steady_clock3nowEv", (void)) { return elapsed() * 1000; }

PINNED(unsigned, pinned_random_device, "_ZNSt13random_device9_M_getvalEv", (void *device)) {
    static uint64_t draws;
    uint64_t bits = __atomic_add_fetch(&draws, UINT64_C(0x9e3779b97f4a7c15), __ATOMIC_RELAXED);
    (void)device;
    return (bits ^ bits >> 31) * UINT64_C(0xbf58476d1ce4e5b9) >> 32;
}
