// Finds a course's file that is not where its list says.
#pragma once

// The first file of that name in `tree` or its folders, other than the course's list; or NULL. The caller
// frees it.
char *stray_find(const char *tree, const char *name);
