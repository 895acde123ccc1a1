// Inside a worker: when each CUDA call, kernel and copy began and ended, from CUPTI's activity records.
// Unlike the card's counters, these need no special rights.
#pragma once

#include <jansson.h>

void activity_begin(const char *cupti_path);
void activity_mark(void); // the first mark starts the clock; calls after the second are the runner's own

// NULL if nothing was begun. Otherwise {problem}, or {returned, truncated, spans}, in milliseconds. A span
// has kind, start and end; a call or a kernel has a name; the GPU's have a stream, 0 for the default.
json_t *activity_end(void);
