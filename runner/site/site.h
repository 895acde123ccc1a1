// The site file: a machine's defaults and limits, kept by whoever installed cudalab for a class.
#pragma once

#include "base/error.h"
#include "base/text.h"

// A string is NULL and a number 0 unless the file sets it. Paths are absolute.
typedef struct {
    char *path;    // of the file; NULL if there is none
    char *problem; // why it was refused, in which case nothing is set
    char *course, *class_folder, *backend, *nvcc;
    double timeout, max_timeout;
    long worker_memory_mb;
    long compiles; // at once, on the whole machine
    char *queue_folder;
    long gpu_checks;     // that share a card at once
    double turn_seconds; // the longest hold on a card
    char *shared_cache;
    Strings instructors; // accounts that may own the shared cache
    Strings launcher;    // put before a worker's command line
    bool launch_simulator;
} Site;

// This machine's, read at the first call and the same from then on. Never NULL.
const Site *site_get(void);
bool site_check(Error *error); // false if the file was refused
// False if it names a course that is missing, or that another learner could change.
bool site_check_course(Error *error);
// From now on, as if it named no shared cache and no launcher, which a sandbox cannot reach. Call it with
// no other threads running.
void site_keep_local(void);

// `path` is for messages and for relative paths. Free the site even after a failure.
bool site_parse(Site *site, const char *path, const char *text, Error *error);
void site_free(Site *site);
// Where a site file is looked for, first to last.
Strings site_places(void);
