// Fills the cache ahead of need, so that a later check and its timing wait only for the learner's own file.
#pragma once

#include "course/course.h"
#include "judge/submission.h"

// Builds what is missing, most urgent first: the first look's precompiled header, then, if a card can run the
// exercise, the timing harness, the solution and the baselines. The exercise must be loaded. Of the
// submission, only the lab, the backend and the listener's `stage` are used.
bool prebuild_exercise(const Submission *submission, Course *course, const Exercise *exercise, Error *error);
