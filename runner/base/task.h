// Waiting that can be cancelled, and work on other threads. Every long wait in the runner goes through
// task_poll, so one signal unwinds them all and each owner cleans up its own children and files.
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

double clock_seconds(void);  // monotonic
int task_usable_cores(void); // those that this process may run on

// From here on, SIGINT, SIGTERM, SIGHUP and SIGQUIT cancel every wait instead of ending the process.
// A forked child calls it again, to be cancelled apart from its parent.
void task_catch_signals(void);
int task_caught_signal(void); // 0 if none

typedef enum { POLL_READY, POLL_DEADLINE, POLL_CANCELLED } PollResult;

// poll() until a deadline on clock_seconds, which may be INFINITY.
PollResult task_poll(struct pollfd *watched, size_t count, double deadline);

typedef struct Task Task;

Task *task_start(void (*work)(void *), void *argument);
void task_cancel(Task *task);
// Waits for it to finish, without joining it. False at the deadline, or if this thread's waits are cancelled.
bool task_await(const Task *task, double deadline);
void task_join(Task *task); // and frees it; NULL is allowed

// This thread's waits are also cancelled once `rival` has finished. NULL ends that.
void task_race(Task *rival);
