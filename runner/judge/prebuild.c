#include "judge/prebuild.h"

#include <stdlib.h>

#include "base/file.h"
#include "judge/contestants.h"
#include "judge/first_look.h"

static bool build_header(const Submission *submission, Error *error) {
    Build header = {0};
    submission_announce(submission, "Precompiling headers");
    bool ok = build_run(&(BuildRequest){.toolkit = &submission->lab->toolkit, .kind = BUILD_CPU_HEADER},
                        &header, error);
    build_free(&header);
    return ok;
}

static bool build_contestants(const Submission *submission, Course *course, const Exercise *exercise,
                              Error *error) {
    AUTO_FREE char *solution = file_read_text(exercise->solution_path, error);
    if (!solution) return false;
    submission_announce(submission, "Building the baselines");
    Contestants contestants;
    Report unread = {0};
    bool ok = contestants_build(
        &contestants,
        &(Submission){.lab = submission->lab, .path = exercise->solution_path, .source = solution}, course,
        exercise, &unread, error);
    contestants_free(&contestants);
    report_free(&unread);
    return ok;
}

bool prebuild_exercise(const Submission *submission, Course *course, const Exercise *exercise, Error *error) {
    if (first_look_suits(exercise, "") && !build_header(submission, error)) return false;
    AUTO_FREE char *obstacle = lab_exercise_obstacle(submission->lab, exercise);
    bool is_timed = !obstacle && submission->backend != BACKEND_SIM && exercise->benchmark_case_count;
    return !is_timed || build_contestants(submission, course, exercise, error);
}
