/* With an argument other than 0, the threads skip the barrier between their writes and their reads. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int races = atoi(argv[argc - 1]), total = 0;
    long slots[3] = {0};
#pragma omp parallel num_threads(3) reduction(+ : total)
    {
        slots[omp_get_thread_num()] = 1;
        if (!races) {
#pragma omp barrier
        }
        total += slots[(omp_get_thread_num() + 1) % 3];
    }
    printf("%d\n", total);
}
