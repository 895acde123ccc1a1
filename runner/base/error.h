// A failure travels up as `false` (or NULL) with its cause in an Error that the caller owns.
#pragma once

#include <stdbool.h>

#include "base/alloc.h"

// Who can mend it; this decides the exit status.
typedef enum {
    FAULT_SYSTEM,      // the machine, the installation or the lesson
    FAULT_USAGE,       // the command line, or a file that it names
    FAULT_INTERRUPTED, // a signal asked us to stop
} Fault;

// Starts as {0}; release it with error_clear.
typedef struct {
    Fault fault;
    char *message;
} Error;

// Each replaces any earlier cause and returns false, so that `return error_set(...)` reads well.
bool error_set(Error *error, const char *format, ...) PRINTF_LIKE(2);
bool error_usage(Error *error, const char *format, ...) PRINTF_LIKE(2);
bool error_errno(Error *error, const char *format, ...) PRINTF_LIKE(2); // appends strerror(errno)
bool error_interrupted(Error *error);

void error_clear(Error *error);
