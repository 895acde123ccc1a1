#include "judge/attempt.h"

#include <stdlib.h>

#include "base/fields.h"
#include "base/file.h"
#include "judge/first_look.h"
#include "judge/trial.h"

typedef struct {
    Backend backend;
    const BuildRequest *built;
    Session session;
    Trial trial;
    Error error;
    bool ok;
} Lane;

typedef struct {
    const Submission *submission;
    const Exercise *exercise;
    Backends backends;
    Compile compile;
    Cases cases;
    Lane gpu, sim;
} Attempt;

static size_t trimmed_length(const char *text) {
    size_t length = strlen(text);
    while (length && strchr(" \t\n", text[length - 1])) length--;
    return length;
}

bool attempt_is_blank(const Submission *submission, const Exercise *exercise, Report *report) {
    Error unreadable = {0}; // then nothing is the starter
    AUTO_FREE char *starter = file_read_text(exercise->starter_path, &unreadable);
    error_clear(&unreadable);
    size_t length = trimmed_length(submission->source);
    bool untouched =
        starter && trimmed_length(starter) == length && memcmp(starter, submission->source, length) == 0;
    if (length && !untouched) return false;
    submission_begin_report(submission, report);
    report->exercise = alloc_string(exercise->id);
    report->status = length ? STATUS_NOT_STARTED : STATUS_COMPILE_ERROR;
    AUTO_FREE char *advice = alloc_format("`cudalab reset %s` brings the starter back.", exercise->id);
    if (!length)
        finding_list_add(&report->findings, FINDING_COMPILE, alloc_string("The file is empty."), advice);
    return true;
}

static void open_lane(Lane *lane, const Submission *submission) {
    lane->ok = session_open(&lane->session, submission, lane->backend, lane->built, &lane->error);
}

static void run_lane(void *pointer) {
    Lane *lane = pointer;
    lane->ok = lane->ok && trial_run(&lane->trial, &lane->session, &lane->error);
    session_finish(&lane->session);
}

static void offer_first_look(Attempt *attempt) {
    const Submission *submission = attempt->submission;
    if (!submission->listener.first_look || !first_look_suits(attempt->exercise, submission->source) ||
        build_is_cached(&attempt->compile.request))
        return;
    Report look = {0};
    task_race(attempt->compile.task);
    bool seen = first_look(submission, attempt->exercise, &attempt->cases, &look);
    task_race(NULL);
    if (seen) submission->listener.first_look(&look);
    report_free(&look);
}

// Everything that does not need the object happens while nvcc makes it.
static bool prepare(Attempt *attempt, Error *error) {
    const Exercise *exercise = attempt->exercise;
    submission_announce(attempt->submission, "Compiling");
    compile_start(&attempt->compile, submission_build_request(attempt->submission, &exercise->signature,
                                                              exercise->architecture));
    attempt->gpu = (Lane){.backend = BACKEND_GPU, .built = &attempt->compile.request};
    attempt->sim = (Lane){.backend = BACKEND_SIM, .built = &attempt->compile.request};
    if (!cases_prepare(&attempt->cases, exercise, attempt->submission->seed, attempt->backends.gpu, error))
        return false;
    offer_first_look(attempt);
    if (attempt->backends.gpu) open_lane(&attempt->gpu, attempt->submission);
    if (attempt->backends.sim) open_lane(&attempt->sim, attempt->submission);
    return compile_wait(&attempt->compile, error);
}

// A back end that broke down has verified nothing; the other may still give a verdict.
static bool settle_lane(Lane *lane, Error *error) {
    if (lane->ok) return trial_consult_lesson(&lane->trial, error);
    if (lane->error.fault == FAULT_INTERRUPTED) return error_interrupted(error);
    outcome_unverified(&lane->trial.outcome, alloc_string(lane->error.message));
    return true;
}

static bool run_lanes(Attempt *attempt, Error *error) {
    Backends use = attempt->backends;
    submission_announce(attempt->submission, !use.gpu  ? "Simulating"
                                             : use.sim ? "Running and simulating"
                                                       : "Running");
    Subject subject = {attempt->compile.request.name, attempt->compile.build.object,
                       .seconds = attempt->submission->seconds, .traced = attempt->exercise->needs_gpu};
    attempt->gpu.trial = attempt->sim.trial = (Trial){attempt->exercise, &attempt->cases, .subject = subject};
    Task *simulating = use.sim ? task_start(run_lane, &attempt->sim) : NULL;
    if (use.gpu) run_lane(&attempt->gpu);
    task_join(simulating);
    return (!use.gpu || settle_lane(&attempt->gpu, error)) && (!use.sim || settle_lane(&attempt->sim, error));
}

// The counts that explain the verdict: those of the failing case, or of the last that the rules saw.
static void report_launches(const Trial *sim, Report *report) {
    const Case *shown = sim->failed;
    json_t *observation = sim->outcome.observation;
    for (size_t i = 0; sim->observations && i < sim->cases->count; i++) {
        const Case *candidate = &sim->cases->items[i];
        if (!sim->observations[i] || !(sim->failed ? candidate == sim->failed : candidate->observe)) continue;
        shown = candidate;
        observation = sim->observations[i];
    }
    if (!shown) return;
    report->launches = json_incref(json_object_get(observation, "launches"));
    report->observed_case = alloc_string(shown->label);
}

static void report_lanes(Attempt *attempt, Report *report) {
    Backends use = attempt->backends;
    bool has_rules = attempt->exercise->has_rules;
    Backend told = submission_merge(use.gpu ? &attempt->gpu.trial.outcome : NULL,
                                    use.sim ? &attempt->sim.trial.outcome : NULL, has_rules, report);
    const Lane *lane = told == BACKEND_GPU ? &attempt->gpu : &attempt->sim;
    report->cases_passed = lane->trial.passed;
    report->failed_case = lane->trial.failed ? alloc_string(lane->trial.failed->label) : NULL;
    report->output = alloc_string(text_view(&lane->session.worker.output) + lane->trial.output_start);
    report->errors = alloc_string(text_view(&lane->session.worker.errors) + lane->trial.errors_start);
    report_launches(&attempt->sim.trial, report);
    submission_note_clock(&lane->trial.outcome, report);
    if (report->status == STATUS_PASSED && !use.sim && !attempt->exercise->needs_gpu)
        report_note(report, "Unchecked: hidden mistakes%s, because --backend gpu leaves out the simulator.",
                    has_rules ? " and the lesson's idea" : "");
}

static bool judge(Attempt *attempt, Report *report, Error *error) {
    if (!prepare(attempt, error)) return false;
    compile_report(&attempt->compile, report);
    if (report->status == STATUS_COMPILE_ERROR) return true;
    report->status = STATUS_NOT_VERIFIED;
    if (!attempt->backends.gpu && !attempt->backends.sim) return true;
    if (!run_lanes(attempt, error)) return false;
    report_lanes(attempt, report);
    return true;
}

static void lane_free(Lane *lane) {
    trial_free(&lane->trial);
    session_close(&lane->session);
    error_clear(&lane->error);
}

bool attempt_check(const Submission *submission, const Exercise *exercise, Report *report, Error *error) {
    submission_begin_report(submission, report);
    report->exercise = alloc_string(exercise->id);
    AUTO_FREE char *missing = lab_missing_library(submission->lab, exercise);
    if (missing) {
        report->status = STATUS_NOT_VERIFIED;
        report_note(report, "%s", missing);
        return true;
    }
    Attempt attempt = {.submission = submission, .exercise = exercise};
    attempt.backends =
        submission_choose_backends(submission, exercise->architecture, exercise->needs_gpu, report);
    bool ok = judge(&attempt, report, error);
    lane_free(&attempt.gpu);
    lane_free(&attempt.sim);
    compile_free(&attempt.compile);
    cases_free(&attempt.cases);
    return ok;
}
