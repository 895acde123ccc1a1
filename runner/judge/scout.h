// Two runs of an answer in the simulator: one finds the launch and the warps most worth looking at, and the
// other records them. False and NULL mean that the machine failed.
#pragma once

#include "judge/probe.h"

// What must be looked at. A negative number leaves the choice open.
typedef struct {
    int launch, block, warp, line;
} ScoutWish;

typedef struct {
    const Case *tried;
    json_t *launches; // those of docs/observations.md, each with a `survey`; may be NULL
    char *refusal;    // why a larger case launched nothing; usually NULL
} Scout;

// Takes the case that the rules see or, if that launches nothing, the largest smaller one that does.
// Free the scout even after a failure.
bool scout_run(Scout *scout, Probe *probe, ScoutWish wish, Error *error);
void scout_free(Scout *scout);
// From 1. There must be at least one launch, and the one wished for must exist.
size_t scout_choose_launch(const Scout *scout, ScoutWish wish);
// A new reference to that launch with its `recording`; {} if the second run did not get so far. What a
// library's kernel does outside the learner's lines is counted as line 0.
json_t *scout_record(const Scout *scout, Probe *probe, size_t launch, Error *error);

const json_t *scout_find_line(const json_t *holder, int line); // in its `lines`; NULL if it is not there
json_int_t scout_block_count(const json_t *launch);
int scout_thread_count(const json_t *launch); // in a block
int scout_warp_count(const json_t *launch);   // likewise
