#include "cli/commands.h"

Exit command_cache_build(Context *context) {
    error_set(&context->error, "this command is not written yet");
    return EXIT_FAULT;
}
