#include "course/stray.h"

#include <fts.h>
#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"

enum { MOST_DEPTH = 4 };

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

char *stray_find(const char *tree, const char *name) {
    FTS *walk = fts_open((char *[]){(char *)tree, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk) return NULL;
    char *found = NULL;
    for (FTSENT *entry; !found && (entry = fts_read(walk));) {
        bool is_hidden = entry->fts_level > 0 && *entry->fts_name == '.';
        bool is_list = entry->fts_level == 1 && strcmp(name, "course.lua") == 0;
        if (entry->fts_info == FTS_D && (is_hidden || entry->fts_level == MOST_DEPTH))
            fts_set(walk, entry, FTS_SKIP);
        if (entry->fts_info == FTS_F && !is_list && strcmp(entry->fts_name, name) == 0)
            found = alloc_string(entry->fts_path);
    }
    fts_close(walk);
    return found;
}
