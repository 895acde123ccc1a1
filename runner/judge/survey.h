// Two runs of an answer in the simulator: one finds the launch and the warps most worth looking at, and the
// other records them. False and NULL mean that the machine failed.
#pragma once

#include "judge/probe.h"

// What must be looked at. A negative number leaves the choice open.
typedef struct {
    int launch, block, warp, line;
} SurveyWish;

typedef struct {
    const Case *tried;
    json_t *launches; // those of docs/observations.md, each with a `survey`; may be NULL
} Survey;

// Takes the case that the rules see or, if that launches nothing, the largest smaller one that does. The
// caller releases `launches`.
bool survey_run(Survey *survey, Probe *probe, SurveyWish wish, Error *error);
// From 1. There must be at least one launch, and the one wished for must exist.
size_t survey_choose_launch(const Survey *survey, SurveyWish wish);
// A new reference to that launch with its `recording`; {} if the second run did not get so far. What a
// library kernel does outside the learner's lines is counted as line 0.
json_t *survey_record(const Survey *survey, Probe *probe, size_t launch, Error *error);

const json_t *survey_find_line(const json_t *holder, int line); // in its `lines`; NULL if it is not there
json_int_t survey_block_count(const json_t *launch);
int survey_thread_count(const json_t *launch); // in a block
int survey_warp_count(const json_t *launch);   // likewise
