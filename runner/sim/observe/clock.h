// Vector clocks that share their unchanged parts. A clock says, for each thread, before what time its
// accesses are known to have happened. It is an immutable tree with a leaf for each warp, so passing one
// along a chain of n blocks costs n log n and not n squared. NULL is the clock that knows nothing.
#pragma once

#include <stdint.h>

// A thread's number holds its block's number above its rank in that block.
enum { LANE_BITS = 5, RANK_BITS = 10 };

typedef struct Clock Clock;

// The clocks of one launch all have the same height.
unsigned clock_height(uint32_t block_count);
// Knows the thread's whole block up to block_time, and each lane of its warp up to lane_times.
Clock *clock_of_warp(unsigned height, uint32_t thread, uint32_t block_time, const uint32_t lane_times[32]);

uint32_t clock_time(const Clock *clock, uint32_t thread);
// `*into` owns a reference before and after; `from` is borrowed.
void clock_merge(Clock **into, Clock *from);
void clock_clear(Clock **clock);
