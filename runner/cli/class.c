#include "cli/commands.h"

Exit command_submit(Context *context) {
    error_set(&context->error, "this command is not written yet");
    return EXIT_FAULT;
}

Exit command_class_join(Context *context) {
    error_set(&context->error, "this command is not written yet");
    return EXIT_FAULT;
}

Exit command_class_leave(Context *context) {
    error_set(&context->error, "this command is not written yet");
    return EXIT_FAULT;
}

Exit command_class_new(Context *context) {
    error_set(&context->error, "this command is not written yet");
    return EXIT_FAULT;
}

Exit command_class_status(Context *context) {
    error_set(&context->error, "this command is not written yet");
    return EXIT_FAULT;
}

Exit command_class_grade(Context *context) {
    error_set(&context->error, "this command is not written yet");
    return EXIT_FAULT;
}
