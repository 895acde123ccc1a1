// Two text files compared by `diff`.
#pragma once

#include "base/error.h"

// A unified diff whose one hunk is the whole file; empty if they are the same. Line ends and a byte-order
// mark are no difference. The caller frees it.
char *diff_files(const char *from, const char *to, Error *error);
