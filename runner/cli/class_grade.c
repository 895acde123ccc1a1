// `class grade`: turns the command line into a plan for grading, and tells how it went.
#include <dirent.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "classroom/export.h"
#include "classroom/loose_files.h"
#include "cli/class.h"
#include "cli/commands.h"
#include "site/site.h"
#include "toolchain/cache.h"
#include "ui/console.h"
#include "ui/grades_view.h"
#include "ui/json_view.h"

typedef struct {
    Context *context;
    const char *const *given;
    Classroom classroom; // stays empty with --files
    Roster roster;
    Sandbox sandbox;
    char *hidden, *output, *scratch;
    GradingPlan plan;
} Marking;

static bool read_due(Context *context, time_t *due) {
    static const char *const FORMS[] = {"%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S",
                                        "%Y-%m-%dT%H:%M"};
    const char *given = context->options.given[OPTION_DUE];
    *due = 0;
    for (size_t i = 0; given && i < COUNT_OF(FORMS); i++) {
        struct tm parts = {.tm_isdst = -1};
        const char *rest = strptime(given, FORMS[i], &parts);
        int day = parts.tm_mday;
        if (rest && !*rest && (*due = mktime(&parts)) > 0 && parts.tm_mday == day) return true;
    }
    return !given ||
           error_usage(&context->error, "--due takes a local date and time, such as '2030-01-31 17:00'");
}

static bool read_work(Marking *marking) {
    Context *context = marking->context;
    const char *folder = context->arguments[0];
    time_t due;
    if (marking->given[OPTION_FILES] && marking->given[OPTION_DUE])
        return error_usage(&context->error, "--due needs a class's folder, so it does not go with --files");
    if (marking->given[OPTION_FILES])
        return context_open_course(context) && class_follow_track(context, NULL) &&
               loose_files_read(&marking->roster, folder, context->course, &context->error);
    return read_due(context, &due) && class_open(context, folder, &marking->classroom) &&
           class_open_course(context, &marking->classroom) &&
           class_follow_track(context, marking->classroom.track) &&
           roster_read(&marking->roster, &marking->classroom, due, &context->error);
}

static bool is_wanted(const Marking *marking, const Exercise *exercise) {
    const Context *context = marking->context;
    for (size_t i = 1; i < context->argument_count; i++)
        if (strcmp(context->arguments[i], exercise->id) == 0) return true;
    if (context->argument_count > 1) return false;
    bool handed_in = false;
    for (size_t i = 0; i < marking->roster.count; i++)
        handed_in |= learner_work(&marking->roster.learners[i], exercise->id) != NULL;
    if (handed_in && exercise->off_track) {
        AUTO_FREE char *notice =
            alloc_format("Work on %s is left out, because it is not on the track. `--track all` takes it in.",
                         exercise->id);
        console_complain(notice);
    }
    return handed_in && !exercise->off_track;
}

static bool choose_exercises(Marking *marking) {
    Context *context = marking->context;
    GradingPlan *plan = &marking->plan;
    for (size_t i = 1; i < context->argument_count; i++)
        if (!course_find(context->course, context->arguments[i], &context->error)) return false;
    for (size_t i = 0; i < context->course->count; i++)
        if (is_wanted(marking, &context->course->exercises[i]))
            *ARRAY_PUSH(plan->exercises, plan->exercise_count) = &context->course->exercises[i];
    for (size_t i = 0; i < marking->roster.ignored.count; i++)
        console_complain(marking->roster.ignored.items[i]);
    return (plan->exercise_count && marking->roster.count) ||
           error_usage(&context->error, "there is nothing to grade: no work for the %s is in %s",
                       marking->given[OPTION_TRACK] || marking->classroom.track ? "track" : "course",
                       context->arguments[0]);
}

// A misspelt file would otherwise leave its cases out, and nobody would know.
static bool find_hidden_cases(Marking *marking) {
    Error *error = &marking->context->error;
    const char *given = marking->given[OPTION_HIDDEN];
    if (!given) return true;
    DIR *folder = opendir(given);
    if (!folder) return error_usage(error, "cannot read the folder of hidden cases %s: %m", given);
    size_t found = 0;
    for (const struct dirent *entry; !error->message && (entry = readdir(folder));) {
        if (*entry->d_name == '.' || !string_ends_with(entry->d_name, ".lua")) continue;
        AUTO_FREE char *id = alloc_substring(entry->d_name, strlen(entry->d_name) - strlen(".lua"));
        found++;
        if (!course_find(marking->context->course, id, NULL))
            error_usage(error, "%s/%s is named after no exercise of the course", given, entry->d_name);
    }
    closedir(folder);
    if (!found)
        error_usage(error, "%s has no hidden cases: they go in a file ID.lua for each exercise", given);
    marking->hidden = realpath(given, NULL);
    if (!error->message && !marking->given[OPTION_FILES] && classroom_is_reachable(given))
        console_complain("Other accounts can reach the hidden cases. `chmod 700` closes their folder.");
    return !error->message;
}

static bool make_folders(Marking *marking) {
    Error *error = &marking->context->error;
    const char *given = marking->given[OPTION_OUTPUT];
    marking->output = given                     ? path_absolute(given)
                      : marking->classroom.path ? path_join(marking->classroom.path, "grades")
                                                : path_absolute("grades");
    AUTO_FREE char *scratch =
        file_make_folders(marking->output, error) ? file_make_scratch_folder(error) : NULL;
    marking->scratch = scratch ? realpath(scratch, NULL) : NULL;
    return marking->scratch != NULL;
}

static Strings list_secrets(const Marking *marking) {
    const struct passwd *account = getpwuid(geteuid());
    AUTO_FREE char *share = path_beside_program("share"), *install = path_folder(path_of_program()),
                   *cache = cache_folder(), *workspace = workspace_locate();
    const char *const folders[] = {share,
                                   install,
                                   "/usr/lib/cudalab",
                                   "/usr/local/lib/cudalab",
                                   cache,
                                   workspace,
                                   site_get()->shared_cache,
                                   site_get()->course,
                                   marking->given[OPTION_COURSE],
                                   marking->classroom.course,
                                   marking->context->arguments[0],
                                   marking->hidden,
                                   marking->output,
                                   marking->scratch,
                                   getenv("HOME"),
                                   account ? account->pw_dir : NULL};
    Strings secrets = {0};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (folders[i]) strings_add(&secrets, folders[i]);
    return secrets;
}

static bool open_lab_and_sandbox(Marking *marking) {
    Context *context = marking->context;
    AUTO_STRINGS Strings secrets = list_secrets(marking);
    site_keep_local();
    if (!context_open_lab(context)) return false;
    if (marking->given[OPTION_NO_SANDBOX]) {
        console_complain("With --no-sandbox, submitted code can do whatever your account can.");
        return true;
    }
    marking->plan.sandbox = &marking->sandbox;
    if (sandbox_open(&marking->sandbox, &context->lab.toolkit, &secrets, context->lab.gpu.present,
                     &context->error))
        return true;
    AUTO_FREE char *cause = alloc_string(context->error.message);
    return error_set(
        &context->error,
        "nothing was graded, because the sandbox is unavailable: %s. It needs bubblewrap 0.8 or later "
        "and user namespaces. --no-sandbox runs submitted code with your own rights instead.",
        cause);
}

static void show_progress(size_t done, size_t total) {
    AUTO_FREE char *activity = alloc_format("Grading: %zu of %zu different answers are checked", done, total);
    console_activity(activity);
}

static Exit grade(Marking *marking) {
    Context *context = marking->context;
    GradingPlan *plan = &marking->plan;
    plan->roster = &marking->roster;
    plan->settings = context_submission(context, NULL, NULL);
    plan->settings.listener = (Listener){0};
    plan->fixed_seed = marking->given[OPTION_SEED];
    plan->hidden = marking->hidden;
    plan->output = marking->output;
    plan->afresh = marking->given[OPTION_AFRESH];
    plan->width = context->options.jobs;
    plan->scratch = marking->scratch;
    plan->progress = show_progress;
    Grades grades;
    bool ok = grading_run(plan, &grades, &context->error) &&
              export_write(plan, &grades, marking->given[OPTION_FILES], &context->error);
    if (task_caught_signal()) console_complain("Stopped. The same command goes on from here.");
    Page page = console_page(stdout);
    if (ok && marking->given[OPTION_JSON])
        json_view_print(export_json(plan, &grades));
    else if (ok)
        grades_view(&page, plan, &grades, marking->given[OPTION_FILES]);
    console_print(stdout, &page);
    for (size_t i = 0; ok && i < grades.count; i++) ok = grade_is_marked(&grades.items[i]);
    grades_free(&grades);
    return ok ? EXIT_PASSED : EXIT_FAULT;
}

Exit command_class_grade(Context *context) {
    umask(077); // marks are private
    Marking marking = {.context = context, .given = context->options.given};
    bool ready = read_work(&marking) && choose_exercises(&marking) && find_hidden_cases(&marking) &&
                 make_folders(&marking) && open_lab_and_sandbox(&marking);
    Exit status = ready ? grade(&marking) : EXIT_FAULT;
    if (marking.scratch) file_remove_tree(marking.scratch);
    free(marking.scratch);
    free(marking.output);
    free(marking.hidden);
    free(marking.plan.exercises);
    sandbox_free(&marking.sandbox);
    roster_free(&marking.roster);
    classroom_free(&marking.classroom);
    return status;
}
