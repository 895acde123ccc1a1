#include "course/answer.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

static char *apply_edit(const char *source, const json_t *edit, const char **problem) {
    const char *old = json_string_value(json_array_get(edit, 0));
    const char *replacement = json_string_value(json_array_get(edit, 1));
    const char *at = old && *old && replacement ? strstr(source, old) : NULL;
    if (at && !strstr(at + 1, old))
        return alloc_format("%.*s%s%s", (int)(at - source), source, replacement, at + strlen(old));
    *problem = !old || !replacement ? "must be a pair of strings"
               : at                 ? "matches in more than one place"
                                    : "matches nothing";
    return NULL;
}

char *answer_source(Course *course, const Exercise *exercise, const Answer *answer, Error *error) {
    const Exercise *origin = answer->from ? course_find_related(course, answer->from, error) : exercise;
    if (!origin) return NULL;
    AUTO_FREE char *folder = path_folder(origin->solution_path);
    AUTO_FREE char *path = path_join(folder, answer->file ? answer->file : path_name(origin->solution_path));
    char *source = file_read_text(path, error);
    for (size_t i = 0; source && i < json_array_size(answer->edits); i++) {
        const char *problem = NULL;
        char *edited = apply_edit(source, json_array_get(answer->edits, i), &problem);
        if (!edited)
            error_set(error, "%s: edit %zu of '%s' %s in %s", exercise->definition_path, i + 1, answer->name,
                      problem, path_name(path));
        free(source);
        source = edited;
    }
    return source;
}
