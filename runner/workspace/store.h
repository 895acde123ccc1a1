// .cudalab/progress.json. docs/workspace.md gives the format; fields that this version does not know
// are kept as they are.
#pragma once

#include "workspace/workspace.h"

// A damaged file is set aside, with a notice. One from a later version is refused, and left alone.
bool store_read(Workspace *workspace, Error *error);

// Under the lock: reads again, lets `change` edit workspace->progress, and replaces the file.
typedef bool (*StoreChange)(Workspace *workspace, const void *argument, Error *error);
bool store_change(Workspace *workspace, StoreChange change, const void *argument, Error *error);

json_t *store_entry(const Workspace *workspace, const char *key); // NULL if there is none
json_t *store_edit_entry(Workspace *workspace, const char *key);  // creates it

char *store_unused_name(const char *stem, const char *extension); // stem-DATE-TIME[-N]extension
