// Handing in one answer. Nothing is ever replaced: each time adds a version.
#pragma once

#include "classroom/classroom.h"
#include "course/exercise.h"
#include "workspace/workspace.h"

// Owns its strings.
typedef struct {
    char *code;      // changes with a single byte of the answer
    time_t received; // by the clock of the class's file system
} Receipt;

// `name` may be NULL. The receipt is also added to the workspace's list, or else a notice says why not.
bool hand_in(Workspace *workspace, const Classroom *classroom, const char *name, const Exercise *exercise,
             const char *source, Receipt *receipt, Error *error);
// Puts a learner who has not joined on the class's list, and says nothing else of them.
bool hand_in_enrol(const Classroom *classroom, const char *name, Error *error);

char *hand_in_receipts_path(const Workspace *workspace);
char *hand_in_code(const char *file, const char *source);
char *hand_in_time(time_t time); // "2030-01-31 17:00:00 +0100", in the local zone
