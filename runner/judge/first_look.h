// An early word on a Thrust exercise, from Thrust's CPU back end, while nvcc is still at work. It speaks
// only of small cases that are far off, and never passes anything.
#pragma once

#include "course/cases.h"
#include "judge/submission.h"

bool first_look_suits(const Exercise *exercise, const char *source);
// True if it saw a wrong result. Free the report either way.
bool first_look(const Submission *submission, const Exercise *exercise, const Cases *cases, Report *report);

// For checking a lesson: takes every first look that suits, however long that is, on cases of its own. True
// if one objects, and then `look` says how. Free it either way.
bool first_look_objects(const Submission *submission, const Exercise *exercise, Report *look);

// The small cases on the CPU, with whatever comes of them.
bool first_look_run(const Submission *submission, const Exercise *exercise, const Cases *cases,
                    BuildKind kind, Report *report, Error *error);
