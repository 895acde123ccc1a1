#include "base/pattern.h"

#include <regex.h>

enum { MOST_GROUPS = 10 };

static bool search(const char *text, const char *pattern, regmatch_t spans[MOST_GROUPS]) {
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0) return false;
    bool found = regexec(&compiled, text, MOST_GROUPS, spans, 0) == 0;
    regfree(&compiled);
    return found;
}

static void collect(const char *text, const regmatch_t spans[MOST_GROUPS], Strings *groups) {
    for (int i = 0; i < MOST_GROUPS; i++)
        strings_adopt(groups, spans[i].rm_so < 0
                                  ? alloc_string("")
                                  : alloc_substring(text + spans[i].rm_so, spans[i].rm_eo - spans[i].rm_so));
}

bool pattern_match(const char *text, const char *pattern, Strings *groups) {
    regmatch_t spans[MOST_GROUPS];
    if (!search(text, pattern, spans)) return false;
    if (groups) collect(text, spans, groups);
    return true;
}

const char *pattern_find_group(const char *text, const char *pattern) {
    regmatch_t spans[MOST_GROUPS];
    return search(text, pattern, spans) && spans[1].rm_so >= 0 ? text + spans[1].rm_so : NULL;
}

char *pattern_expand(const char *format, const Strings *groups) {
    Text result = {0};
    for (const char *at = format; *at; at++) {
        if (at[0] == '\\' && at[1] >= '1' && at[1] <= '9')
            text_add(&result, groups->items[*++at - '0']);
        else
            text_append(&result, at, 1);
    }
    return text_take(&result);
}

char *pattern_replace(const char *text, const char *pattern, const char *format) {
    Text result = {0};
    regmatch_t spans[MOST_GROUPS];
    for (; search(text, pattern, spans) && spans[0].rm_eo > 0; text += spans[0].rm_eo) {
        AUTO_STRINGS Strings groups = {0};
        collect(text, spans, &groups);
        AUTO_FREE char *replacement = pattern_expand(format, &groups);
        text_append(&result, text, spans[0].rm_so);
        text_add(&result, replacement);
    }
    text_add(&result, text);
    return text_take(&result);
}

char *pattern_quote(const char *literal) {
    return pattern_replace(literal, "([][.*+?^$(){}|\\])", "\\\\1");
}
