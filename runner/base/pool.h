// Runs numbered jobs in forked copies of this process, a few at a time. Call it with no other threads
// running.
#pragma once

#include "base/error.h"
#include "base/text.h"

enum { POOL_JOB_DIED = -1 };

typedef struct {
    size_t job_count, width;
    void *context;
    int (*work)(void *context, size_t job, Text *output); // in the child; returns 0 to 100
    void (*collect)(void *context, size_t job, int result, const char *output); // here, in the jobs' order
} Pool;

bool pool_run(const Pool *pool, Error *error);
