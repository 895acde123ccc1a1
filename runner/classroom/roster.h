// What a class's boxes hold, learner by learner. Anyone can put anything in a box, so all that is here has
// been checked, and whatever fails the checks counts for nobody.
#pragma once

#include "classroom/classroom.h"

// What a learner has handed in for one exercise.
typedef struct {
    char *exercise;      // its id
    char *source, *path; // of the latest version that was on time; NULL if none was
    char *receipt;       // the same
    time_t received;
    size_t versions, late; // how many were on time, and how many were not
} Work;

typedef struct {
    uid_t uid;
    char *login;
    char *name;       // their own word for who they are; NULL if they go by their login
    json_t *attempts; // their summaries, by exercise key: their own word too
    Work *works;
    size_t work_count;
} Learner;

// Starts as {0}, and owns all that it points to.
typedef struct {
    Learner *learners; // in alphabetical order
    size_t count;
    Strings ignored; // for each account with files that do not count: how many, and why the first does not
} Roster;

// For the instructor. `due` is 0 for no limit. Free the roster even after a failure.
bool roster_read(Roster *roster, const Classroom *classroom, time_t due, Error *error);
void roster_free(Roster *roster);

const Work *learner_work(const Learner *learner, const char *exercise); // NULL if there is none
char *learner_label(const Learner *learner); // the login, or "NAME (unauthenticated)"
