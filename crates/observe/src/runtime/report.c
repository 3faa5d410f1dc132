/* The start of every runtime here: a lock, memory, and the report that is written at exit.
 *
 * The program may define functions with the C library's names, so little of it is used. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define THREAD_LOCAL static __thread __attribute__((tls_model("initial-exec")))
#define ROW(kind, ...) write_row(kind, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* Writes the rows, and says whether anything that is measured ran. */
static int report(void);

extern char __libc_single_threaded __attribute__((weak));
static char is_locked;
static char report_path[4096];
static long report_file, process;

static inline void lock(void) {
    if (&__libc_single_threaded && __libc_single_threaded) return;
    for (int tries = 1; __atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE); tries++)
        if (tries % 64 == 0) syscall(SYS_sched_yield);
}

static inline void unlock(void) { __atomic_clear(&is_locked, __ATOMIC_RELEASE); }

/* Zeroes that take up memory only once they are touched. */
__attribute__((unused)) static void *reserve(size_t bytes) {
    void *memory = mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED) return memory;
    fputs("hotloop: no memory is left for measuring; give the program a smaller problem\n", stderr);
    abort();
}

static void write_row(const char *kind, const uint64_t *numbers, size_t count) {
    dprintf(report_file, "%s", kind);
    for (size_t i = 0; i < count; i++) dprintf(report_file, " %llu", (unsigned long long)numbers[i]);
    dprintf(report_file, "\n");
}

__attribute__((constructor(101))) static void find_report(void) {
    const char *path = getenv("HOTLOOP_REPORT");
    if (path) snprintf(report_path, sizeof report_path, "%s", path);
    process = syscall(SYS_getpid);
}

__attribute__((destructor(101))) static void write_report(void) {
    if (process != syscall(SYS_getpid)) return;
    report_file = syscall(SYS_openat, AT_FDCWD, report_path, O_WRONLY | O_TRUNC);
    int has_run = report();
    ROW("end", has_run);
}
