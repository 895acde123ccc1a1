// Events carry a stream's clock to another stream or to the host.
#pragma once

#include "sim/runtime/work.h"

// Checks the event and makes the work that records it or waits for it.
CudaError event_prepare(Runtime *runtime, WorkKind kind, Handle event, Work *work);
void event_run_record(Runtime *runtime, Handle event, Turn turn);
void event_run_wait(Runtime *runtime, Handle event, Turn turn);
