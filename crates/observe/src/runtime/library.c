/* The C library's functions that memory.c must know of. What an entry allocates and frees is local to it. */

#include <errno.h>
#include <malloc.h>

/* Weak, so that a program may bring its own allocator. */
#define INTERPOSED __attribute__((weak, visibility("default")))

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void *);

static void *note_allocated(void *block, size_t start) {
    if (!block || !is_inside()) return block;
    uintptr_t end = (uintptr_t)block + malloc_usable_size(block);
    lock();
    for (uintptr_t address = (uintptr_t)block + start; address < end;) {
        struct page *page = page_at(address / PAGE);
        int word = address % PAGE / 64;
        uint64_t bits = take_word(&address, end);
        page->allocated[word] |= bits, page->defined[word] |= bits;
    }
    unlock();
    return block;
}

static void note_freed(uintptr_t address, size_t size) {
    lock();
    for (uintptr_t end = address + size; address < end;) {
        struct page *page = find_page(address / PAGE);
        int word = address % PAGE / 64;
        uint64_t bits = take_word(&address, end);
        if (page) settle(page, word, bits, 1);
    }
    unlock();
}

INTERPOSED void *malloc(size_t size) { return note_allocated(__libc_malloc(size), 0); }
INTERPOSED void *calloc(size_t count, size_t size) { return note_allocated(__libc_calloc(count, size), 0); }
INTERPOSED void *memalign(size_t alignment, size_t size) { return note_allocated(__libc_memalign(alignment, size), 0); }
INTERPOSED void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

INTERPOSED int posix_memalign(void **result, size_t alignment, size_t size) {
    void *block = memalign(alignment, size);
    if (block) *result = block;
    return block ? 0 : ENOMEM;
}

INTERPOSED void free(void *block) {
    if (block && is_inside()) note_freed((uintptr_t)block, malloc_usable_size(block));
    __libc_free(block);
}

static void move_bit(uint64_t *source, uintptr_t from, uint64_t *target, uintptr_t to) {
    target[to % PAGE / 64] |= (source[from % PAGE / 64] >> from % 64 & 1) << to % 64;
    source[from % PAGE / 64] &= ~(UINT64_C(1) << from % 64);
}

/* A block that moves takes along what was done to it. */
static void note_moved(uintptr_t from, uintptr_t to, size_t size) {
    lock();
    for (uintptr_t end = from + size; from < end; from++, to++) {
        struct page *source = find_page(from / PAGE);
        if (!source) continue;
        struct page *target = page_at(to / PAGE);
        move_bit(source->defined, from, target->defined, to);
        move_bit(source->allocated, from, target->allocated, to);
        for (struct use *use = source->uses; use; use = use->next) {
            struct use *moved = use_at(target->number, use->name);
            move_bit(use->touched, from, moved->touched, to);
            move_bit(use->in, from, moved->in, to);
            move_bit(use->out, from, moved->out, to);
        }
    }
    unlock();
}

INTERPOSED void *realloc(void *old, size_t size) {
    if (!is_inside()) return __libc_realloc(old, size);
    size_t old_size = malloc_usable_size(old);
    void *block = __libc_realloc(old, size);
    if (!block && size) return block;
    size_t kept = old_size < malloc_usable_size(block) ? old_size : malloc_usable_size(block);
    note_freed((uintptr_t)old + kept, old_size - kept);
    if (block != old) note_moved((uintptr_t)old, (uintptr_t)block, kept);
    return note_allocated(block, kept);
}

void *hotloop_memmove(int target_path, int source_path, void *target, const void *source, unsigned long size) {
    hotloop_access(source, size, 0, READ, source_path);
    hotloop_access(target, size, 0, WRITE, target_path);
    return memmove(target, source, size);
}

void *hotloop_memset(int path, void *target, int byte, unsigned long size) {
    hotloop_access(target, size, 0, WRITE, path);
    return memset(target, byte, size);
}

int hotloop_memcmp(int first_path, int second_path, const void *first, const void *second, unsigned long size) {
    hotloop_access(first, size, 0, READ, first_path);
    hotloop_access(second, size, 0, READ, second_path);
    return memcmp(first, second, size);
}
