/* Samples the call stack on a timer, and saves the loop counters at exit.
 *
 * Each record in $HOTLOOP_PROFILE is 64-bit words: a kind, the number of words that follow, and those words. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

enum { SAMPLE, COUNTS };
enum { MAX_FRAMES = 256, EARLY_SAMPLES = 250, EARLY_PERIOD_NS = 1000000, PERIOD_NS = 4000000 };

/* The entries and the iterations of each loop. */
uint64_t hotloop_counts[HOTLOOP_LOOPS + 1][2];

extern const char __executable_start[], __etext[];

static long file, process;
static int wall_timer, processor_timer;
static uintptr_t load_bias;
static char is_sampling;
static __thread sigjmp_buf *rescue;

/* The processor time that it stands for in nanoseconds, then addresses in the executable from the innermost call. */
static struct {
    uint64_t kind, length, nanoseconds, addresses[MAX_FRAMES];
} sample;
static int frames_seen;

static uint64_t processor_time(void) {
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void set_period(int timer, long nanoseconds) {
    struct itimerspec setting = {{0, nanoseconds}, {0, nanoseconds}};
    syscall(SYS_timer_settime, timer, 0, &setting, 0);
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *unused) {
    int is_interrupted;
    uintptr_t address = _Unwind_GetIPInfo(frame, &is_interrupted);
    (void)unused;
    /* A return address may belong to the statement after the call. */
    address -= !is_interrupted;
    if (address >= (uintptr_t)__executable_start && address < (uintptr_t)__etext)
        sample.addresses[sample.length++ - 1] = address - load_bias;
    return ++frames_seen < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Wrong unwind tables must cost a sample and not the run. Any other fault is the program's own. */
static void on_fault(int number) {
    struct sigaction plain = {.sa_handler = SIG_DFL};
    if (rescue) siglongjmp(*rescue, 1);
    sigaction(number, &plain, 0);
    raise(number);
}

static void take_sample(int number) {
    static uint64_t last, taken;
    (void)number;
    if (__atomic_test_and_set(&is_sampling, __ATOMIC_ACQUIRE)) return;
    int saved = errno;
    uint64_t now = processor_time();
    sigjmp_buf escape;
    sample.length = 1;
    sample.nanoseconds = now - last;
    last = now;
    frames_seen = 0;
    rescue = &escape;
    if (!sigsetjmp(escape, 1)) _Unwind_Backtrace(add_frame, 0);
    rescue = 0;
    syscall(SYS_write, file, &sample, (2 + sample.length) * sizeof(uint64_t));
    /* Only the wall clock ticks fast enough for a short run. The processor's follows threads, and lets sleeps be. */
    if (++taken == EARLY_SAMPLES) {
        set_period(wall_timer, 0);
        set_period(processor_timer, PERIOD_NS);
    }
    errno = saved;
    __atomic_clear(&is_sampling, __ATOMIC_RELEASE);
}

static int note_load_bias(struct dl_phdr_info *executable, size_t size, void *unused) {
    (void)size, (void)unused;
    load_bias = executable->dlpi_addr;
    return 1;
}

__attribute__((constructor(102))) static void start(void) {
    const char *path = getenv("HOTLOOP_PROFILE");
    struct sigaction sampling = {.sa_handler = take_sample, .sa_flags = SA_RESTART}, fault = {.sa_handler = on_fault};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    if (!path) return;
    file = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CLOEXEC);
    process = syscall(SYS_getpid);
    dl_iterate_phdr(note_load_bias, 0);
    /* The unwinder sets itself up on first use, which a signal handler must not do. */
    sample.length = 1;
    _Unwind_Backtrace(add_frame, 0);
    sigaction(SIGSEGV, &fault, 0);
    sigaction(SIGPROF, &sampling, 0);
    syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &wall_timer);
    syscall(SYS_timer_create, CLOCK_PROCESS_CPUTIME_ID, &event, &processor_timer);
    set_period(wall_timer, EARLY_PERIOD_NS);
}

__attribute__((destructor(102))) static void finish(void) {
    uint64_t head[] = {COUNTS, sizeof hotloop_counts / sizeof(uint64_t)};
    if (process != syscall(SYS_getpid)) return;
    while (__atomic_test_and_set(&is_sampling, __ATOMIC_ACQUIRE)) {}
    syscall(SYS_write, file, head, sizeof head);
    syscall(SYS_write, file, hotloop_counts, sizeof hotloop_counts);
}
