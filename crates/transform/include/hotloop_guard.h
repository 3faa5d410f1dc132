/* Written by hotloop: tests, at run time, that the memory a loop writes overlaps nothing else that it uses.
 * For GCC and Clang, from C89 to C++20. It includes nothing, and all its names start with hl_ or HL_. */
#ifndef HL_GUARD_H
#define HL_GUARD_H

#define HL_GUARD static __inline__ __attribute__((__unused__))

/* Addresses are integers here, as C does not order pointers into different objects. */
typedef __UINTPTR_TYPE__ hl_address;

/* The bytes from first up to, but without, end. An empty range has first > end, and so overlaps nothing. */
typedef struct hl_range {
    hl_address hl_first, hl_end;
} hl_range;

/* Stops at either end of memory, since a range may cover more than exists. */
HL_GUARD hl_address hl_element(hl_address hl_base, long hl_index, __SIZE_TYPE__ hl_size) {
    long hl_bytes;
    hl_address hl_result;
    if (__builtin_mul_overflow(hl_index, hl_size, &hl_bytes) || __builtin_add_overflow(hl_base, hl_bytes, &hl_result))
        return hl_index < 0 ? 0 : __UINTPTR_MAX__;
    return hl_result;
}

HL_GUARD hl_range hl_elements(hl_address hl_base, long hl_start, long hl_end, __SIZE_TYPE__ hl_size) {
    hl_range hl_result = {__UINTPTR_MAX__, 0};
    if (hl_start < hl_end) {
        hl_result.hl_first = hl_element(hl_base, hl_start, hl_size);
        hl_result.hl_end = hl_element(hl_base, hl_end, hl_size);
    }
    return hl_result;
}

/* The elements from base[start] up to, but without, base[end]. */
#define HL_RANGE(hl_base, hl_start, hl_end) hl_elements((hl_address)(hl_base), hl_start, hl_end, sizeof *(hl_base))

HL_GUARD int hl_apart(hl_range hl_a, hl_range hl_b) {
    return (hl_a.hl_end <= hl_b.hl_first) | (hl_b.hl_end <= hl_a.hl_first);
}

/* One range around many elements of one array. */
typedef struct hl_hull {
    hl_address hl_base;
    long hl_start, hl_end;
    __SIZE_TYPE__ hl_size;
} hl_hull;

#define HL_EMPTY_HULL {0, __LONG_MAX__, -__LONG_MAX__, 0}

HL_GUARD void hl_cover(hl_hull *hl_it, hl_address hl_base, long hl_start, long hl_end, __SIZE_TYPE__ hl_size) {
    hl_it->hl_base = hl_base;
    hl_it->hl_size = hl_size;
    hl_it->hl_start = hl_start < hl_it->hl_start ? hl_start : hl_it->hl_start;
    hl_it->hl_end = hl_end > hl_it->hl_end ? hl_end : hl_it->hl_end;
}

#define HL_COVER(hl_it, hl_base, hl_start, hl_end) \
    hl_cover(hl_it, (hl_address)(hl_base), hl_start, hl_end, sizeof *(hl_base))

HL_GUARD hl_range hl_covered(hl_hull hl_it) {
    return hl_elements(hl_it.hl_base, hl_it.hl_start, hl_it.hl_end, hl_it.hl_size);
}

/* Any number of ranges: add them all, ask about them, then release them. */
typedef struct hl_ranges {
    hl_range *hl_list;
    __SIZE_TYPE__ hl_count, hl_capacity;
    hl_range hl_around;
    int hl_unsorted, hl_overlapping, hl_out_of_memory;
} hl_ranges;

#define HL_NO_RANGES {0, 0, 0, {__UINTPTR_MAX__, 0}, 0, 0, 0}

HL_GUARD int hl_reserve(hl_ranges *hl_set, __SIZE_TYPE__ hl_capacity) {
    void *hl_list = 0;
    if (!hl_set->hl_out_of_memory)
        hl_list = __builtin_realloc(hl_set->hl_list, hl_capacity * sizeof(hl_range));
    if (hl_list) {
        hl_set->hl_list = (hl_range *)hl_list;
        hl_set->hl_capacity = hl_capacity;
    }
    hl_set->hl_out_of_memory = !hl_list;
    return !hl_set->hl_out_of_memory;
}

/* A range that starts in the last one, or at its end, extends it: contiguous rows take one entry. */
HL_GUARD void hl_add(hl_ranges *hl_set, hl_range hl_new) {
    if (hl_new.hl_first >= hl_new.hl_end)
        return;
    if (hl_new.hl_first < hl_set->hl_around.hl_first)
        hl_set->hl_around.hl_first = hl_new.hl_first;
    if (hl_new.hl_end > hl_set->hl_around.hl_end)
        hl_set->hl_around.hl_end = hl_new.hl_end;
    if (hl_set->hl_count > 0) {
        hl_range *hl_last = &hl_set->hl_list[hl_set->hl_count - 1];
        if (hl_new.hl_first < hl_last->hl_first) {
            hl_set->hl_unsorted = 1;
        } else if (hl_new.hl_first <= hl_last->hl_end) {
            hl_set->hl_overlapping |= hl_new.hl_first < hl_last->hl_end;
            if (hl_new.hl_end > hl_last->hl_end)
                hl_last->hl_end = hl_new.hl_end;
            return;
        }
    }
    if (hl_set->hl_count < hl_set->hl_capacity || hl_reserve(hl_set, 2 * hl_set->hl_count + 64))
        hl_set->hl_list[hl_set->hl_count++] = hl_new;
}

/* Leaves the ranges ascending and merged, by a radix sort of their distances from the lowest. */
HL_GUARD void hl_sort(hl_ranges *hl_set) {
    __SIZE_TYPE__ hl_count = hl_set->hl_count, hl_i;
    hl_address hl_lowest = hl_set->hl_around.hl_first, hl_rest = hl_set->hl_around.hl_end - hl_lowest;
    hl_range *hl_from, *hl_to, *hl_swap;
    int hl_shift;
    if (!hl_set->hl_unsorted || !hl_reserve(hl_set, 2 * hl_count))
        return;
    hl_from = hl_set->hl_list;
    hl_to = hl_from + hl_count;
    for (hl_shift = 0; hl_rest > 0; hl_shift += 8, hl_rest >>= 8) {
        __SIZE_TYPE__ hl_next[257] = {0};
        for (hl_i = 0; hl_i < hl_count; hl_i++)
            hl_next[((hl_from[hl_i].hl_first - hl_lowest) >> hl_shift & 255) + 1]++;
        for (hl_i = 1; hl_i < 256; hl_i++)
            hl_next[hl_i] += hl_next[hl_i - 1];
        for (hl_i = 0; hl_i < hl_count; hl_i++)
            hl_to[hl_next[(hl_from[hl_i].hl_first - hl_lowest) >> hl_shift & 255]++] = hl_from[hl_i];
        hl_swap = hl_from;
        hl_from = hl_to;
        hl_to = hl_swap;
    }
    hl_set->hl_count = 0;
    hl_set->hl_unsorted = 0;
    for (hl_i = 0; hl_i < hl_count; hl_i++)
        hl_add(hl_set, hl_from[hl_i]);
}

/* No two of the ranges overlap. */
HL_GUARD int hl_distinct(hl_ranges *hl_set) {
    if (!hl_set->hl_overlapping)
        hl_sort(hl_set);
    return !hl_set->hl_overlapping && !hl_set->hl_out_of_memory;
}

/* None of the ranges overlaps the other. */
HL_GUARD int hl_all_apart(hl_ranges *hl_set, hl_range hl_other) {
    __SIZE_TYPE__ hl_at = 0, hl_left;
    if (hl_apart(hl_set->hl_around, hl_other))
        return 1;
    if (hl_set->hl_unsorted)
        hl_sort(hl_set);
    if (hl_set->hl_out_of_memory)
        return 0;
    /* Only the last range that starts before the other's end need be tested. */
    for (hl_left = hl_set->hl_count; hl_left > 1; hl_left -= hl_left / 2)
        hl_at += hl_set->hl_list[hl_at + hl_left / 2].hl_first < hl_other.hl_end ? hl_left / 2 : 0;
    return hl_apart(hl_set->hl_list[hl_at], hl_other);
}

HL_GUARD void hl_release(hl_ranges *hl_set) { __builtin_free(hl_set->hl_list); }

/* Follows one iteration's uses of a buffer, with a mark for each byte that it has written. */
typedef struct hl_rehearsal {
    hl_address hl_first, hl_end, hl_capacity;
    char *hl_marks;
    int hl_failed;
} hl_rehearsal;

/* Scratch space is smaller than this. */
#define HL_MOST_MARKS ((hl_address)1 << 28)

HL_GUARD hl_rehearsal hl_rehearse(hl_address hl_first) {
    hl_rehearsal hl_it = {0, 0, 0, 0, 0};
    hl_it.hl_first = hl_first;
    return hl_it;
}

HL_GUARD void hl_mark(hl_rehearsal *hl_it, hl_address hl_at, hl_address hl_size) {
    hl_address hl_start = hl_at - hl_it->hl_first, hl_end = hl_start + hl_size;
    if (hl_start >= HL_MOST_MARKS || hl_it->hl_failed) {
        hl_it->hl_failed = 1;
        return;
    }
    if (hl_end > hl_it->hl_capacity) {
        char *hl_marks = (char *)__builtin_realloc(hl_it->hl_marks, 2 * hl_end);
        if (!hl_marks) {
            hl_it->hl_failed = 1;
            return;
        }
        __builtin_memset(hl_marks + hl_it->hl_capacity, 0, 2 * hl_end - hl_it->hl_capacity);
        hl_it->hl_marks = hl_marks;
        hl_it->hl_capacity = 2 * hl_end;
    }
    __builtin_memset(hl_it->hl_marks + hl_start, 1, hl_size);
    if (hl_end > hl_it->hl_end)
        hl_it->hl_end = hl_end;
}

HL_GUARD void hl_check_marks(hl_rehearsal *hl_it, hl_address hl_at, hl_address hl_size) {
    hl_address hl_start = hl_at - hl_it->hl_first;
    if (hl_start >= hl_it->hl_end || hl_size > hl_it->hl_end - hl_start
        || __builtin_memchr(hl_it->hl_marks + hl_start, 0, hl_size))
        hl_it->hl_failed = 1;
}

#define hl_write(hl_at, hl_size) hl_mark(&hl_seen, (hl_address)(hl_at), hl_size)
#define hl_read(hl_at, hl_size) hl_check_marks(&hl_seen, (hl_address)(hl_at), hl_size)

/* Ends the rehearsal. Counts the elements up to the last that was written. */
HL_GUARD int hl_written_first(hl_rehearsal *hl_it, hl_address hl_size, long *hl_count) {
    *hl_count = (long)((hl_it->hl_end + hl_size - 1) / hl_size);
    __builtin_free(hl_it->hl_marks);
    return !hl_it->hl_failed;
}

#endif
