// Work done in a forked copy of this process, which reports in JSON messages while the parent goes on.
// Nothing here waits for it. The parent must have no other threads, and no other children that it waits for.
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

// Starts as {0}, and is so again once it has ended.
typedef struct {
    pid_t pid;
    int pipe;
    Text received;
} Child;

typedef enum { CHILD_RUNNING, CHILD_FINISHED, CHILD_DIED } ChildState;

// The child is cut off from the terminal and its signals. Cancelling it cancels its task_poll.
bool child_start(Child *child, void (*work)(void *), void *argument, Error *error);
void child_send(json_t *message); // in the child; takes the reference

// For when `pipe` is readable. Appends each whole message to the array.
ChildState child_receive(Child *child, json_t *messages);
void child_cancel(Child *child);

// Buries the children that have ended, giving the rest that long to do so.
void child_reap(double seconds);
