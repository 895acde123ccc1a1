// The instruction set against a GPU's recorded results. docs/instructions.md explains the method.
#include <inttypes.h>
#include <stdlib.h>

#include "instructions/recording.h"
#include "instructions/replay.h"
#include "unit/suites.h"

static Forms forms;
static Recording recording;

static void load(void) {
    Error error = {0};
    const char *other = getenv("RECORDING");
    bool loaded =
        forms_load(&forms, &error) && recording_load(other ? other : RECORDING_PATH, &recording, &error);
    ck_assert_msg(loaded, "%s", error.message);
}

static void unload(void) {
    forms_free(&forms);
    recording_free(&recording);
}

static void report_difference(const Form *form, unsigned sample, uint64_t result, uint64_t recorded) {
    static FormColumn inputs[FORM_MAX_INPUTS];
    inputs_fill(form, inputs);
    Text shown = {0};
    for (unsigned i = 0; i < form->input_count; i++) text_format(&shown, " %" PRIx64, inputs[i][sample]);
    ck_abort_msg("%s: inputs%s give %" PRIx64 ", but %" PRIx64 " on the GPU", form->text, text_view(&shown),
                 result, recorded);
}

static void check_form(const Form *form, ReplayStyle style, bool *rows_used) {
    static FormColumn results[FORM_MAX_OUTPUTS], expected[FORM_MAX_OUTPUTS];
    const Recorded *recorded = recording_find(&recording, form);
    if (!recorded) ck_abort_msg("%s: not recorded; run `make record-instructions`", form->text);
    Error error = {0};
    if (!replay_form(form, style, results, rows_used, &error))
        ck_abort_msg("%s: %s", form->text, error.message);
    uint64_t digest = recording_digest(form, results);
    if (!recording_values(recorded, form, expected)) {
        ck_assert_msg(digest == recorded->digest, "%s: the results differ from the GPU's", form->text);
        return;
    }
    for (unsigned i = 0; i < form->output_count; i++)
        for (unsigned sample = 0; sample < FORM_SAMPLES; sample++)
            if (!replay_agrees(form, form->output_types[i], results[i][sample], expected[i][sample]))
                report_difference(form, sample, results[i][sample], expected[i][sample]);
}

START_TEST(every_form_matches_the_gpu_and_every_opcode_has_one) {
    load();
    AUTO_FREE bool *rows_used = alloc_zeroed(isa_opcode_count, sizeof *rows_used);
    for (size_t i = 0; i < forms.count; i++) check_form(&forms.items[i], (ReplayStyle)_i, rows_used);
    for (size_t i = 0; i < isa_opcode_count; i++)
        ck_assert_msg(rows_used[i], "no form in %s uses %s (%s)", FORMS_PATH, isa_opcodes[i].name,
                      isa_opcodes[i].meaning);
    unload();
}
END_TEST

START_TEST(an_approximate_result_may_stray_only_so_far) {
    Form form = {.relative_error = 0x1p-22};
    uint32_t one = bits_of_float(1);
    ck_assert(replay_agrees(&form, PTX_F32, one + 2, one));
    ck_assert(!replay_agrees(&form, PTX_F32, one + 3, one));
    ck_assert(!replay_agrees(&form, PTX_F32, 0x7fffffff, one));
    ck_assert(!replay_agrees(&form, PTX_F32, 0x7f800000, 0x7f7fffff));
    ck_assert(!replay_agrees(&form, PTX_F32, 0x7f800000, 0xff800000));
    ck_assert(!replay_agrees(&form, PTX_F16X2, 0x3c013c00, 0x3c003c00));
}
END_TEST

SUITE(instructions) {
    tcase_add_loop_test(tests, every_form_matches_the_gpu_and_every_opcode_has_one, 0, REPLAY_STYLE_COUNT);
    tcase_add_test(tests, an_approximate_result_may_stray_only_so_far);
}
