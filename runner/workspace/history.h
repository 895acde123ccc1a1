// .cudalab/history/KEY.jsonl: the learner's attempts at one exercise, a JSON object on each line, oldest
// first. docs/workspace.md gives the format.
#pragma once

#include "workspace/workspace.h"

// A file that would outgrow this loses its older half, except the latest attempt that has `races`.
enum { HISTORY_MOST_BYTES = 1 << 20 };

// Stamps the attempt with the format's version and the time, and appends it.
bool history_add(const Workspace *workspace, const char *key, json_t *attempt, Error *error);

// A new array, empty if there is no history. Torn or damaged lines are passed over. NULL if the file cannot
// be read or a later version wrote to it; history_add then fails too, and leaves it alone.
json_t *history_read(const Workspace *workspace, const char *key, Error *error);

const json_t *history_last_timed(const json_t *attempts); // NULL if none has `races`
