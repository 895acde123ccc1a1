// One check of a learner's file, from reading it to recording the outcome, for `check` and the workbook.
#pragma once

#include "cli/context.h"

typedef enum { TIME_NEVER, TIME_FIRST_PASS, TIME_IF_POSSIBLE, TIME_ALWAYS } Timed;

typedef struct Check {
    Context *context;
    Exercise *exercise;
    Timed timed;
    bool records;   // in the workspace: false for --file
    bool is_review; // of whatever is there, which is a new attempt only if the file is new
    Listener listener;
    // Either may be NULL. A timed run with a wrong output brings a second verdict.
    void (*verdict)(const Report *report);
    void (*timings)(const Report *report, size_t first_new_note);

    Submission submission;
    Report report; // the caller frees it
    bool first_pass;
} Check;

bool checking_run(Check *check, const char *path);
// Sets the context's error if this exercise cannot be timed here.
bool checking_can_time(Context *context, const Exercise *exercise);
