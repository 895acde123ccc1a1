// Runs a small kernel in PTX on the simulated card. It stands apart from its tests, because the simulator's
// headers and the runner's cannot be included together.
#pragma once

#include <jansson.h>
#include <stdint.h>

// Each line of the body counts as that line of the learner's file. %t is the thread and %i its index in the
// grid; %data and %tile are the addresses of 4096 words of global and of shared memory.
// Takes the reference to `wish`, and returns a new one to the launch's report.
json_t *watched_kernel_launch(const char *body, uint32_t blocks, uint32_t threads, json_t *wish);
