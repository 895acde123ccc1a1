// A short time is mostly the CPU's work of launching and waiting, which busy cores slow down. So while one
// is being measured, the compilers, simulators and CPU baselines that cudalab runs for any account stand
// still.
#pragma once

#include "worker/ticket.h"

#define HUSH_SECONDS 0.5 // at most

// Without a folder to say so in, there is simply no hush.
TicketFile hush_begin(void);
void hush_end(TicketFile *hush);

// Call it every few hundredths of a second, as a Command's `watch` is. The context is a double that starts as
// 0.
void hush_obey(void *exempt_until, pid_t pid);
