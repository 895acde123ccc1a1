// POSIX extended regular expressions. Returned strings are the caller's to free.
#pragma once

#include <string.h>

#include "base/text.h"

// On a match, `groups` (if not NULL) receives the whole match and then each group, "" if it took no part.
bool pattern_match(const char *text, const char *pattern, Strings *groups);
const char *pattern_find_group(const char *text, const char *pattern); // where group 1 starts, or NULL
char *pattern_expand(const char *format, const Strings *groups);       // \1 to \9 become the groups
char *pattern_replace(const char *text, const char *pattern, const char *format); // every match
char *pattern_quote(const char *literal);
