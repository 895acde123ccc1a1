// Finds operations that use the same bytes with nothing to order them.
#pragma once

#include "sim/runtime/runtime.h"

// Places an operation after all that `clock` covers and all that the host has waited for, and advances
// the clock past it. The result lasts until the host has waited for everything.
Operation *order_begin(Runtime *runtime, Clock *clock, Operation operation);
// Checks one operation's use of one allocation against earlier operations, and remembers it.
void order_use(Runtime *runtime, const Operation *operation, const Clock *clock, const Footprint *footprint);
// Call it before an allocation is released.
void order_forget(Runtime *runtime, Allocation *allocation);

// The host waits for all that `clock` covers. Returns the error of a kernel that has failed.
CudaError order_wait(Runtime *runtime, const Clock *clock);

// Records that the host, at `stack`, reads or writes bytes that an unfinished operation uses.
void order_report_host(Runtime *runtime, const Allocation *allocation, Access access,
                       const Conflict *conflict, const HostStack *stack);
