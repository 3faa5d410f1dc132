/* Saves the memory that variables lead to, block by block, in the format that mod.rs reads. */
#include <limits.h>
#include <sys/syscall.h>

enum { MOST_PROBES = 4096, MOST_LOCALS = 1024, SNAPSHOT_BYTES = 64 << 20, RUN_BYTES = 256 << 20, SEEN_BITS = 21 };
enum { ARRAY, ONE, ONE_OF_MANY, OBJECT, VECTOR };

typedef struct {
  long offset, reach, count, layout;
} Link;

typedef struct {
  long size, has_values, link_count;
  Link links[];
} Layout;

typedef struct {
  /* A variable has no parent, and its position for a link. */
  long parent, link, element, layout, count, is_partial, bytes;
} Header;

typedef struct {
  Header header;
  const char *first;
} Block;

static char folder[PATH_MAX];
static const Layout **layouts;
static long program_id, saved_bytes;
static long entries[MOST_PROBES], saved_entries[MOST_PROBES];
static volatile char marks[MOST_PROBES];
static Extent locals[MOST_LOCALS];
static size_t local_count, block_count;

static struct {
  FILE *file;
  Block *blocks;
  long bytes;
  int error;
  /* An open hash table of the blocks, each counted from 1. */
  uint32_t *seen;
} snapshot;

static FILE *open_in_folder(const char *stem, long number, long entry, const char *mode) {
  char path[PATH_MAX + 64];
  snprintf(path, sizeof path, "%s/%s-%ld-%ld", folder, stem, number, entry);
  FILE *file = fopen(path, mode);
  if (!file) abort();
  return file;
}

__attribute__((constructor(101))) static void start_probing(void) {
  snprintf(folder, sizeof folder, "%s", getenv("HOTLOOP_PROBES"));
  program_id = syscall(SYS_getpid);
  FILE *file = open_in_folder("layouts", 0, 0, "r");
  Layout head;
  for (size_t count = 0; fread(&head, sizeof head, 1, file); count++) {
    Layout *layout = __libc_malloc(sizeof head + head.link_count * sizeof(Link));
    *layout = head;
    if (fread(layout->links, sizeof(Link), head.link_count, file) != (size_t)head.link_count) abort();
    layouts = grow(layouts, count, sizeof *layouts);
    layouts[count] = layout;
  }
  fclose(file);
}

int omp_in_parallel(void) __attribute__((weak));

/* While other threads run, memory holds no state that can be compared. */
static int is_alone(void) {
  static __thread int is_main_thread = -1;
  if (is_main_thread < 0) is_main_thread = syscall(SYS_gettid) == program_id;
  return is_main_thread && !(omp_in_parallel && omp_in_parallel());
}

void hl_probe_mark(int mark) {
  if (marks[mark]) return;
  int error = errno;
  marks[mark] = 1;
  fclose(open_in_folder("mark", mark, 0, "w"));
  errno = error;
}

void hl_probe_local(const volatile void *first, unsigned long size, int is_unset) {
  Extent local = {(uintptr_t)first, (uintptr_t)first + size};
  if (is_unset) memset((void *)first, FRESH_BYTE, size);
  if (!is_alone()) return;
  /* The variables that were there before have ended. */
  for (size_t k = local_count; k-- > 0;)
    if (locals[k].first < local.end && local.first < locals[k].end) locals[k] = locals[--local_count];
  if (local_count < MOST_LOCALS) locals[local_count++] = local;
}

void hl_probe_enter(int probe) {
  if (entries[probe] <= 5 && is_alone()) entries[probe]++;
}

int hl_probe_leave(int probe) {
  long entry = entries[probe];
  if (entry == saved_entries[probe] || !(entry == 1 || entry == 2 || entry == 5) || !is_alone()) return 0;
  if ((entry > 1 && saved_bytes > RUN_BYTES) || syscall(SYS_getpid) != program_id) return 0;
  saved_entries[probe] = entry;
  snapshot.error = errno;
  read_mappings();
  read_statics();
  snapshot.file = open_in_folder("data", probe, entry, "w");
  snapshot.seen = map_zeros(sizeof *snapshot.seen << SEEN_BITS, MAP_PRIVATE);
  snapshot.bytes = block_count = 0;
  return 1;
}

static int was_seen(const Block *block) {
  size_t slot = ((uintptr_t)block->first + block->header.layout) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SEEN_BITS);
  for (; snapshot.seen[slot]; slot = (slot + 1) % (1 << SEEN_BITS)) {
    const Block *other = &snapshot.blocks[snapshot.seen[slot] - 1];
    if (other->first == block->first && other->header.layout == block->header.layout) return 1;
  }
  snapshot.seen[slot] = block_count + 1;
  return 0;
}

static void add_block(Block block) {
  const Layout *layout = layouts[block.header.layout];
  long bytes = layout->has_values ? block.header.count * layout->size : 0, room = SNAPSHOT_BYTES - snapshot.bytes;
  if (block.header.parent >= 0 && room <= 0) {
    snapshot.blocks[block.header.parent].header.is_partial = 1;
    return;
  }
  if (block.header.parent >= 0 && block.header.count && was_seen(&block)) return;
  /* One large array must leave room for the others. */
  long most = (room > 0 ? room / 2 : 0) / layout->size * layout->size + layout->size;
  if (bytes > most) bytes = most, block.header.is_partial = 1;
  block.header.bytes = bytes;
  snapshot.bytes += bytes + sizeof(Header);
  snapshot.blocks = grow(snapshot.blocks, block_count, sizeof block);
  snapshot.blocks[block_count++] = block;
}

void hl_probe_variable(int layout, const volatile void *first, unsigned long size) {
  add_block((Block){{-1, block_count, 0, layout, size / layouts[layout]->size, 0, 0}, (const char *)first});
}

/* A null pointer leads to an empty block, and one that is unset or dangling to none. */
static void follow(const Link *link, const char *member, Header header) {
  uintptr_t ends[2] = {0, 0}, size = layouts[link->layout]->size, frame = (uintptr_t)__builtin_frame_address(0);
  if (link->reach == ARRAY) {
    header.count = link->count;
    return add_block((Block){header, member});
  }
  memcpy(ends, member, (link->reach == VECTOR ? 2 : 1) * sizeof *ends);
  uintptr_t first = ends[0];
  if (first == ends[1]) return add_block((Block){header, NULL});

  Extent stack = {frame, find_extent(&mappings, frame).end};
  int is_on_stack = holds(stack, first);
  Extent object = is_on_stack ? find_extent(&(Extents){locals, local_count}, first) : find_object(first);
  int is_bounded = object.end != 0;
  if (!is_bounded && is_on_stack) object = stack;
  if (link->reach == VECTOR) {
    if (ends[1] < first || ends[1] > object.end) return;
    header.count = (ends[1] - first) / size;
  } else if (!object.end || first + size > object.end) {
    return;
  } else if (link->reach == OBJECT && is_bounded) {
    first -= (first - object.first) / size * size;
    header.count = (object.end - first) / size;
  } else {
    header.count = 1;
    header.is_partial = link->reach != ONE;
  }
  add_block((Block){header, (const char *)first});
}

void hl_probe_save(void) {
  for (size_t k = 0; k < block_count; k++) {
    const Block block = snapshot.blocks[k];
    const Layout *layout = layouts[block.header.layout];
    for (long element = 0; layout->link_count && element < block.header.count; element++)
      for (long n = 0; n < layout->link_count; n++) {
        const Link *link = &layout->links[n];
        follow(link, block.first + element * layout->size + link->offset, (Header){k, n, element, link->layout, 0, 0, 0});
      }
    fwrite(&snapshot.blocks[k].header, sizeof(Header), 1, snapshot.file);
    if (block.header.bytes) fwrite(block.first, 1, block.header.bytes, snapshot.file);
  }
  if (ferror(snapshot.file) || fclose(snapshot.file)) abort();
  munmap(snapshot.seen, (sizeof *snapshot.seen << SEEN_BITS) + 1);
  saved_bytes += snapshot.bytes;
  errno = snapshot.error;
}
