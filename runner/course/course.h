// A course: its exercises in order. Opening one reads only the list; an exercise is loaded on demand.
#pragma once

#include "course/exercise.h"

typedef struct Course {
    Script *script;
    json_t *description;
    const char *title;
    Exercise *exercises;
    size_t count;
    struct Course *built_in; // what an outside course borrows from; NULL for the built-in one
} Course;

// NULL opens the built-in course.
Course *course_open(const char *folder, Error *error);
void course_free(Course *course);

// A usage error suggests the nearest id. With a NULL error it only looks.
Exercise *course_find(Course *course, const char *id, Error *error);
// Also looks in the built-in course, since a borrowed lesson may name one that was not borrowed.
Exercise *course_find_related(Course *course, const char *id, Error *error);

// Narrows the course to one of its tracks, such as "short".
bool course_follow_track(Course *course, const char *track, Error *error);
