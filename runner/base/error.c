#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool replace(Error *error, Fault fault, char *message) {
    free(error->message);
    *error = (Error){fault, message};
    return false;
}

bool error_set(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = alloc_vformat(format, arguments);
    va_end(arguments);
    return replace(error, FAULT_SYSTEM, message);
}

bool error_usage(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = alloc_vformat(format, arguments);
    va_end(arguments);
    return replace(error, FAULT_USAGE, message);
}

bool error_errno(Error *error, const char *format, ...) {
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *action = alloc_vformat(format, arguments);
    va_end(arguments);
    return error_set(error, "%s: %s", action, cause);
}

bool error_interrupted(Error *error) {
    return replace(error, FAULT_INTERRUPTED, alloc_string("interrupted"));
}

void error_clear(Error *error) {
    replace(error, FAULT_SYSTEM, NULL);
}
