#include "cli/commands.h"

Exit command_explain(Context *context) {
    error_set(&context->error, "this command is not written yet");
    return EXIT_FAULT;
}
