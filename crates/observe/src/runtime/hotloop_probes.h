/* What instrumented sources call. Valid in every version of C and C++ that GCC and Clang take.
 *
 * A probe is a pair of macros around an expression, which stays outside their arguments: it may hold commas and
 * directives. `path` numbers a way to the array that an access belongs to; see origins.c. */
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif
int hotloop_start_timer(int);
void hotloop_stop_timer(int *);
unsigned long *hotloop_enter_loop(unsigned long);
void hotloop_leave_loop(unsigned long **);
int hotloop_enter(void);
void hotloop_leave(int *);
long hotloop_call(int);
void hotloop_return(long *);
void hotloop_bind(int, int);
void hotloop_pass(int, int);
void hotloop_hold(int, int);
void hotloop_exchange(int, int);
void hotloop_access(const volatile void *, unsigned long, int, int, int);
void hotloop_count(int, int);
void *hotloop_memmove(int, int, void *, const void *, unsigned long);
void *hotloop_memset(int, void *, int, unsigned long);
int hotloop_memcmp(int, int, const void *, const void *, unsigned long);
#ifdef __cplusplus
}
#endif

#define HOTLOOP_CLEANUP(function) __attribute__((__cleanup__(function)))
#define HOTLOOP_TIMER(is_shared) int hotloop_timer HOTLOOP_CLEANUP(hotloop_stop_timer) = hotloop_start_timer(is_shared);
#define HOTLOOP_LOOP(n) unsigned long *hotloop_trips_##n HOTLOOP_CLEANUP(hotloop_leave_loop) = hotloop_enter_loop(n);
#define HOTLOOP_TRIP(n) ++*hotloop_trips_##n;
#define HOTLOOP_ENTRY int hotloop_entry HOTLOOP_CLEANUP(hotloop_leave) = hotloop_enter();
#define HOTLOOP_FRAME(function) long hotloop_frame HOTLOOP_CLEANUP(hotloop_return) = hotloop_call(function);

/* The types whose values are recorded, and their kinds as values.c numbers them. */
#define HOTLOOP_NUMBERS(each) \
    each(char, (char)-1 < 0 ? 1 : 2) each(signed char, 1) each(short, 1) each(int, 1) each(long, 1) each(long long, 1) \
    each(unsigned char, 2) each(unsigned short, 2) each(unsigned, 2) each(unsigned long, 2) \
    each(unsigned long long, 2) each(float, 3) each(double, 3) each(long double, 3)

#ifdef __cplusplus

#define HOTLOOP_KIND(type, kind) \
    static inline int hotloop_kind(const volatile type *) { return kind; }
HOTLOOP_NUMBERS(HOTLOOP_KIND) HOTLOOP_KIND(bool, 2) HOTLOOP_KIND(void, 0)

template <class T> static inline T *hotloop_probe(T *address, int how, int path) {
    hotloop_access(address, sizeof *address, hotloop_kind(address), how, path);
    return address;
}

template <class Container> static inline Container *hotloop_probe_elements(Container *container, int how, int path) {
    for (unsigned long i = 0; i < container->size(); i++) hotloop_probe(container->data() + i, how, path);
    return container;
}

/* In a template, the same text may be arithmetic on floats in one instantiation and on integers in another. */
#if __cplusplus >= 201103L
template <class T> static inline T hotloop_result(int flops, int is_call, T &&result) {
    if (hotloop_kind(__builtin_addressof(result)) == 3) hotloop_count(flops, is_call);
    return static_cast<T &&>(result);
}
#define HOTLOOP_GENERIC_FLOPS(flops, is_call) hotloop_result(flops, is_call,
#else
#define HOTLOOP_GENERIC_FLOPS HOTLOOP_FLOPS
#endif

#if __cplusplus >= 201402L
/* What an algorithm does with each element of a range. */
struct hotloop_range {
    int how, path;
};

template <class Iterator> static void hotloop_each(Iterator first, long count, hotloop_range range, int stage) {
    for (long i = 0; i < count && range.how & stage; i++)
        hotloop_probe(__builtin_addressof(first[i]), range.how & (stage | ~3), range.path);
}

template <class Action> struct hotloop_finally {
    Action action;
    ~hotloop_finally() { action(); }
};

/* Calls `algorithm`, recording its loads before and its stores after. */
template <class Algorithm, class Iterator, class... Rest>
static auto hotloop_one_range(hotloop_range range, int flops, Algorithm algorithm, Iterator first, Iterator last,
                              Rest... rest) {
    auto stores = [&] { hotloop_each(first, last - first, range, 2); };
    hotloop_finally<decltype(stores)> at_return{stores};
    hotloop_each(first, last - first, range, 1);
    for (Iterator at = first; flops && at != last && hotloop_kind(&*at) == 3; ++at) hotloop_count(flops, 0);
    return algorithm(first, last, rest...);
}

template <class Algorithm, class Iterator, class Other, class... Rest>
static auto hotloop_two_ranges(hotloop_range range, hotloop_range second, int flops, Algorithm algorithm,
                               Iterator first, Iterator last, Other other, Rest... rest) {
    auto stores = [&] { hotloop_each(other, last - first, second, 2); };
    hotloop_finally<decltype(stores)> at_return{stores};
    hotloop_each(other, last - first, second, 1);
    return hotloop_one_range(range, flops, algorithm, first, last, other, rest...);
}
#endif

#define HOTLOOP_AT (*hotloop_probe(__builtin_addressof((
#define HOTLOOP_IS(how, path) )), how, path))
#define HOTLOOP_ELEMENTS (*hotloop_probe_elements(__builtin_addressof((
#define HOTLOOP_TARGET
#define HOTLOOP_SEE(variable, how, path) \
    { __typeof__(variable) hotloop_copy = variable; hotloop_probe(&hotloop_copy, how, path); }

#else

#define HOTLOOP_KIND(type, kind) type: kind,
#define HOTLOOP_PROBE(address, how, path) \
    hotloop_access(address, sizeof *address, \
                   __extension__ _Generic(*address, HOTLOOP_NUMBERS(HOTLOOP_KIND) _Bool: 2, default: 0), how, path)

#define HOTLOOP_GENERIC_FLOPS HOTLOOP_FLOPS
#define HOTLOOP_AT (*__extension__({ __auto_type hotloop_address = &(
#define HOTLOOP_IS(how, path) ); HOTLOOP_PROBE(hotloop_address, how, path); hotloop_address; }))
/* Follows the left side of a probed assignment, which is no lvalue in C. */
#define HOTLOOP_TARGET ); (*hotloop_address
#define HOTLOOP_SEE(variable, how, path) \
    { __typeof__(variable) hotloop_copy = variable; HOTLOOP_PROBE(&hotloop_copy, how, path); }

#endif

#define HOTLOOP_FLOPS(flops, is_call) (hotloop_count(flops, is_call),
