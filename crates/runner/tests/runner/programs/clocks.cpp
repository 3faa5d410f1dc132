#include <omp.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <ctime>
#include <random>

static void show(double value) { std::printf("%.17g\n", value); }

int main() {
    timespec fine;
    timeval coarse;
    rusage used;
    tms ticks;
    clock_gettime(CLOCK_MONOTONIC, &fine);
    gettimeofday(&coarse, nullptr);
    getrusage(RUSAGE_SELF, &used);
    show(fine.tv_nsec + coarse.tv_usec + used.ru_utime.tv_usec);
    show(times(&ticks));
    show(std::time(nullptr));
    show(std::clock());
    show(getpid());
    show(std::random_device()());
    show(std::chrono::steady_clock::now().time_since_epoch().count());
    show(std::chrono::system_clock::now().time_since_epoch().count());

    int doublings = 0, waits = 0, sum = 0;
    for (double start = omp_get_wtime(); omp_get_wtime() - start < 5; start = omp_get_wtime()) doublings++;
    show(doublings);
    for (std::time_t start = std::time(nullptr); std::time(nullptr) - start < 3600;) waits++;
    show(waits);
#pragma omp parallel for reduction(+ : sum) num_threads(2)
    for (int i = 0; i < 100; i++) sum += i;
    show(sum + omp_get_wtime());
}
