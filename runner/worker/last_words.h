// Inside a worker: whichever way the learner's code ends the process, the runner hears where it was.
#pragma once

#include "worker/cudart.h"

void last_words_install(const Cudart *runtime);
void last_words_watch(const char *object_path); // stacks are reported as offsets into this object

void last_words_add(json_t *fields);

json_t *last_words_describe_stack(void *const *frames, int count);
_Noreturn void last_words_give_up(void);
