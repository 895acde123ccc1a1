// Workers on another machine. The relay, at the far end of a job, holds each of them just as the runner holds
// a local one, so every limit is kept over there and no wait for the launcher counts against any.
//
// | Direction | Message                                                 | Payload                        |
// |-----------|---------------------------------------------------------|--------------------------------|
// | out       | first memory_limit; then seconds, message               | the request's                  |
// | back      | ending, status, message, printed, output, errors; or    | new output, new errors, and    |
// |           | failure                                                 | the reply's                    |
#pragma once

#include "worker/worker.h"

// The near side, for worker.c. False if the job failed or we were cancelled.
bool relay_ask(Worker *worker, Request request, Reply *reply, Error *error);
void relay_finish(Worker *worker);
