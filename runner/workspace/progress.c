#include "workspace/progress.h"

#include "base/fields.h"
#include "base/utf8.h"
#include "workspace/store.h"

Standing progress_of(const Workspace *workspace, const char *key) {
    const json_t *entry = store_entry(workspace, key), *backends = json_object_get(entry, "verified_on");
    json_int_t hints = field_integer(entry, "hints");
    return (Standing){field_flag(entry, "done"), field_flag(entry, "skipped"), hints > 0 ? hints : 0,
                      json_is_array(backends) ? backends : NULL};
}

double progress_best_ms(const Workspace *workspace, const char *key, const char *benchmark) {
    return field_number(json_object_get(store_entry(workspace, key), "best_ms"), benchmark);
}

const char *progress_setting(const Workspace *workspace, const char *name) {
    return field_string(workspace->progress, name);
}

typedef struct {
    const char *key; // NULL: the fields are settings
    json_t *fields;
} Update;

static bool merge_fields(Workspace *workspace, const void *argument, Error *error) {
    (void)error;
    const Update *update = argument;
    json_object_update(update->key ? store_edit_entry(workspace, update->key) : workspace->progress,
                       update->fields);
    return true;
}

static bool save_fields(Workspace *workspace, StoreChange change, const char *key, json_t *fields,
                        Error *error) {
    bool ok = store_change(workspace, change, &(Update){key, fields}, error);
    json_decref(fields);
    return ok;
}

bool progress_set(Workspace *workspace, const char *name, const char *value, Error *error) {
    return field_is(workspace->progress, name, value) ||
           save_fields(workspace, merge_fields, NULL, json_pack("{so}", name, utf8_json(value)), error);
}

static bool add_pass(Workspace *workspace, const void *argument, Error *error) {
    const Update *update = argument;
    const json_t *earlier = progress_of(workspace, update->key).verified_on;
    json_t *backends = json_object_get(update->fields, "verified_on"), *backend;
    size_t i;
    json_array_foreach(earlier, i, backend) {
        bool listed = false;
        for (size_t j = 0; j < json_array_size(backends); j++)
            listed |= json_equal(json_array_get(backends, j), backend);
        if (!listed) json_array_append(backends, backend);
    }
    return merge_fields(workspace, update, error);
}

bool progress_pass(Workspace *workspace, const char *key, const Strings *backends, Error *error) {
    json_t *names = json_array();
    for (size_t i = 0; i < backends->count; i++)
        json_array_append_new(names, json_string(backends->items[i]));
    return save_fields(workspace, add_pass, key,
                       json_pack("{sbsbso}", "done", true, "skipped", false, "verified_on", names), error);
}

bool progress_withdraw_pass(Workspace *workspace, const char *key, Error *error) {
    return save_fields(workspace, merge_fields, key, json_pack("{sbs[]}", "done", false, "verified_on"),
                       error);
}

bool progress_skip(Workspace *workspace, const char *key, Error *error) {
    return save_fields(workspace, merge_fields, key, json_pack("{sb}", "skipped", true), error);
}

bool progress_show_hints(Workspace *workspace, const char *key, size_t count, Error *error) {
    return save_fields(workspace, merge_fields, key, json_pack("{sI}", "hints", (json_int_t)count), error);
}

static bool keep_quicker(Workspace *workspace, const void *argument, Error *error) {
    (void)error;
    const Update *update = argument;
    const char *benchmark = field_string(update->fields, "benchmark");
    double best = progress_best_ms(workspace, update->key, benchmark),
           ms = field_number(update->fields, "ms");
    if (best > 0 && best <= ms) return true;
    json_auto_t *record = json_pack("{s{sf}}", "best_ms", benchmark, ms);
    json_object_update_recursive(store_edit_entry(workspace, update->key), record);
    return true;
}

bool progress_offer_best(Workspace *workspace, const char *key, const char *benchmark, double ms,
                         Error *error) {
    return save_fields(workspace, keep_quicker, key, json_pack("{sssf}", "benchmark", benchmark, "ms", ms),
                       error);
}
