/* What a program under replay calls. It includes nothing, so that it changes no name that the program sees. */
#ifdef __cplusplus
extern "C" {
#endif

extern int hl_replay_threads, hl_replay_forces_threads;
extern long hl_replay_iterations;
extern volatile int hl_replay_marker;

/* Counts an entry of a loop. If it is wanted, the loop's results must be described before hl_replay_serve. */
int hl_replay_wants(int site);
/* Forks a child for each trial, in which it returns the variant to run. In the program itself it returns -1. */
int hl_replay_serve(int site);
/* The variant with which the program itself goes on. */
int hl_replay_variant(int site);
/* Ends one run of a trial's variant. It returns, with the results as they were on entry, if another is wanted. */
void hl_replay_lap(void);

/* The number of iterations at this entry. */
void hl_replay_trips(long count);
/* Starts a result whose elements are `stride` bytes apart. */
void hl_replay_result(const char *name, long stride);
/* Each element has `count` scalars at `offset`. The kinds are 'i'nteger, 'u'nsigned, 'f'loat and 'p'ointer. */
void hl_replay_scalars(const char *name, long offset, int kind, long size, long count);
/* The result lies within this variable. */
void hl_replay_variable(const volatile void *first, unsigned long size);
/* Adds what exists of `first..end` in the object that `base` points into. */
void hl_replay_range(const volatile void *base, const volatile void *first, const volatile void *end);
/* Adds all of the object that `base` points into. */
void hl_replay_object(const volatile void *base);

#ifdef __cplusplus
}
#endif
