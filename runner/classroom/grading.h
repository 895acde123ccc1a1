// Grades each learner on each of some exercises. A verdict is saved as soon as it is final, under a hash of
// all that decided it, so equal answers are checked once and an interrupted run resumes.
#pragma once

#include "classroom/examine.h"
#include "classroom/roster.h"

#define GRADE_MISSING "missing"

typedef struct {
    const Roster *roster;
    Exercise **exercises;
    size_t exercise_count;
    Submission settings; // the lab, back end and time limit
    bool fixed_seed;     // and the seed; otherwise each check draws its own
    const char *hidden;  // the folder of ID.lua files; may be NULL
    const char *output;  // an existing folder
    bool afresh;
    size_t width;        // checks at once
    const char *scratch; // an empty folder, with no link in its path
    Sandbox *sandbox;    // NULL: none
    void (*progress)(size_t done, size_t total);
} GradingPlan;

typedef struct {
    const Learner *learner;
    const Exercise *exercise;
    const Work *work; // NULL if nothing was ever handed in
    json_t *verdict;  // owned
} Grade;

// Starts as {0}.
typedef struct {
    Grade *items; // learner by learner, each with every exercise
    size_t count;
    size_t resumed; // rows whose verdict was saved by an earlier run
} Grades;

// Call it with no other threads running. Free the grades even after a failure.
bool grading_run(const GradingPlan *plan, Grades *grades, Error *error);
void grades_free(Grades *grades);

bool grade_is_marked(const Grade *grade); // false where the machine could not tell
int grade_score(const Grade *grade);      // 1 or 0
