// Vector clocks. A timeline is a chain of operations, each ordered after the one before. An operation
// continues any timeline whose end it follows, so there are about as many timelines as operations that
// may run at once, however many streams and graph nodes come and go.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Past this an operation joins a timeline that it need not follow. That can hide a clash, but not invent one.
enum { TIMELINE_LIMIT = 128 };

typedef struct {
    size_t timeline;
    uint64_t tick; // from 1
} Moment;

// How far along each timeline is known to be over. Starts as {0}.
typedef struct {
    uint64_t *ticks;
    size_t count;
} Clock;

#define AUTO_CLOCK __attribute__((cleanup(clock_free)))

static inline bool clock_covers(const Clock *clock, Moment moment) {
    return moment.timeline < clock->count && clock->ticks[moment.timeline] >= moment.tick;
}

bool clock_includes(const Clock *clock, const Clock *other);
void clock_join(Clock *clock, const Clock *other);
// Places a new operation after all that `clock` covers, and adds it to both clocks. `issued` covers
// every operation so far.
Moment clock_advance(Clock *clock, Clock *issued);
void clock_free(Clock *clock); // leaves it as {0}
