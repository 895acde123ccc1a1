// Many small allocations that are freed together.
#pragma once

#include <stddef.h>

typedef struct PtxArena PtxArena;

PtxArena *arena_new(void);
void arena_free(PtxArena *arena);

// Zeroed, and aligned to 8 bytes, or to 32 if `size` is a multiple of 32.
void *arena_take(PtxArena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(PtxArena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));
char *arena_string(PtxArena *arena, const char *start, size_t length) __attribute__((returns_nonnull));
