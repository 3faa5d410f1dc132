/* What a probed program calls. It includes nothing, so that it changes no name that the program sees. */
#ifdef __cplusplus
extern "C" {
#endif

/* Notes that a piece of code ran. */
void hl_probe_mark(int mark);
/* Tells where a local variable is, and fills it if it has no value yet. */
void hl_probe_local(const volatile void *first, unsigned long size, int is_unset);
void hl_probe_enter(int probe);
/* Whether a snapshot is wanted. If so, a call for each variable and then hl_probe_save must follow. */
int hl_probe_leave(int probe);
void hl_probe_variable(int layout, const volatile void *first, unsigned long size);
void hl_probe_save(void);
/* See pinned_clock.c. */
void hl_clock_keep(void), hl_clock_restore(void);

#ifdef __cplusplus
}
#endif
