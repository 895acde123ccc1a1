// The source text of a lesson's wrong answers, honest answers and baselines.
#pragma once

#include "course/course.h"

// An answer with no fields set is the solution. The caller frees the result.
char *answer_source(Course *course, const Exercise *exercise, const Answer *answer, Error *error);
// "file:line" of the answer in its lesson. The caller frees it.
char *answer_place(const Exercise *exercise, const Answer *answer);
