#include "sim/ptx/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

enum { FIRST_BLOCK = 2048, LARGEST_BLOCK = 1 << 20, WIDE_ALIGNMENT = 32 };

struct PtxArena {
    char **blocks;
    size_t block_count, block_size;
    char *next;
    size_t left;
};

PtxArena *arena_new(void) {
    PtxArena *arena = alloc_zeroed(1, sizeof *arena);
    arena->block_size = FIRST_BLOCK;
    return arena;
}

void arena_free(PtxArena *arena) {
    if (!arena) return;
    for (size_t i = 0; i < arena->block_count; i++) free(arena->blocks[i]);
    free(arena->blocks);
    free(arena);
}

static void add_block(PtxArena *arena, size_t least) {
    arena->left = least > arena->block_size ? least : arena->block_size;
    arena->next = alloc_zeroed(arena->left, 1);
    *ARRAY_PUSH(arena->blocks, arena->block_count) = arena->next;
    if (arena->block_size < LARGEST_BLOCK) arena->block_size *= 2;
}

void *arena_take(PtxArena *arena, size_t size) {
    size_t alignment = size % WIDE_ALIGNMENT == 0 ? WIDE_ALIGNMENT : sizeof(uint64_t);
    if (arena->left < size + alignment) add_block(arena, size + alignment);
    size_t padding = -(uintptr_t)arena->next & (alignment - 1);
    char *result = arena->next + padding;
    arena->next = result + size;
    arena->left -= padding + size;
    return result;
}

void *arena_copy(PtxArena *arena, const void *bytes, size_t size) {
    void *copy = arena_take(arena, size);
    if (size) memcpy(copy, bytes, size);
    return copy;
}

char *arena_string(PtxArena *arena, const char *start, size_t length) {
    return memcpy(arena_take(arena, length + 1), start, length);
}
