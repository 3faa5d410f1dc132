/* Written by hotloop: OpenMP's questions about threads, with the answers for one thread where OpenMP is off. */
#ifndef HL_THREADS_H
#define HL_THREADS_H

#if defined _OPENMP
#include <omp.h>
#define hl_max_threads omp_get_max_threads
#define hl_num_threads omp_get_num_threads
#define hl_thread_num omp_get_thread_num

#elif defined HL_OPENMP
/* For -fopenmp -U_OPENMP, under which the program may define stand-ins by the usual names. These are Fortran's. */
extern int hl_max_threads(void) __asm__("omp_get_max_threads_");
extern int hl_num_threads(void) __asm__("omp_get_num_threads_");
extern int hl_thread_num(void) __asm__("omp_get_thread_num_");

#else
#define hl_max_threads() 1
#define hl_num_threads() 1
#define hl_thread_num() 0
#endif

#endif
