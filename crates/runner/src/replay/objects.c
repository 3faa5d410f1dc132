/* Finds the allocation or static variable that an address is in.
 *
 * The runtime calls no function that a program might name its data after, such as `open`, `signal` or `alarm`. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  uintptr_t first, end;
} Extent;

static int holds(Extent extent, uintptr_t address) { return extent.first <= address && address < extent.end; }

static void *map_zeros(size_t size, int sharing) {
  void *memory = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) abort();
  return memory;
}

/* One bit for each address at which a live allocation may start, in blocks that are mapped on first use. */
enum { GRAIN_BITS = 4, WORD_BITS = GRAIN_BITS + 6, BLOCK_BITS = 30, ADDRESS_BITS = 48 };
static uint64_t *allocation_starts[1L << (ADDRESS_BITS - BLOCK_BITS)];
static int is_trial;

static uint64_t *start_word(uintptr_t address, int create) {
  const size_t words = 1L << (BLOCK_BITS - WORD_BITS);
  if (address >> ADDRESS_BITS) return NULL;
  uint64_t **block = &allocation_starts[address >> BLOCK_BITS];
  if (!*block && create) __sync_bool_compare_and_swap(block, NULL, map_zeros(words * 8, MAP_PRIVATE));
  return *block ? *block + (address >> WORD_BITS) % words : NULL;
}

static uint64_t start_bit(uintptr_t address) { return (uint64_t)1 << (address >> GRAIN_BITS) % 64; }

static void *set_live(void *memory, int is_live) {
  uint64_t *word = memory && !is_trial ? start_word((uintptr_t)memory, is_live) : NULL;
  if (word && is_live) __sync_fetch_and_or(word, start_bit((uintptr_t)memory));
  if (word && !is_live) __sync_fetch_and_and(word, ~start_bit((uintptr_t)memory));
  return memory;
}

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void *);

/* With FRESH_BYTE, new memory past its first `kept` bytes reads the same in every run. Huge blocks come as zeros. */
static void *fresh(void *memory, size_t kept) {
#ifdef FRESH_BYTE
  size_t size = malloc_usable_size(memory);
  if (kept < size && size < (size_t)256 << 20) memset((char *)memory + kept, FRESH_BYTE, size - kept);
#endif
  return set_live(memory, 1);
}

/* Weak, since a program may bring its own allocator. */
#define WEAK __attribute__((weak))
WEAK void *malloc(size_t size) { return fresh(__libc_malloc(size), 0); }
WEAK void *calloc(size_t count, size_t size) { return set_live(__libc_calloc(count, size), 1); }
WEAK void *realloc(void *old, size_t size) {
  size_t kept = malloc_usable_size(old);
  return fresh(__libc_realloc(set_live(old, 0), size), kept);
}
WEAK void *memalign(size_t alignment, size_t size) { return fresh(__libc_memalign(alignment, size), 0); }
WEAK void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }
WEAK int posix_memalign(void **out, size_t alignment, size_t size) {
  return (*out = memalign(alignment, size)) ? 0 : ENOMEM;
}
WEAK void free(void *memory) { __libc_free(set_live(memory, 0)); }

/* Makes room for one more item in a list that grows by doubling. */
static void *grow(void *items, size_t count, size_t size) {
  if (count & (count - 1)) return items;
  items = __libc_realloc(items, (count ? 2 * count : 1) * size);
  if (!items) abort();
  return items;
}

typedef struct {
  Extent *items;
  size_t count;
} Extents;

static Extents mappings, statics;
static Extent last_object;

static void add_extent(Extents *list, uintptr_t first, uintptr_t end) {
  list->items = grow(list->items, list->count, sizeof *list->items);
  list->items[list->count++] = (Extent){first, end};
}

static Extent find_extent(const Extents *list, uintptr_t address) {
  for (size_t k = 0; k < list->count; k++)
    if (holds(list->items[k], address)) return list->items[k];
  return (Extent){0, 0};
}

static void read_mappings(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  uintptr_t first, end;
  char access[5];
  mappings.count = 0;
  last_object = (Extent){0, 0};
  while (maps && fscanf(maps, "%lx-%lx %4s%*[^\n]", &first, &end, access) == 3) {
    if (strncmp(access, "rw", 2) != 0) continue;
    Extent *last = mappings.count ? &mappings.items[mappings.count - 1] : NULL;
    if (last && last->end == first) last->end = end;
    else add_extent(&mappings, first, end);
  }
  if (maps) fclose(maps);
}

/* The executable's own symbol table names the variables of internal linkage too. */
static void read_statics(void) {
  struct stat status;
  FILE *file = statics.count ? NULL : fopen("/proc/self/exe", "r");
  if (!file) return;
  char *image = MAP_FAILED;
  if (!fstat(fileno(file), &status)) image = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
  fclose(file);
  if (image == MAP_FAILED) return;
  const Elf64_Ehdr *header = (Elf64_Ehdr *)image;
  const Elf64_Shdr *sections = (Elf64_Shdr *)(image + header->e_shoff);
  uintptr_t bias = getauxval(AT_ENTRY) - header->e_entry;
  for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
    const Elf64_Sym *symbol = (Elf64_Sym *)(image + section->sh_offset);
    for (size_t k = 0; section->sh_type == SHT_SYMTAB && k < section->sh_size / sizeof *symbol; k++)
      if (ELF64_ST_TYPE(symbol[k].st_info) == STT_OBJECT)
        add_extent(&statics, bias + symbol[k].st_value, bias + symbol[k].st_value + symbol[k].st_size);
  }
  munmap(image, status.st_size);
}

static Extent find_allocation(uintptr_t address) {
  Extent mapping = find_extent(&mappings, address);
  uint64_t mask = start_bit(address) | (start_bit(address) - 1);
  for (uintptr_t at = address | ((1 << WORD_BITS) - 1); mapping.end && at >= mapping.first; at -= 1 << WORD_BITS) {
    const uint64_t *word = start_word(at, 0);
    if (word && *word & mask) {
      uintptr_t first = (at >> WORD_BITS << WORD_BITS) + ((63 - __builtin_clzll(*word & mask)) << GRAIN_BITS);
      return (Extent){first, first + malloc_usable_size((void *)first)};
    }
    mask = ~(uint64_t)0;
  }
  return (Extent){0, 0};
}

/* Empty for the stack, and for memory that the program mapped itself. */
static Extent find_object(uintptr_t address) {
  if (!holds(last_object, address)) last_object = find_allocation(address);
  if (!holds(last_object, address)) last_object = find_extent(&statics, address);
  return last_object;
}
