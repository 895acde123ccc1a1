#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *block) {
    if (!block) abort();
    return block;
}

void *alloc_zeroed(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size));
}

void *alloc_resize(void *block, size_t count, size_t size) {
    return checked(reallocarray(block, count ? count : 1, size));
}

// The capacity is implied: the least power of two that holds count.
void *alloc_grow(void *items, size_t count, size_t size) {
    if ((count & (count - 1)) == 0) items = alloc_resize(items, count ? 2 * count : 1, size);
    memset((char *)items + count * size, 0, size);
    return items;
}

void alloc_release(void *pointer_variable) {
    free(*(void **)pointer_variable);
}

char *alloc_string(const char *string) {
    return string ? checked(strdup(string)) : NULL;
}

char *alloc_substring(const char *start, size_t length) {
    return checked(strndup(start, length));
}

char *alloc_vformat(const char *format, va_list arguments) {
    char *result;
    if (vasprintf(&result, format, arguments) < 0) abort();
    return result;
}

char *alloc_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *result = alloc_vformat(format, arguments);
    va_end(arguments);
    return result;
}
