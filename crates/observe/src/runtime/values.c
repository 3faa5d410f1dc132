/* Records the least and the greatest value under each name. */

enum { SIGNED = 1, UNSIGNED, FLOAT, KINDS };
enum { IS_WRITTEN = 1, HAS_FINITE = 2, HAS_NAN = 4, HAS_INFINITY = 8 };

/* Numbers that lie side by side in a record. A layout ends with one that has no size. */
struct member {
    int field;
    size_t offset, size, count;
    int kind;
};

static const struct member *const layouts[] = {LAYOUT_TABLE};

union number {
    int64_t as_signed;
    uint64_t as_unsigned;
    double as_float;
};

static struct range {
    uint64_t flags;
    union number least, greatest, smallest;
} ranges[MOST_NAMES][KINDS];

#define WIDEN(range, view, value) \
    do { \
        int is_first = !((range)->flags & HAS_FINITE); \
        if (is_first || (value) < (range)->least.view) (range)->least.view = (value); \
        if (is_first || (value) > (range)->greatest.view) (range)->greatest.view = (value); \
        (range)->flags |= HAS_FINITE; \
    } while (0)

/* The data may be packed. */
#define LOAD(type, address) (((const struct __attribute__((packed, may_alias)) { type value; } *)(address))->value)

static void note_float(struct range *range, double value) {
    double magnitude = __builtin_fabs(value);
    if (!__builtin_isfinite(value)) {
        range->flags |= __builtin_isnan(value) ? HAS_NAN : HAS_INFINITY;
        return;
    }
    WIDEN(range, as_float, value);
    if (magnitude > 0 && (!range->smallest.as_unsigned || magnitude < range->smallest.as_float))
        range->smallest.as_float = magnitude;
}

/* Notes the number at `address`, plus `step` in its own type. */
static inline void note(struct range *range, uintptr_t address, size_t size, int kind, int step) {
    if (kind == FLOAT && size == sizeof(float)) return note_float(range, LOAD(float, address) + step);
    if (kind == FLOAT && size == sizeof(double)) return note_float(range, LOAD(double, address) + step);
    if (kind == FLOAT) return note_float(range, LOAD(long double, address) + step);
    if (size > 8) return;
    uint64_t bits = size == 4   ? LOAD(uint32_t, address)
                    : size == 8 ? LOAD(uint64_t, address)
                    : size == 2 ? LOAD(uint16_t, address)
                                : LOAD(uint8_t, address);
    int unused = 64 - 8 * size;
    bits = (bits + step) << unused;
    if (kind == SIGNED) WIDEN(range, as_signed, (int64_t)bits >> unused);
    else WIDEN(range, as_unsigned, bits >> unused);
}

static void record(uintptr_t address, size_t size, int kind, int how, int origin) {
    int name = origin & ~LOCAL, written = how & WRITE ? IS_WRITTEN : 0;
    if (kind) {
        struct range *range = &ranges[name][kind];
        range->flags |= written;
        note(range, address, size, kind, 0);
        if (how & (INCREMENT | DECREMENT)) note(range, address, size, kind, how & INCREMENT ? 1 : -1);
        return;
    }
    for (const struct member *member = layouts[how >> LAYOUT_SHIFT]; member && member->size; member++) {
        /* Another instantiation of a template may have a smaller type there. */
        if (member->offset + member->count * member->size > size) return;
        struct range *range = &ranges[part_of(name, member->field)][member->kind];
        range->flags |= written;
        for (size_t i = 0; i < member->count; i++)
            note(range, address + member->offset + i * member->size, member->size, member->kind, 0);
    }
}

static void finish_entry(void) {}

static void write_records(void) {
    for (int name = 0; name < name_count; name++) {
        for (int kind = SIGNED; kind < KINDS; kind++) {
            struct range range = ranges[name][kind];
            if (range.flags & ~IS_WRITTEN)
                ROW("range", name, kind, range.flags, range.least.as_unsigned, range.greatest.as_unsigned,
                    range.smallest.as_unsigned);
        }
    }
}
