// The commands that run the learner's code: check, bench and run.
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/commands.h"
#include "judge/attempt.h"
#include "judge/program.h"
#include "judge/timing.h"
#include "ui/console.h"
#include "ui/json_view.h"
#include "ui/markdown.h"
#include "ui/timing_view.h"
#include "ui/verdict_view.h"

typedef enum { TIME_NEVER, TIME_IF_POSSIBLE, TIME_ALWAYS } Timed;

typedef struct {
    Context *context;
    Exercise *exercise;
    Submission submission;
    Report report;
    bool records, in_words; // false for --file, and for --json
    bool first_pass;
} Check;

static void print_first_look(const Report *report) {
    Page page = console_page(stdout);
    verdict_view_first_look(&page, report);
    console_print(stdout, &page);
    console_activity("Compiling");
}

static void print_verdict(const Check *check) {
    Page page = console_page(stdout);
    if (check->in_words) verdict_view_exercise(&page, &check->report);
    page_blank(&page);
    console_print(stdout, &page);
}

static bool reach_verdict(Check *check) {
    Context *context = check->context;
    if (!attempt_is_blank(&check->submission, check->exercise, &check->report) &&
        !(context_open_lab(context) &&
          attempt_check(&check->submission, check->exercise, &check->report, &context->error)))
        return false;
    print_verdict(check);
    if (!check->records || check->report.status != STATUS_PASSED) return true;
    check->first_pass = !progress_of(&context->workspace, check->exercise->key).done;
    return progress_pass(&context->workspace, check->exercise->key, &check->report.backends, &context->error);
}

static bool compare_with_best(Check *check) {
    Workspace *workspace = &check->context->workspace;
    Race *race = &check->report.races[0];
    AUTO_FREE char *benchmark = alloc_format("%s, %s", check->report.gpu, race->label);
    Timing yours = *race_find(race, TIMING_YOURS);
    double best = progress_best_ms(workspace, check->exercise->key, benchmark);
    if (best > 0)
        race_add(race, (Timing){TIMING_BEST, alloc_string("your previous best"), best, yours.spread_ms, 0});
    return progress_offer_best(workspace, check->exercise->key, benchmark, yours.median_ms,
                               &check->context->error);
}

static bool time_answer(Check *check, Timed timed) {
    Context *context = check->context;
    Report *report = &check->report;
    size_t notes_shown = report->notes.count;
    if (!timing_run(&check->submission, context->course, check->exercise, report, &context->error)) {
        if (timed == TIME_ALWAYS || context->error.fault == FAULT_INTERRUPTED) return false;
        report_note(report, "There are no timings: %s.", context->error.message); // the pass stands
        error_clear(&context->error);
    }
    if (report->status != STATUS_PASSED) {
        print_verdict(check);
        return !check->first_pass ||
               progress_withdraw_pass(&context->workspace, check->exercise->key, &context->error);
    }
    if (check->records && report->race_count && !compare_with_best(check)) return false;
    Page page = console_page(stdout);
    if (check->in_words) timing_view(&page, report);
    if (check->in_words) verdict_view_notes(&page, report, notes_shown);
    page_blank(&page);
    console_print(stdout, &page);
    return true;
}

static bool print_way_on(const Check *check) {
    AUTO_FREE char *debrief = exercise_text(check->exercise, true, &check->context->error);
    if (!debrief) return false;
    Page page = console_page(stdout);
    if (*debrief) {
        page_say(&page, 0, STYLE_HEADING, "Debrief");
        page_blank(&page);
        markdown_draw(&page, 0, debrief);
    }
    page_say(&page, 0, STYLE_STRONG, "`cudalab next` goes on. `cudalab solution` shows our answer.");
    console_print(stdout, &page);
    return true;
}

// Leaves the report in `check`, for the caller to free.
static bool check_file(Check *check, const char *path, Timed timed) {
    Context *context = check->context;
    AUTO_FREE char *source = context_read_source(context, path);
    check->submission = context_submission(context, path, source);
    if (check->in_words) check->submission.listener.first_look = print_first_look;
    if (!source || !reach_verdict(check)) return false;
    bool can_time = check->report.status == STATUS_PASSED && check->exercise->benchmark_case_count &&
                    strings_contain(&check->report.backends, "gpu");
    return timed == TIME_NEVER || !can_time || time_answer(check, timed);
}

static Exit check_one(Context *context, Exercise *exercise, Timed timed) {
    const char *file = context->options.given[OPTION_FILE];
    Check check = {context, exercise, .records = !file, .in_words = !context->options.given[OPTION_JSON]};
    AUTO_FREE char *path = context_answer_path(context, exercise);
    bool ok = path &&
              (file || progress_set(&context->workspace, "current", exercise->key, &context->error)) &&
              check_file(&check, path, timed);
    if (ok && !check.in_words) json_view_print(json_view(&check.report));
    if (ok && check.in_words && check.records && check.report.status == STATUS_PASSED && timed != TIME_ALWAYS)
        print_way_on(&check);
    Exit status = exit_for(check.report.status);
    report_free(&check.report);
    return status;
}

static Exit check_all(Context *context) {
    if (context->argument_count || context->options.given[OPTION_FILE] || context->options.given[OPTION_JSON])
        error_usage(&context->error, "--all goes with no ID, --file or --json");
    if (context->error.message || !context_open_workspace(context)) return EXIT_FAULT;
    Exit worst = EXIT_PASSED;
    for (size_t i = 0; i < context->course->count && context->error.fault != FAULT_INTERRUPTED; i++) {
        Check check = {context, &context->course->exercises[i], .records = true, .in_words = true};
        AUTO_FREE char *path = workspace_path(&context->workspace, check.exercise->key);
        if (!file_exists(path)) continue;
        bool ok = exercise_load(check.exercise, &context->error) && check_file(&check, path, TIME_NEVER);
        Exit status = !ok                                         ? EXIT_FAULT
                      : check.report.status == STATUS_NOT_STARTED ? EXIT_PASSED
                                                                  : exit_for(check.report.status);
        if (status > worst) worst = status;
        report_free(&check.report);
        if (ok || context->error.fault == FAULT_INTERRUPTED) continue;
        console_complain(context->error.message); // one bad file or lesson does not stop the rest
        error_clear(&context->error);
    }
    return worst;
}

Exit command_check(Context *context) {
    if (context->options.given[OPTION_ALL]) return check_all(context);
    Exercise *exercise = context_exercise_to_run(context);
    return exercise ? check_one(context, exercise,
                                context->options.given[OPTION_NO_TIMING] ? TIME_NEVER : TIME_IF_POSSIBLE)
                    : EXIT_FAULT;
}

Exit command_bench(Context *context) {
    Exercise *exercise = context_exercise_to_run(context);
    if (!exercise || !context_open_lab(context)) return EXIT_FAULT;
    AUTO_FREE char *obstacle = lab_exercise_obstacle(&context->lab, exercise);
    if (!exercise->benchmark_case_count)
        error_usage(&context->error, "%s has no benchmark: speed is not its point", exercise->id);
    else if (context->options.backend == BACKEND_SIM)
        error_usage(&context->error, "the simulator counts, but only a GPU can be timed");
    else if (obstacle)
        error_set(&context->error, "timings need a GPU, and %s. `cudalab check` still works.", obstacle);
    return context->error.message ? EXIT_FAULT : check_one(context, exercise, TIME_ALWAYS);
}

// The program's output keeps stdout to itself, so that it can be piped.
static void print_run(const Report *report) {
    console_activity(NULL);
    console_relay(stdout, report->output ? report->output : "");
    console_relay(stderr, report->errors ? report->errors : "");
    Page page = console_page(stderr);
    if (report->output && *report->output) page_add(&page, &(Line){0});
    verdict_view_program(&page, report);
    console_print(stderr, &page);
}

Exit command_run(Context *context) {
    AUTO_FREE char *source = context_read_source(context, context->arguments[0]);
    if (!source || !context_open_lab(context)) return EXIT_FAULT;
    Submission submission = context_submission(context, context->arguments[0], source);
    Report report;
    bool ok = program_run(&submission, &report, &context->error);
    if (ok && context->options.given[OPTION_JSON])
        json_view_print(json_view(&report));
    else if (ok)
        print_run(&report);
    Exit status = exit_for(report.status);
    report_free(&report);
    return status;
}
