// A timeline's evidence, sorted into lanes, and what it adds up to.
#pragma once

#include <jansson.h>
#include <stdbool.h>

typedef enum {
    SPAN_KERNEL,
    SPAN_UPLOAD,
    SPAN_DOWNLOAD,
    SPAN_COPY,
    SPAN_SET,
    SPAN_CALL,
    SPAN_WAIT,
    SPAN_KINDS
} SpanKind;
enum { LANE_CPU = -1, LANE_DEFAULT = 0 }; // other streams are above
// Kernels have letters from A, by name, in order of first starting. Those beyond share a mark.
enum { LETTERED_KERNELS = 6, OTHER_KERNEL = '*' };

typedef struct {
    SpanKind kind;
    const char *name; // may be NULL
    double start, end, bytes;
    long long lane;
    char letter; // 0 unless it is a kernel with a name
} Span;

// A view of the evidence, in order of starting. A call that is made inside another is left out.
typedef struct {
    Span *items;
    size_t count, work_count, wait_count; // work is what the GPU does
    long long *lanes;                     // those with work, ascending
    size_t lane_count;
    const char *kernels[LETTERED_KERNELS]; // the name for each letter, until NULL
    double returned, end;                  // when `solve` did, and all the work
} Spans;

Spans spans_read(const json_t *evidence);
void spans_free(Spans *spans);

// For how long between two times the GPU had at least that many pieces of work in hand, which is 1 or 2.
double spans_busy(const Spans *spans, double from, double to, int at_once);

// The CPU's time by the name of the call, and under "" what is left: a new object of numbers.
json_t *spans_cpu_times(const Spans *spans);
