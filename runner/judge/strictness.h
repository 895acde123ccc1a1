// Whether a lesson's cases can tell a right answer from a lazy one.
#pragma once

#include "course/cases.h"

// False if zeros or a copy of an input would pass, or if nothing could. The error names a line and a remedy.
bool strictness_check(const Exercise *exercise, const Cases *cases, Error *error);
