#include "judge/first_look.h"

#include <stdlib.h>
#include <string.h>

#include "judge/trial.h"

bool first_look_suits(const Exercise *exercise, const char *source) {
    bool has_vector = false;
    for (size_t i = 0; i < exercise->signature.count; i++) {
        if (exercise->signature.arguments[i].form == FORM_POINTER) return false;
        has_vector |= exercise->signature.arguments[i].form == FORM_VECTOR;
    }
    // Code that asks which compiler has it may mean something else to g++.
    return has_vector && !exercise->needs_gpu && !strstr(source, "__CUDA") && !strstr(source, "NV_IF");
}

bool first_look_run(const Submission *submission, const Exercise *exercise, const Cases *cases,
                    BuildKind kind, Report *report, Error *error) {
    submission_begin_report(submission, report);
    report->exercise = alloc_string(exercise->id);
    Compile compile = {.request = submission_build_request(submission, &exercise->signature, 0)};
    compile.request.kind = kind;
    Session session = {0};
    bool ok = build_run(&compile.request, &compile.build, error);
    Trial trial = {exercise, cases,
                   .subject = {compile.request.name, compile.build.object, .seconds = submission->seconds}};
    if (ok) compile_report(&compile, report);
    if (ok && compile.build.succeeded) {
        ok = session_open(&session, submission, BACKEND_CPU, &compile.request, error) &&
             trial_run(&trial, &session, error) && trial_consult_lesson(&trial, error);
        report->status = trial.outcome.status;
        report->failed_case = trial.failed ? alloc_string(trial.failed->label) : NULL;
        strings_add(&report->backends, backend_name(BACKEND_CPU));
        finding_list_move(&report->findings, &trial.outcome.findings);
    }
    trial_free(&trial);
    session_close(&session);
    compile_free(&compile);
    return ok;
}

bool first_look(const Submission *submission, const Exercise *exercise, const Cases *cases, Report *report) {
    Error unheard = {0}; // whatever goes wrong here, the real build is the one to say so
    bool ran = first_look_run(submission, exercise, cases, BUILD_CPU_QUICK, report, &unheard);
    error_clear(&unheard);
    return ran && report->findings.count && report->findings.items[0].kind == FINDING_WRONG_RESULT;
}

bool first_look_objects(const Submission *submission, const Exercise *exercise, Report *look) {
    *look = (Report){0};
    Cases cases = {0};
    Error unheard = {0};
    bool objects = first_look_suits(exercise, submission->source) &&
                   cases_prepare(&cases, exercise, submission->seed, false, &unheard) &&
                   first_look(submission, exercise, &cases, look);
    cases_free(&cases);
    error_clear(&unheard);
    return objects;
}
