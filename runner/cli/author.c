// The commands for people who write lessons.
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "cli/commands.h"
#include "judge/verify.h"
#include "ui/console.h"

typedef struct {
    Verifier verifier;
    Claims claims;
    size_t totals[3], of_exercise[3]; // by Proof
    Strings obstacles;                // why this exercise's checks were skipped
    Strings failures; // one mistake in a lesson may fail all its checks alike, and is shown once
    bool lesson_broken;
} Verification;

static int prove(void *context, size_t job, Text *detail) {
    const Verification *verification = context;
    return verify_claim(&verification->verifier, &verification->claims.items[job], detail);
}

static void add_failure(Page *page, const Claim *claim, const char *detail) {
    AUTO_FREE char *expectation = verify_describe(claim);
    page_say(page, 0, STYLE_BAD, "✗ %s: expected that %s, but", claim->exercise->id, expectation);
    AUTO_STRINGS Strings lines = strings_split(*detail ? detail : "the check itself crashed", '\n');
    for (size_t i = 0; i < lines.count; i++) {
        Line line = {0};
        line_format(&line, STYLE_PLAIN, "    %s", lines.items[i]);
        page_add(page, &line);
    }
}

static void add_success(Page *page, const Claim *claim, const Verification *verification) {
    const size_t *tally = verification->of_exercise;
    AUTO_TEXT Text skipped = {0};
    if (tally[PROOF_SKIPPED]) text_format(&skipped, "; %zu more cannot run here", tally[PROOF_SKIPPED]);
    for (size_t i = 0; i < verification->obstacles.count; i++)
        text_format(&skipped, " (%s)", verification->obstacles.items[i]);
    page_say(page, 0, STYLE_GOOD, "✓ %s: %zu checks%s", claim->exercise->id, tally[PROOF_HELD],
             text_view(&skipped));
}

static void collect(void *context, size_t job, int result, const char *detail) {
    Verification *verification = context;
    const Claim *claim = &verification->claims.items[job];
    Proof proof = result == PROOF_HELD || result == PROOF_SKIPPED ? (Proof)result : PROOF_FAILED;
    size_t *tally = verification->of_exercise;
    verification->totals[proof]++;
    tally[proof]++;
    verification->lesson_broken |= proof == PROOF_FAILED && !claim->exercise->description;
    if (proof == PROOF_SKIPPED && !strings_contain(&verification->obstacles, detail))
        strings_add(&verification->obstacles, detail);
    Page page = console_page(stdout);
    if (proof == PROOF_FAILED && !(*detail && strings_contain(&verification->failures, detail))) {
        add_failure(&page, claim, detail);
        strings_add(&verification->failures, detail);
    }
    if (job + 1 == verification->claims.count || claim[1].exercise != claim->exercise) {
        if (!tally[PROOF_FAILED]) add_success(&page, claim, verification);
        memset(tally, 0, sizeof verification->of_exercise);
        strings_free(&verification->obstacles);
        strings_free(&verification->failures);
    }
    console_print(stdout, &page);
}

static bool list_claims(Context *context, Claims *claims) {
    size_t count = context->argument_count ? context->argument_count : context->course->count;
    for (size_t i = 0; i < count; i++) {
        Exercise *exercise = context->argument_count
                                 ? course_find(context->course, context->arguments[i], &context->error)
                                 : &context->course->exercises[i];
        if (!exercise) return false;
        verify_list_claims(claims, exercise, context->options.given[OPTION_ONLY_SOLUTIONS]);
    }
    return true;
}

Exit command_author_verify(Context *context) {
    if (!context_open_course(context) || !course_proofread(context->course, &context->error))
        return EXIT_FAULT;
    Verification verification = {
        .verifier = {context->course, &context->lab, context->options.backend, context->options.seed}};
    bool ok = list_claims(context, &verification.claims) && context_open_lab(context);
    AUTO_FREE char *obstacle =
        ok && context->options.backend == BACKEND_GPU ? lab_gpu_obstacle(&context->lab, 0) : NULL;
    if (obstacle) ok = error_set(&context->error, "--backend gpu needs a GPU, but %s", obstacle);
    ok = ok &&
         pool_run(&(Pool){verification.claims.count, context->options.jobs, &verification, prove, collect},
                  &context->error);
    free(verification.claims.items);
    strings_free(&verification.obstacles);
    strings_free(&verification.failures);
    const size_t *totals = verification.totals;
    if (ok)
        printf("%zu passed, %zu failed, %zu skipped\n", totals[PROOF_HELD], totals[PROOF_FAILED],
               totals[PROOF_SKIPPED]);
    return verification.lesson_broken ? EXIT_FAULT : totals[PROOF_FAILED] ? EXIT_NOT_PASSED : EXIT_PASSED;
}
