// Prints the nvcc that cudalab would use, and fails if there is none or it is older than the course needs.
#include <stdio.h>
#include <stdlib.h>

#include "toolchain/toolkit.h"

int main(void) {
    Toolkit toolkit;
    Error error = {0};
    bool found = toolkit_find(&toolkit, &error), suits = found && toolkit.version >= TOOLKIT_LEAST_VERSION;
    if (found) puts(toolkit.nvcc);
    if (found && !suits)
        fprintf(stderr, "%s is CUDA %s, too old for some of the course.\n", toolkit.nvcc, toolkit.release);
    if (!found && toolkit.nvcc) fprintf(stderr, "%s\n", error.message);
    toolkit_free(&toolkit);
    error_clear(&error);
    return suits ? EXIT_SUCCESS : EXIT_FAILURE;
}
