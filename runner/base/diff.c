#include "base/diff.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/process.h"

static const double DIFF_SECONDS = 5;

static bool copy_as_text(const char *from, const char *folder, const char *name, Error *error) {
    AUTO_FREE char *text = file_read_text(from, error), *path = path_join(folder, name);
    if (!text) return false;
    AUTO_FREE char *ended = alloc_format(*text && !string_ends_with(text, "\n") ? "%s\n" : "%s", text);
    return file_write(path, ended, strlen(ended), error);
}

char *diff_files(const char *from, const char *to, Error *error) {
    AUTO_FREE char *scratch = file_make_scratch_folder(error);
    if (!scratch) return NULL;
    AUTO_TEXT Text diff = {0};
    int status;
    Command command = {(char *[]){"diff", "-U", "1100000", "from", "to", NULL}, .folder = scratch};
    bool ok = copy_as_text(from, scratch, "from", error) && copy_as_text(to, scratch, "to", error) &&
              process_run(&command, DIFF_SECONDS, &diff, &status, error);
    file_remove_tree(scratch);
    return ok ? text_take(&diff) : NULL;
}
