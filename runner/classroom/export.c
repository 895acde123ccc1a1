#include "classroom/export.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/fields.h"
#include "base/file.h"
#include "base/utf8.h"
#include "classroom/hand_in.h"

// Only the login and the hash tell learners apart; the name's letters are there for the instructor's eye.
static char *results_path(const Learner *learner) {
    Text name = {0};
    text_add(&name, learner->login);
    if (learner->name)
        text_format(&name, "+%s-%016llx", learner->name,
                    (unsigned long long)XXH3_64bits(learner->name, strlen(learner->name)));
    for (char *c = name.data; *c; c++)
        if ((unsigned char)*c > 127 || !(isalnum((unsigned char)*c) || strchr("+-_.@", *c))) *c = '_';
    char *path = alloc_format("gradescope/%s/results.json", name.data);
    text_free(&name);
    return path;
}

static json_t *row_json(const Grade *grade) {
    const Work *work = grade->work ? grade->work : &(Work){0};
    AUTO_FREE char *label = learner_label(grade->learner), *detail = verdict_detail(grade->verdict),
                   *received = work->source ? hand_in_time(work->received) : NULL;
    json_t *row = json_pack("{sososIsosbsssosososIsIsoso}", "learner", utf8_json(label), "login",
                            utf8_json(grade->learner->login), "uid", (json_int_t)grade->learner->uid, "name",
                            utf8_json(grade->learner->name), "authenticated", !grade->learner->name,
                            "exercise", grade->exercise->id, "score",
                            grade_is_marked(grade) ? json_integer(grade_score(grade)) : json_null(),
                            "received", utf8_json(received), "receipt", utf8_json(work->receipt), "versions",
                            (json_int_t)work->versions, "late", (json_int_t)work->late, "file",
                            utf8_json(work->path), "detail", utf8_json(detail));
    json_object_update(row, grade->verdict);
    return row;
}

json_t *export_json(const GradingPlan *plan, const Grades *grades) {
    json_t *rows = json_array(), *ignored = json_array();
    for (size_t i = 0; i < grades->count; i++) json_array_append_new(rows, row_json(&grades->items[i]));
    for (size_t i = 0; i < plan->roster->ignored.count; i++)
        json_array_append_new(ignored, utf8_json(plan->roster->ignored.items[i]));
    return json_pack("{sisbsososo}", "version", CLASSROOM_FORMAT, "sandboxed", plan->sandbox != NULL, "gpu",
                     utf8_json(plan->settings.lab->gpu.name), "rows", rows, "ignored", ignored);
}

static bool starts_formula(const char *text) {
    text += strspn(text, " \"");
    return *text && strchr("=+-@", *text);
}

// A spreadsheet that is set to split at semicolons starts a new cell after each one.
void export_add_cell(Text *csv, const char *text) {
    unsigned char first = *text;
    text_add(csv, starts_formula(text) || (first && (first <= ' ' || first == '.' || isdigit(first))) ? "\"'"
                                                                                                      : "\"");
    for (; *text; text++) {
        bool control = (unsigned char)*text < ' ' || *text == 0x7F;
        text_append(csv, control ? " " : text, 1);
        if (*text == '"') text_add(csv, "\"");
        if (*text == ';' && starts_formula(text + 1)) text_add(csv, "'");
    }
    text_add(csv, "\"");
}

static void add_value(Text *csv, const char *column, const json_t *value) {
    if (json_is_integer(value)) text_format(csv, "%lld", json_integer_value(value));
    if (json_is_boolean(value)) text_add(csv, json_is_true(value) ? "yes" : "no");
    if (!json_is_string(value)) return;
    if (strcmp(column, "received") == 0) // ours, and the better for being read as a date
        text_add(csv, json_string_value(value));
    else
        export_add_cell(csv, json_string_value(value));
}

static bool write_csv(const char *path, const json_t *rows, Error *error) {
    static const char *const COLUMNS[] = {"learner", "login", "name",     "authenticated", "exercise",
                                          "status",  "score", "received", "receipt",       "versions",
                                          "late",    "seed",  "detail"};
    AUTO_TEXT Text csv = {0};
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) text_format(&csv, "%s%s", i ? "," : "", COLUMNS[i]);
    for (size_t row = 0; row < json_array_size(rows); row++) {
        for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
            text_add(&csv, i ? "," : "\r\n");
            add_value(&csv, COLUMNS[i], json_object_get(json_array_get(rows, row), COLUMNS[i]));
        }
    }
    bool is_ascii = true; // otherwise Excel needs the byte-order mark to read it as UTF-8
    for (const char *c = text_view(&csv); *c; c++) is_ascii &= (unsigned char)*c < 128;
    AUTO_FREE char *whole = alloc_format("%s%s\r\n", is_ascii ? "" : "\xEF\xBB\xBF", text_view(&csv));
    return file_replace(path, whole, strlen(whole), error);
}

// For the learner's eyes. Even a message or the code's own output could give a hidden case away.
static json_t *feedback(const json_t *verdict) {
    if (field_flag(verdict, "hidden"))
        return json_string("It passed the lesson's cases, but not a hidden one.");
    AUTO_TEXT Text text = {0};
    text_add(&text, field_string(verdict, "status"));
    if (field_string(verdict, "case"))
        text_format(&text, " with %s (--seed %lld)", field_string(verdict, "case"),
                    field_integer(verdict, "seed"));
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(verdict, "findings"), i, item) {
        text_format(&text, "\n\n%s", field_string(item, "kind"));
        if (field_integer(item, "line")) text_format(&text, " at line %lld", field_integer(item, "line"));
        text_format(&text, ": %s", field_string(item, "message"));
        if (field_string(item, "advice")) text_format(&text, "\n%s", field_string(item, "advice"));
    }
    if (verdict_is(verdict, STATUS_PASSED)) return utf8_json(text_view(&text));
    json_array_foreach(json_object_get(verdict, "notes"), i, item)
        text_format(&text, "\n\n%s", json_string_value(item));
    const char *printed = field_string(verdict, "stdout");
    if (printed && *printed) text_format(&text, "\n\nYour code printed:\n%s", printed);
    return utf8_json(text_view(&text));
}

// NULL if one of the grades has no mark, which Gradescope would count as a zero.
static json_t *results_json(const Grade *grades, size_t count, const char *name) {
    json_auto_t *tests = json_array();
    int score = 0;
    for (const Grade *grade = grades; grade < grades + count; grade++) {
        if (!grade_is_marked(grade)) return NULL;
        score += grade_score(grade);
        json_array_append_new(tests, json_pack("{sssssisisssoss}", "name", grade->exercise->id, "name_format",
                                               "text", "score", grade_score(grade), "max_score", 1, "status",
                                               grade_score(grade) ? "passed" : "failed", "output",
                                               feedback(grade->verdict), "output_format", "text"));
    }
    AUTO_FREE char *summary = alloc_format("%s%s%d of %zu passed.", name ? name : "",
                                           name ? " (unauthenticated): " : "", score, count);
    return json_pack("{sisosssssssssO}", "score", score, "output", utf8_json(summary), "output_format",
                     "text", "test_output_format", "text", "test_name_format", "text", "stdout_visibility",
                     "hidden", "tests", tests);
}

static bool write_results(const GradingPlan *plan, const Grade *grades, bool alone, Error *error) {
    AUTO_FREE char *name = alone ? alloc_string("results.json") : results_path(grades->learner);
    AUTO_FREE char *path = path_join(plan->output, name), *folder = path_folder(path);
    json_auto_t *results = results_json(grades, plan->exercise_count, alone ? NULL : grades->learner->name);
    if (!results) unlink(path); // an earlier run's
    return !results || (file_make_folders(folder, error) && classroom_write_json(path, results, error));
}

bool export_write(const GradingPlan *plan, const Grades *grades, bool alone, Error *error) {
    AUTO_FREE char *csv_path = path_join(plan->output, "grades.csv"),
                   *json_path = path_join(plan->output, "grades.json");
    json_auto_t *all = export_json(plan, grades);
    bool ok = write_csv(csv_path, json_object_get(all, "rows"), error) &&
              classroom_write_json(json_path, all, error);
    for (size_t i = 0; ok && i < grades->count; i += plan->exercise_count)
        ok = write_results(plan, &grades->items[i], alone, error);
    return ok;
}
