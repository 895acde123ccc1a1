#include "course/answer.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

static bool is_among(const Answers *answers, const Answer *answer, int *number) {
    for (size_t i = 0; i < answers->count; i++) {
        *number = (int)i + 1;
        if (&answers->items[i] == answer) return true;
    }
    return false;
}

// The keys that lead to the answer in its lesson. The solution is held to the reference.
static json_t *keys_of(const Exercise *exercise, const Answer *answer) {
    int number;
    if (is_among(&exercise->wrong, answer, &number)) return json_pack("[si]", "wrong", number);
    if (is_among(&exercise->honest, answer, &number)) return json_pack("[si]", "honest", number);
    if (is_among(&exercise->baselines, answer, &number))
        return json_pack("[ssi]", "benchmark", "baselines", number);
    return json_pack("[s]", "reference");
}

char *answer_place(const Exercise *exercise, const Answer *answer) {
    return course_place(exercise, keys_of(exercise, answer));
}

static char *apply_edit(const Exercise *exercise, const Answer *answer, size_t index, const char *source,
                        const char *path, Error *error) {
    const json_t *edit = json_array_get(answer->edits, index);
    const char *old = json_string_value(json_array_get(edit, 0));
    const char *at = *old ? strstr(source, old) : NULL;
    if (at && !strstr(at + 1, old))
        return alloc_format("%.*s%s%s", (int)(at - source), source,
                            json_string_value(json_array_get(edit, 1)), at + strlen(old));
    json_t *keys = keys_of(exercise, answer);
    json_array_append_new(keys, json_string("edits"));
    json_array_append_new(keys, json_integer((json_int_t)index + 1));
    AUTO_FREE char *place = course_place(exercise, keys);
    error_set(error, "%s: edit %zu of '%s' %s in %s. %s", place, index + 1, answer->name,
              at ? "matches in more than one place" : "matches nothing", path_name(path),
              at ? "Quote more of the text around it."
                 : "Copy the text exactly, with its spaces, as any earlier edits leave it.");
    return NULL;
}

static char *origin_path(Course *course, const Exercise *exercise, const Answer *answer, Error *error) {
    const Exercise *related = answer->from ? course_find_related(course, answer->from) : NULL;
    const char *solution = related ? related->solution_path : exercise->solution_path;
    AUTO_FREE char *folder = path_folder(solution);
    AUTO_FREE char *path = answer->file ? path_join(folder, answer->file) : alloc_string(solution);
    bool unknown = answer->from && !related;
    if (!unknown && (!answer->file || file_exists(path))) return alloc_string(path);
    AUTO_FREE char *place = answer_place(exercise, answer);
    if (unknown)
        error_set(error, "%s: there is no exercise '%s' to start from. `cudalab list` shows the ids.", place,
                  answer->from);
    else
        error_set(error, "%s: '%s' needs the file %s. Write it, or correct its name.", place, answer->name,
                  path);
    return NULL;
}

char *answer_source(Course *course, const Exercise *exercise, const Answer *answer, Error *error) {
    AUTO_FREE char *path = origin_path(course, exercise, answer, error);
    char *source = path ? file_read_text(path, error) : NULL;
    for (size_t i = 0; source && i < json_array_size(answer->edits); i++) {
        char *edited = apply_edit(exercise, answer, i, source, path, error);
        free(source);
        source = edited;
    }
    return source;
}
