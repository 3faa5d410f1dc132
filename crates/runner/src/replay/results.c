/* Keeps, restores and compares the memory that a loop's results are in. */
#include <float.h>
#include <math.h>

/* The OpenMP runtimes of GCC and Clang both have these, so this file needs no flag and no header of either. */
void GOMP_parallel(void (*work)(void *), void *data, unsigned threads, unsigned flags);
void omp_set_schedule(int kind, int chunk);
int omp_get_thread_num(void), omp_get_num_threads(void), omp_get_max_threads(void), omp_in_parallel(void);
int omp_pause_resource_all(int kind);
enum { GUIDED_SCHEDULE = 3, HARD_PAUSE = 2 };

typedef struct {
  const char *name;
  long offset, size, count;
  int kind;
  /* Their typical magnitude at another entry, or 0. */
  double usual;
} Scalars;

typedef struct {
  char *first;
  size_t size;
  /* Where its copies are in `on_entry` and `expected`. */
  size_t saved_at;
  /* It may run on into other variables, so only what the original changes in it counts. */
  int is_unbounded;
} Range;

typedef struct {
  const char *name;
  size_t stride, first_scalars, end_scalars, first_range, end_range;
  Extent variable;
} Result;

typedef struct {
  double error;
  char mismatch[240];
} Comparison;

static Result *results;
static Scalars *scalars;
static Range *ranges;
static size_t result_count, scalars_count, range_count, result_bytes;
static int has_unbounded_range;
/* The first `kept_bytes` of the results as they were on entry, and all of them as the original left them. */
static char *on_entry, *expected;
static size_t kept_bytes;
enum { SAMPLED_ONE_IN = 61, MOST_KEPT_BYTES = 64 << 20, MOST_UNBOUNDED_BYTES = 8 << 20 };

void hl_replay_result(const char *name, long stride) {
  results = grow(results, result_count, sizeof *results);
  results[result_count++] = (Result){name, stride, scalars_count, scalars_count, range_count, range_count, {0, 0}};
}

void hl_replay_scalars(const char *name, long offset, int kind, long size, long count) {
  scalars = grow(scalars, scalars_count, sizeof *scalars);
  scalars[scalars_count++] = (Scalars){name, offset, size, count, kind, 0};
  results[result_count - 1].end_scalars = scalars_count;
}

void hl_replay_variable(const volatile void *first, unsigned long size) {
  results[result_count - 1].variable = (Extent){(uintptr_t)first, (uintptr_t)first + size};
}

/* Adds the whole elements of `wanted` that are within `limit`. An element starts at `base`. */
static void add_range(uintptr_t base, Extent wanted, Extent limit, int is_unbounded) {
  Result *result = &results[result_count - 1];
  intptr_t stride = result->stride;
  uintptr_t first = wanted.first > limit.first ? wanted.first : limit.first;
  uintptr_t end = wanted.end < limit.end ? wanted.end : limit.end;
  first += ((intptr_t)(base - first) % stride + stride) % stride;
  if (is_unbounded && end > first + MOST_UNBOUNDED_BYTES) end = first + MOST_UNBOUNDED_BYTES;
  if (end < first + stride) return;
  size_t size = (end - first) / stride * stride;
  /* Rows that were listed before, as when each iteration names the same one, add nothing. */
  Range *last = range_count > result->first_range ? &ranges[range_count - 1] : NULL;
  if (last && last->first <= (char *)first && (char *)first + size <= last->first + last->size) return;
  ranges = grow(ranges, range_count, sizeof *ranges);
  ranges[range_count++] = (Range){(char *)first, size, result_bytes, is_unbounded};
  result->end_range = range_count;
  result_bytes += size;
  has_unbounded_range |= is_unbounded;
}

static Extent object_of(uintptr_t address) {
  Extent variable = results[result_count - 1].variable;
  return variable.end ? variable : find_object(address);
}

void hl_replay_range(const volatile void *base, const volatile void *first, const volatile void *end) {
  /* A range that covers more than exists may start below address zero. */
  Extent wanted = {(intptr_t)first < 0 ? 0 : (uintptr_t)first, (intptr_t)end < 0 ? 0 : (uintptr_t)end};
  Extent object = object_of((uintptr_t)base);
  /* The base of an array that is indexed from 1 is outside it. */
  if (object.end <= wanted.first || wanted.end <= object.first) object = object_of(wanted.first);
  Extent limit = object.end ? object : find_extent(&mappings, (uintptr_t)base);
  add_range((uintptr_t)base, wanted, limit, !object.end && (wanted.first < limit.first || wanted.end > limit.end));
}

void hl_replay_object(const volatile void *base) {
  Extent object = object_of((uintptr_t)base), mapping = find_extent(&mappings, (uintptr_t)base);
  if (object.end) add_range((uintptr_t)base, object, object, 0);
  else add_range((uintptr_t)base, (Extent){(uintptr_t)base, mapping.end}, mapping, 1);
}

static size_t kept_size(const Range *range) {
  size_t left = range->saved_at < kept_bytes ? kept_bytes - range->saved_at : 0;
  return range->size < left ? range->size : left;
}

static void keep_results(void) {
  kept_bytes = result_bytes < MOST_KEPT_BYTES ? result_bytes : MOST_KEPT_BYTES;
  on_entry = map_zeros(kept_bytes, MAP_PRIVATE);
  expected = map_zeros(result_bytes, MAP_SHARED);
  for (Range *range = ranges; range < ranges + range_count; range++)
    memcpy(on_entry + range->saved_at, range->first, kept_size(range));
}

static void forget_results(void) {
  munmap(on_entry, kept_bytes + 1);
  munmap(expected, result_bytes + 1);
  result_count = scalars_count = range_count = result_bytes = has_unbounded_range = 0;
}

/* Takes the copy-on-write faults that would otherwise fall inside a timing. */
static void touch_results(void) {
  /* Clang turns an update that it can see changes nothing into a load. */
  volatile char nothing = 0;
  for (Range *range = ranges; range < ranges + range_count; range++)
    for (size_t at = 0; at < range->size; at += 4096 - (uintptr_t)(range->first + at) % 4096)
      __sync_fetch_and_or(range->first + at, nothing);
}

static int can_restore(void) { return kept_bytes == result_bytes && !has_unbounded_range; }

/* Each thread restores its share, which leaves the caches much as an earlier entry of the loop would. */
static void restore_share(void *unused) {
  (void)unused;
  for (size_t k = 0, me = omp_get_thread_num(), team = omp_get_num_threads(); k < range_count; k++) {
    size_t first = 0, end = ranges[k].size;
    if (range_count < 16) first = end * me / team, end = end * (me + 1) / team;
    else if (k * team / range_count != me) continue;
    memcpy(ranges[k].first + first, on_entry + ranges[k].saved_at + first, end - first);
  }
}

static void expect_results(void) {
  for (Range *range = ranges; range < ranges + range_count; range++)
    memcpy(expected + range->saved_at, range->first, range->size);
}

static long double number_at(const char *at, const Scalars *type) {
  union {
    float single;
    double twice;
    long double extended;
    uint64_t bits;
  } value = {.extended = 0};
  memcpy(&value, at, type->size);
  if (type->kind == 'f') return type->size == 4 ? value.single : type->size == 8 ? value.twice : value.extended;
  int spare = type->size < 8 ? 64 - 8 * type->size : 0;
  return type->kind == 'i' ? (long double)((int64_t)(value.bits << spare) >> spare) : (long double)value.bits;
}

static int ascending(const void *a, const void *b) {
  return (*(long double *)a > *(long double *)b) - (*(long double *)a < *(long double *)b);
}

/* The ninth decile of a sample of the magnitudes that are not zero: a few huge values must not excuse the rest. */
static long double typical_magnitude(const Result *result, const Scalars *type, size_t skip) {
  enum { SAMPLES = 1024 };
  static long double sample[SAMPLES];
  size_t seen = 0, step = 1, count = 0;
  for (const Range *range = ranges + result->first_range; range < ranges + result->end_range; range++)
    for (size_t at = type->offset; at < range->size; at += result->stride * (1 + skip))
      for (long k = 0; k < type->count; k++) {
        long double size = fabsl(number_at(expected + range->saved_at + at + k * type->size, type));
        if (size == 0 || !isfinite(size) || (seen++ & (step - 1))) continue;
        sample[count++] = size;
        if (count < SAMPLES) continue;
        for (count = 0, step *= 2; count < SAMPLES / 2; count++) sample[count] = sample[2 * count];
      }
  if (skip && count < SAMPLES / 4) return typical_magnitude(result, type, 0);
  qsort(sample, count, sizeof *sample, ascending);
  return count ? sample[count * 9 / 10] : 0;
}

/* Whether two values are sure to be no further apart than `error`, as most are. It spares them the slow, full rule. */
static inline int is_within(const char *a, const char *b, const Scalars *type, double error, double typical) {
  double twice[2];
  float single[2];
  if (type->kind != 'f' || type->size > 8) return 0;
  if (type->size == 8) memcpy(twice, a, 8), memcpy(twice + 1, b, 8);
  else memcpy(single, a, 4), memcpy(single + 1, b, 4), twice[0] = single[0], twice[1] = single[1];
  double scale = fabs(twice[1]) > typical ? fabs(twice[1]) : typical;
  return error > 0 && scale < DBL_MAX && fabs(twice[0] - twice[1]) <= error * scale;
}

/* What to compare the results with. */
typedef struct {
  /* For `float`, and for wider types. Zero asks for the same bits. */
  double tolerances[2];
  /* The values come from another process, in which addresses and memory that the loop left alone may differ. */
  int is_foreign;
} Standard;

static void compare_scalars(const Result *result, const Scalars *type, Standard standard, Comparison *out) {
  double tolerance = standard.tolerances[type->size > 4];
  /* The last six bytes of an x87 long double are padding. */
  size_t bytes = type->kind == 'f' && type->size == 16 && LDBL_MANT_DIG == 64 ? 10 : type->size, index = 0;
  long double typical = -1;
  if (standard.is_foreign && type->kind == 'p') return;
  for (const Range *range = ranges + result->first_range; range < ranges + result->end_range; range++) {
    const char *now = range->first, *wanted = expected + range->saved_at, *before = on_entry + range->saved_at;
    int is_masked = standard.is_foreign || range->is_unbounded;
    size_t size = is_masked ? kept_size(range) / result->stride * result->stride : range->size;
    if (memcmp(now, wanted, size) == 0 || (standard.is_foreign && range->is_unbounded)) {
      index += range->size / result->stride;
      continue;
    }
    for (size_t element = 0; element < size; element += result->stride, index++)
      for (long k = 0; k < type->count; k++) {
        size_t at = element + type->offset + k * type->size;
        if (is_within(now + at, wanted + at, type, out->error < tolerance ? out->error : tolerance, typical)) continue;
        if (memcmp(now + at, wanted + at, bytes) == 0) continue;
        if (is_masked && memcmp((standard.is_foreign ? now : wanted) + at, before + at, bytes) == 0) continue;
        long double got = number_at(now + at, type), right = number_at(wanted + at, type);
        if (type->kind == 'f' && isnan(got) && isnan(right)) continue;
        if (type->kind == 'f' && tolerance > 0 && isfinite(got) && isfinite(right)) {
          if (typical < 0) typical = typical_magnitude(result, type, SAMPLED_ONE_IN - 1);
          if (typical < type->usual) typical = type->usual;
          long double scale = fabsl(right) > typical ? fabsl(right) : typical;
          double error = got == right ? 0 : scale > 0 ? fabsl(got - right) / scale : 1;
          if (error > out->error) out->error = error;
          if (error <= tolerance) continue;
        }
        char place[48] = "";
        if (index || range->size > result->stride) snprintf(place, sizeof place, "[%zu]", index);
        int digits = type->kind != 'f' ? 20 : type->size == 4 ? 9 : 17;
        snprintf(out->mismatch, sizeof out->mismatch, "`%.60s%s%.60s` is %.*Lg and should be %.*Lg", result->name,
                 place, type->name, digits, got, digits, right);
        return;
      }
  }
}

static void compare_results(Standard standard, Comparison *out) {
  for (const Result *result = results; result < results + result_count; result++)
    for (size_t k = result->first_scalars; k < result->end_scalars && !*out->mismatch; k++)
      compare_scalars(result, &scalars[k], standard, out);
}

static void write_magnitudes(FILE *file) {
  for (const Result *result = results; result < results + result_count; result++)
    for (const Scalars *type = scalars + result->first_scalars; type < scalars + result->end_scalars; type++) {
      double typical = type->kind == 'f' ? typical_magnitude(result, type, SAMPLED_ONE_IN - 1) : 0;
      fwrite(&typical, sizeof typical, 1, file);
    }
}

static void read_magnitudes(FILE *file) {
  for (size_t k = 0; k < scalars_count && fread(&scalars[k].usual, sizeof(double), 1, file); k++) continue;
}

/* Each range goes behind its size, since another build may find an allocation's end elsewhere. */
static void write_results(FILE *file) {
  for (Range *range = ranges; range < ranges + range_count; range++) {
    size_t size = kept_size(range);
    fwrite(&size, sizeof size, 1, file);
    fwrite(range->first, 1, size, file);
  }
}

static void read_expected(FILE *file) {
  size_t size;
  for (Range *range = ranges; range < ranges + range_count && fread(&size, sizeof size, 1, file); range++)
    fseek(file, size - fread(expected + range->saved_at, 1, size < range->size ? size : range->size, file), SEEK_CUR);
}
