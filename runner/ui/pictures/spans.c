#include "ui/pictures/spans.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/fields.h"

static const char *const KIND_NAMES[SPAN_KINDS] = {"kernel", "upload", "download", "copy",
                                                   "set",    "call",   "wait"};

static Span span_from(const json_t *entry) {
    Span span = {.name = field_string(entry, "name"),
                 .start = field_number(entry, "start"),
                 .end = field_number(entry, "end"),
                 .bytes = field_number(entry, "bytes")};
    while (span.kind < SPAN_WAIT && !field_is(entry, "kind", KIND_NAMES[span.kind])) span.kind++;
    span.lane = span.kind >= SPAN_CALL ? LANE_CPU : field_integer(entry, "stream");
    return span;
}

static int by_start(const void *left, const void *right) {
    const Span *a = left, *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (a->end < b->end) - (a->end > b->end);
}

static void note_lane(Spans *spans, long long lane) {
    for (size_t i = 0; i < spans->lane_count; i++)
        if (spans->lanes[i] == lane) return;
    long long *slot = ARRAY_PUSH(spans->lanes, spans->lane_count);
    for (; slot > spans->lanes && slot[-1] > lane; slot--) *slot = slot[-1];
    *slot = lane;
}

static char letter_for(Spans *spans, const char *name) {
    for (int i = 0; i < LETTERED_KERNELS; i++) {
        if (!spans->kernels[i]) spans->kernels[i] = name;
        if (strcmp(spans->kernels[i], name) == 0) return (char)('A' + i);
    }
    return OTHER_KERNEL;
}

Spans spans_read(const json_t *evidence) {
    const json_t *entries = json_object_get(evidence, "spans");
    size_t count = json_array_size(entries);
    Spans spans = {alloc_zeroed(count, sizeof(Span)), .returned = field_number(evidence, "returned")};
    spans.end = spans.returned;
    for (size_t i = 0; i < count; i++) spans.items[i] = span_from(json_array_get(entries, i));
    qsort(spans.items, count, sizeof(Span), by_start);
    double cpu_free = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        Span span = spans.items[i];
        if (span.lane == LANE_CPU && span.end <= cpu_free) continue;
        if (span.lane == LANE_CPU)
            cpu_free = span.end;
        else
            note_lane(&spans, span.lane);
        if (span.kind == SPAN_KERNEL && span.name) span.letter = letter_for(&spans, span.name);
        spans.work_count += span.lane != LANE_CPU;
        spans.wait_count += span.kind == SPAN_WAIT;
        spans.end = fmax(spans.end, span.end);
        spans.items[spans.count++] = span;
    }
    return spans;
}

void spans_free(Spans *spans) {
    free(spans->items);
    free(spans->lanes);
    *spans = (Spans){0};
}

double spans_busy(const Spans *spans, double from, double to, int at_once) {
    double total = 0, counted_to = from, covered_to = from;
    for (const Span *span = spans->items; span < spans->items + spans->count && span->start < to; span++) {
        if (span->lane == LANE_CPU || span->end <= from) continue;
        double end = span->end < to ? span->end : to, until = at_once == 1 ? end : fmin(end, covered_to);
        total += fmax(0, until - fmax(span->start, counted_to));
        counted_to = fmax(counted_to, until);
        covered_to = fmax(covered_to, end);
    }
    return total;
}

json_t *spans_cpu_times(const Spans *spans) {
    json_t *times = json_object();
    double left = spans->returned;
    for (const Span *span = spans->items; span < spans->items + spans->count; span++) {
        if (span->lane != LANE_CPU || !span->name) continue;
        json_object_set_new(times, span->name,
                            json_real(field_number(times, span->name) + span->end - span->start));
        left -= span->end - span->start;
    }
    json_object_set_new(times, "", json_real(fmax(0, left)));
    return times;
}
