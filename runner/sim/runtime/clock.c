#include "sim/runtime/clock.h"

#include <stdlib.h>

#include "base/alloc.h"

static void widen(Clock *clock, size_t count) {
    while (clock->count < count) *ARRAY_PUSH(clock->ticks, clock->count) = 0;
}

bool clock_includes(const Clock *clock, const Clock *other) {
    for (size_t i = 0; i < other->count; i++)
        if (other->ticks[i] && !clock_covers(clock, (Moment){i, other->ticks[i]})) return false;
    return true;
}

void clock_join(Clock *clock, const Clock *other) {
    widen(clock, other->count);
    for (size_t i = 0; i < other->count; i++)
        if (clock->ticks[i] < other->ticks[i]) clock->ticks[i] = other->ticks[i];
}

static size_t shortest_timeline(const Clock *issued) {
    size_t shortest = 0;
    for (size_t i = 1; i < issued->count; i++)
        if (issued->ticks[i] < issued->ticks[shortest]) shortest = i;
    return shortest;
}

Moment clock_advance(Clock *clock, Clock *issued) {
    size_t timeline = 0;
    while (timeline < issued->count && !clock_covers(clock, (Moment){timeline, issued->ticks[timeline]}))
        timeline++;
    if (timeline == TIMELINE_LIMIT) timeline = shortest_timeline(issued);
    widen(issued, timeline + 1);
    widen(clock, timeline + 1);
    clock->ticks[timeline] = ++issued->ticks[timeline];
    return (Moment){timeline, clock->ticks[timeline]};
}

void clock_free(Clock *clock) {
    free(clock->ticks);
    *clock = (Clock){0};
}
