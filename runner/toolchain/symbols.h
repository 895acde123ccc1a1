// From the host's machine code back to the learner's source.
#pragma once

#include <jansson.h>

// The innermost line of `source_name` on a stack of offsets into `object`; 0 if there is none.
int symbols_line(const char *object, const char *source_name, const json_t *stack);
char *symbols_demangle(const char *symbol); // the caller frees it
