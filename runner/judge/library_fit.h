// Tells a library that does not suit the toolkit from an answer that does not compile.
#pragma once

#include "judge/submission.h"

// If the compile failed, and one of the exercise's libraries gives its first error all by itself, `misfit`
// says so and what to install. Otherwise it is NULL.
bool library_fit_check(const Submission *submission, const Exercise *exercise, const Compile *compile,
                       char **misfit, Error *error);
