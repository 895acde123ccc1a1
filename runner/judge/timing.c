#include "judge/timing.h"

#include <math.h>
#include <stdlib.h>

#include "base/fields.h"
#include "judge/contestants.h"
#include "judge/samples.h"
#include "judge/spot_check.h"
#include "judge/trial.h"

enum { WARM_UP_ROUNDS = 2, ROUNDS = 21, LEAST_ROUNDS = 3, SWEEP_ROUNDS = 7 };
// A contestant that has used this much time takes no further turn.
static const double BUDGET_MS = 1000, BASELINE_SECONDS = 120;
static const size_t LEAST_COPY_BYTES = 64 << 20, MOST_COPY_BYTES = 512 << 20;

typedef struct {
    const Submission *submission;
    const Exercise *exercise;
    Contestants contestants;
    Session yours, rivals; // solutions never enter the learner's process
    Outcome outcome;       // the learner's
    // The race in hand.
    const Case *timed;
    Samples *samples, ceiling;
    size_t copy_bytes;
} Contest;

static Subject subject_of(const Contest *contest, size_t index) {
    const Compile *compile = &contest->contestants.items[index].compile;
    return (Subject){compile->request.name, compile->build.object,
                     .seconds = index == CONTESTANT_YOURS ? contest->submission->seconds : BASELINE_SECONDS};
}

// A baseline that misbehaves is the lesson's fault, or the machine's.
static bool baseline_held(const Contest *contest, size_t index, Outcome *outcome, Error *error) {
    bool held = outcome->status == STATUS_PASSED;
    if (!held)
        error_set(error, "the baseline '%s' failed: %s", contest->contestants.items[index].label,
                  outcome->findings.count ? outcome->findings.items[0].message : outcome->reason);
    outcome_free(outcome);
    return held;
}

static bool load(Contest *contest, Session *session, size_t index, Error *error) {
    Subject subject = subject_of(contest, index);
    Outcome outcome = {0};
    json_auto_t *reply = session_load(session, &subject, &outcome, error);
    return reply && baseline_held(contest, index, &outcome, error);
}

static bool open_on_gpu(Contest *contest, Session *session, Error *error) {
    const Compile *harness = &contest->contestants.harness.compile;
    if (!session_open(session, contest->submission, BACKEND_GPU, &harness->request, error)) return false;
    json_auto_t *reply =
        session_require(session, json_pack("{ss}", "op", "harness"), harness->build.object, error);
    return reply != NULL;
}

static bool open_sessions(Contest *contest, Error *error) {
    bool ok = open_on_gpu(contest, &contest->yours, error) &&
              load(contest, &contest->yours, CONTESTANT_YOURS, error) &&
              open_on_gpu(contest, &contest->rivals, error);
    for (size_t i = CONTESTANT_SOLUTION; ok && i < contest->contestants.count; i++)
        if (contest->contestants.items[i].role != TIMING_CPU) ok = load(contest, &contest->rivals, i, error);
    return ok;
}

static int slot_of(const Contest *contest, size_t index) {
    int slot = 0;
    for (size_t i = CONTESTANT_SOLUTION; i < index; i++)
        slot += contest->contestants.items[i].role != TIMING_CPU;
    return contest->contestants.items[index].role == TIMING_CPU ? 0 : slot;
}

static bool wants_turn(const Contest *contest, size_t index) {
    const Samples *samples = &contest->samples[index];
    return samples->total_ms < BUDGET_MS * (samples->count < LEAST_ROUNDS ? 2 : 1);
}

// Rounds below zero are the warm-up; but a run so slow that warming cannot matter counts at once.
static json_t *take_turn(Contest *contest, Session *session, size_t index, int round, Error *error) {
    Subject subject = subject_of(contest, index);
    Outcome rival = {0};
    json_int_t seed = (json_int_t)(fill_hash(contest->submission->seed, round) >> 1);
    json_t *request =
        json_pack("{sssbsisI}", "op", "call", "timed", true, "slot", slot_of(contest, index), "seed", seed);
    json_auto_t *reply = session_run(session, request, &subject,
                                     index == CONTESTANT_YOURS ? &contest->outcome : &rival, error);
    if (!reply || !baseline_held(contest, index, &rival, error)) return NULL;
    double ms = field_number(reply, "ms");
    if (round >= 0 ||
        ms > BUDGET_MS * (round == -WARM_UP_ROUNDS && session->backend == BACKEND_GPU ? 2 : 0.25))
        samples_add(&contest->samples[index], ms);
    return json_incref(reply);
}

static bool race_the_solution(Contest *contest, int round, Error *error) {
    const Signature *signature = &contest->exercise->signature;
    json_auto_t *yours = NULL;
    if (wants_turn(contest, CONTESTANT_YOURS)) {
        if (!(yours = take_turn(contest, &contest->yours, CONTESTANT_YOURS, round, error))) return false;
        trial_read_overruns(&contest->outcome, signature, contest->timed, yours);
    }
    if (contest->outcome.status != STATUS_PASSED || (!yours && !wants_turn(contest, CONTESTANT_SOLUTION)))
        return true;
    json_auto_t *solution = take_turn(contest, &contest->rivals, CONTESTANT_SOLUTION, round, error);
    return solution && (!yours || spot_check(signature, contest->timed, (Finisher){&contest->yours, yours},
                                             (Finisher){&contest->rivals, solution},
                                             contest->submission->seed + round, &contest->outcome, error));
}

static bool measure_ceiling(Contest *contest, int round, Error *error) {
    const Case *timed = contest->timed;
    if (!contest->exercise->has_ceiling || (timed->bytes == 0 && timed->flops == 0)) return true;
    json_t *request =
        json_pack("{sssIsb}", "op", "ceiling", "bytes",
                  (json_int_t)(timed->bytes != 0 ? contest->copy_bytes : 0), "compute", timed->flops != 0);
    json_auto_t *rates = session_require(&contest->rivals, request, NULL, error);
    if (!rates) return false;
    double moving = timed->bytes != 0 ? timed->bytes / field_number(rates, "bytes_per_second") : 0;
    double computing = timed->flops != 0 ? timed->flops / field_number(rates, "flops_per_second") : 0;
    if (round >= 0) samples_add(&contest->ceiling, 1000 * fmax(moving, computing));
    return true;
}

static bool run_round(Contest *contest, int round, Error *error) {
    if (!race_the_solution(contest, round, error)) return false;
    for (size_t i = CONTESTANT_SOLUTION + 1; i < contest->contestants.count; i++) {
        if (contest->contestants.items[i].role == TIMING_CPU || !wants_turn(contest, i)) continue;
        json_auto_t *reply = take_turn(contest, &contest->rivals, i, round, error);
        if (!reply) return false;
    }
    return measure_ceiling(contest, round, error);
}

// Afterwards and alone: it needs no GPU, and would slow the others' host code.
static bool time_on_cpu(Contest *contest, size_t index, Error *error) {
    Session session;
    bool ok = session_open(&session, contest->submission, BACKEND_CPU,
                           &contest->contestants.items[index].compile.request, error) &&
              load(contest, &session, index, error) &&
              session_stage(&session, &contest->exercise->signature, contest->timed, error);
    // Its buffers have just been written, which is all the warming that a CPU needs.
    for (int round = 0; ok && round < LEAST_ROUNDS && contest->samples[index].total_ms < BUDGET_MS / 4;
         round++) {
        json_auto_t *reply = take_turn(contest, &session, index, round, error);
        ok = reply != NULL;
    }
    session_close(&session);
    return ok;
}

static bool measure_migration(Contest *contest, Race *race, Error *error) {
    const Signature *signature = &contest->exercise->signature;
    bool any_resident = false;
    for (const Argument *argument = signature->arguments; argument < signature->arguments + signature->count;
         argument++)
        any_resident |=
            argument->memory == MEMORY_MANAGED && !field_flag(argument->description, "starts_on_host");
    if (!any_resident) return true;
    json_auto_t *reply = session_require(&contest->rivals, json_pack("{ss}", "op", "migrate"), NULL, error);
    race->migration_ms = field_number(reply, "ms");
    return reply != NULL;
}

static bool run_race(Contest *contest, int rounds, Race *race, Error *error) {
    const Signature *signature = &contest->exercise->signature;
    const Contestant *all = contest->contestants.items;
    contest->samples = alloc_zeroed(contest->contestants.count, sizeof *contest->samples);
    *race =
        (Race){alloc_string(contest->timed->label), contest->timed->bytes, .flops = contest->timed->flops};
    bool ok = session_stage(&contest->yours, signature, contest->timed, error) &&
              session_stage(&contest->rivals, signature, contest->timed, error);
    for (int round = -WARM_UP_ROUNDS; ok && round < rounds && contest->outcome.status == STATUS_PASSED;
         round++)
        ok = run_round(contest, round, error);
    bool finished = ok && contest->outcome.status == STATUS_PASSED;
    if (finished) ok = measure_migration(contest, race, error);
    for (size_t i = 0; i < contest->contestants.count; i++) {
        if (finished && ok && all[i].role == TIMING_CPU) ok = time_on_cpu(contest, i, error);
        race_add(race, samples_summarise(&contest->samples[i], all[i].role, all[i].label));
    }
    if (contest->ceiling.count)
        race_add(race, samples_summarise(&contest->ceiling, TIMING_CEILING, "this card's ceiling"));
    free(contest->samples);
    return ok;
}

// Both workers hold the data, and a sort needs as much again. Managed memory beyond the free can hang a card.
static bool fits(const Contest *contest, const Case *candidate) {
    size_t bytes = 0;
    for (size_t i = 0; i < contest->exercise->signature.count; i++)
        bytes += candidate->values[i].count * element_size(contest->exercise->signature.arguments[i].element);
    return 4 * bytes + 2 * contest->copy_bytes <= contest->rivals.free_bytes / 10 * 9 &&
           bytes <= worker_memory_limit() / 2;
}

static bool run_races(Contest *contest, Report *report, Error *error) {
    const Exercise *exercise = contest->exercise;
    bool ok = true;
    for (size_t i = 0; ok && i < exercise->benchmark_case_count && contest->outcome.status == STATUS_PASSED;
         i++) {
        if (report->race_count && !exercise->sweeps) break;
        Cases cases = {0};
        ok = cases_prepare_benchmark(&cases, exercise, i, contest->submission->seed, error);
        contest->timed = cases.items;
        if (ok && !report->race_count)
            contest->copy_bytes = (size_t)fmin(fmax(cases.items->bytes / 2, (double)LEAST_COPY_BYTES),
                                               (double)MOST_COPY_BYTES) &
                                  ~(size_t)0xFFFF;
        if (ok && fits(contest, contest->timed)) {
            int rounds = report->race_count ? SWEEP_ROUNDS : ROUNDS;
            ok = run_race(contest, rounds, ARRAY_PUSH(report->races, report->race_count), error);
        }
        cases_free(&cases);
    }
    return ok;
}

static const char *medal_for(const Exercise *exercise, const Race *race) {
    const Timing *yours = race_find(race, TIMING_YOURS), *solution = race_find(race, TIMING_SOLUTION);
    double share = timings_differ(yours, solution) ? solution->median_ms / yours->median_ms : 1;
    return share >= exercise->gold     ? "gold"
           : share >= exercise->silver ? "silver"
           : share >= exercise->bronze ? "bronze"
                                       : NULL;
}

static void conclude(Contest *contest, Report *report) {
    Outcome *outcome = &contest->outcome;
    if (!report->race_count) {
        report_note(report, "There are no timings: the GPU has too little free memory for the benchmark.");
        return;
    }
    const char *label = report->races[report->race_count - 1].label;
    if (outcome->status == STATUS_PASSED) {
        report->medal = medal_for(contest->exercise, &report->races[0]);
        return;
    }
    if (outcome->status == STATUS_TIMEOUT) {
        report_note(report, "There are no timings: with %s, one run took over %g seconds.", label,
                    contest->submission->seconds);
    } else {
        report->status = STATUS_FAILED;
        report->failed_case = alloc_string(label);
        finding_list_move(&report->findings, &outcome->findings);
    }
    report_drop_races(report);
}

bool timing_run(const Submission *submission, Course *course, const Exercise *exercise, Report *report,
                Error *error) {
    Contest contest = {.submission = submission, .exercise = exercise};
    submission_announce(submission, "Building the baselines");
    bool ok = contestants_build(&contest.contestants, submission, course, exercise, report, error);
    if (ok) submission_announce(submission, "Timing");
    ok = ok && open_sessions(&contest, error) && run_races(&contest, report, error);
    if (ok)
        conclude(&contest, report);
    else
        report_drop_races(report);
    session_close(&contest.yours);
    session_close(&contest.rivals);
    outcome_free(&contest.outcome);
    contestants_free(&contest.contestants);
    return ok;
}
