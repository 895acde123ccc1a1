// Allocation of the runner's own small objects. These abort when memory runs out, so anything whose
// size a user controls is checked against a limit first.
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Frees the pointer when it goes out of scope.
#define AUTO_FREE __attribute__((cleanup(alloc_release)))

// Appends a zeroed element to a heap array that starts as (NULL, 0), and yields its address.
#define ARRAY_PUSH(items, count)                                                                             \
    ((items) = alloc_grow((items), (count), sizeof *(items)), &(items)[(count)++])

void *alloc_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
void alloc_release(void *pointer_variable);

// Each returns a new string that the caller frees. alloc_string(NULL) is NULL.
char *alloc_string(const char *string);
char *alloc_substring(const char *start, size_t length) __attribute__((returns_nonnull));
char *alloc_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *alloc_vformat(const char *format, va_list arguments) __attribute__((returns_nonnull));
