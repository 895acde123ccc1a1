// What the instruction set tells the machine, and what it refuses. Results are tested in instructions_test.c.
#include <string.h>

#include "instructions/forms.h"
#include "sim/isa/form.h"
#include "unit/suites.h"

enum { FRAME_SIZE = 4096 };

static PtxModule *module;
static IsaDecoder *decoder;
static IsaInstruction instruction;
static _Alignas(ISA_FRAME_ALIGNMENT) char frame[FRAME_SIZE];

static void release(void) {
    isa_decoder_free(decoder);
    ptx_free(module);
}

static bool decode(const char *statement) {
    AUTO_FREE char *text = alloc_format(".version 9.0 .entry k() { .reg .pred p, q; .reg .b16 h, i;"
                                        ".reg .b32 a, b, c, d; .reg .b64 x, y; %s; }",
                                        statement);
    Error error = {0};
    module = ptx_parse(text, strlen(text), &error);
    ck_assert_msg(module, "%s", error.message);
    decoder = isa_decoder_new(module->functions[0]);
    return isa_decode(decoder, module->functions[0]->instructions, &instruction);
}

static void fill(const IsaOperand *operand, int64_t first, int64_t step) {
    uint64_t values[ISA_LANES];
    for (int lane = 0; lane < ISA_LANES; lane++) values[lane] = first + lane * step;
    isa_write(frame, operand, ISA_ALL_LANES, values);
}

static uint64_t result_in(unsigned lane) {
    uint64_t values[ISA_LANES];
    isa_read(frame, &instruction.destinations[0], values);
    return values[lane];
}

static const char *const refused[] = {
    "ld.global.u32 a, [x]",
    "mov.u32 a, %tid.x",
    "frobnicate.u32 a, b",
    "add a, b, c",
    "add.s32 a, b",
    "add.s32 a, b, c, a",
    "add.s32 1, b, c",
    "add.s32 a, _, c",
    "add.s64 a, b, c",
    "add.s32 a, p, c",
    "add.s32 a, b.h0, c",
    "add.s32 a, -b, c",
    "add.rs.f32 a, b, c",
    "add.f32x2 x, y, y",
    "max.f32 a, b, c, a",
    "mov.b64 {a, b, c}, x",
    "shfl.up.b32 a, b, 1, 0",
    "cvt.rn.satfinite.e2m1x2.f32 h, a, b",
    "cvt.pack.sat.u4.s32.b32 a, b, c, 0",
    "vadd.u32.u32.u32.sat a, b, c",
    "vadd.s32.s32.s32 a.h1, b, c, a",
    "vadd.s32.s32.s32.min a, b, c, a",
    "mma.sync.aligned.m8n8k32.row.col.s32.s4.s4.s32 {a, b}, {a}, {b}, {a, b}",
    "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {a, b}, {a, b}, {c}, {a, b}",
};

START_TEST(a_form_that_it_lacks_is_refused) {
    ck_assert_msg(!decode(refused[_i]), "%s", refused[_i]);
}
END_TEST

static const struct {
    const char *statement;
    IsaClass category;
    IsaFlow flow;
    unsigned destinations, sources;
} described[] = {
    {"mad.lo.s32 a, b, 3, c", ISA_INTEGER, ISA_FLOW_MIX, 1, 3},
    {"fma.rn.f32 a, b, c, a", ISA_FLOAT, ISA_FLOW_MIX, 1, 3},
    {"setp.lt.f64 p|q, x, y", ISA_DOUBLE, ISA_FLOW_MIX, 2, 2},
    {"add.bf16x2 a, b, c", ISA_HALF, ISA_FLOW_MIX, 1, 2},
    {"ex2.approx.f32 a, b", ISA_SPECIAL, ISA_FLOW_MIX, 1, 1},
    {"cvt.u32.u64 a, x", ISA_CONVERT, ISA_FLOW_MIX, 1, 1},
    {"mov.b32 a, b", ISA_MOVE, ISA_FLOW_COPY, 1, 1},
    {"mov.b32 {h, i}, a", ISA_MOVE, ISA_FLOW_BITWISE, 2, 1},
    {"prmt.b32 a, b, c, 0x5410", ISA_INTEGER, ISA_FLOW_BITWISE, 1, 3},
    {"selp.b32 a, b, c, p", ISA_MOVE, ISA_FLOW_SELECT, 1, 3},
    {"shfl.sync.idx.b32 a|p, b, 0, 31, c", ISA_SHUFFLE, ISA_FLOW_SHUFFLE, 2, 4},
    {"vote.sync.ballot.b32 a, p, c", ISA_VOTE, ISA_FLOW_WARP, 1, 2},
    {"mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {a, b}, {c}, {c}, {a, b}", ISA_TENSOR, ISA_FLOW_WARP, 2,
     4},
};

START_TEST(an_instruction_describes_itself) {
    ck_assert(decode(described[_i].statement));
    ck_assert_int_eq(instruction.category, described[_i].category);
    ck_assert_int_eq(instruction.flow, described[_i].flow);
    ck_assert_uint_eq(instruction.destination_count, described[_i].destinations);
    ck_assert_uint_eq(instruction.source_count, described[_i].sources);
    bool has_members = instruction.category == ISA_SHUFFLE || instruction.category == ISA_VOTE;
    ck_assert_ptr_eq(instruction.member_mask,
                     has_members ? &instruction.sources[instruction.source_count - 1] : NULL);
}
END_TEST

START_TEST(a_destination_may_be_a_source) {
    ck_assert(decode("mad.lo.s32 a, a, a, a"));
    fill(&instruction.sources[0], 0, 1);
    instruction.execute(&instruction, frame, ISA_ALL_LANES);
    instruction.execute(&instruction, frame, 1 << 2);
    ck_assert_uint_eq(result_in(2), 6 * 6 + 6);
    ck_assert_uint_eq(result_in(31), 31 * 31 + 31);
}
END_TEST

START_TEST(a_shuffle_names_the_lanes_that_it_reads) {
    ck_assert(decode("shfl.sync.down.b32 a, a, 3, 0x101f, -1")); // two segments of 16
    uint8_t from[ISA_LANES];
    ck_assert_uint_eq(isa_shuffle_sources(&instruction, frame, from), 0x1fff1fff);
    ck_assert_uint_eq(from[12], 15);
    ck_assert_uint_eq(from[13], 13);
    fill(&instruction.sources[0], 100, 1);
    instruction.execute(&instruction, frame, ISA_ALL_LANES);
    ck_assert_uint_eq(result_in(16), 119);
}
END_TEST

START_TEST(a_selection_names_the_lanes_that_take_the_first) {
    ck_assert(decode("slct.u32.s32 a, 1, 2, c"));
    fill(&instruction.sources[2], -4, 1);
    ck_assert_uint_eq(isa_selection(&instruction, frame), 0xfffffff0);
}
END_TEST

START_TEST(a_vote_counts_only_lanes_that_take_part) {
    ck_assert(decode("vote.sync.ballot.b32 a, p, -1"));
    fill(&instruction.sources[0], 1, 0);
    instruction.execute(&instruction, frame, 0xff);
    ck_assert_uint_eq(result_in(7), 0xff);
}
END_TEST

// Those whose fast paths do their own rounding.
static const char *const rounded[] = {
    "fma.rm.f32 d, a, b, c",   "fma.rn.f16x2 d, a, b, c", "add.f16x2 d, a, b",    "mul.f16x2 d, a, b",
    "cvt.f32.f16 d, h",        "cvt.rn.f16.f32 h, a",     "cvt.rn.bf16.f32 h, a", "cvt.rni.s32.f32 d, a",
    "ex2.approx.ftz.f32 d, a", "rcp.approx.ftz.f32 d, a",
};

// Random bits are thinned out in some rounds, which makes ties and exact results common.
static void fill_at_random(const IsaOperand *operand, unsigned round, uint64_t *seed) {
    static const uint32_t masks[] = {UINT32_MAX, 0xfe03fe03, 0xbfc00003, 0xc7ffc7ff};
    uint64_t values[ISA_LANES];
    for (int lane = 0; lane < ISA_LANES; lane++)
        values[lane] = inputs_random(++*seed) & masks[round % COUNT_OF(masks)];
    isa_write(frame, operand, ISA_ALL_LANES, values);
}

START_TEST(a_fast_path_rounds_like_the_general_function) {
    ck_assert(decode(rounded[_i]));
    uint64_t seed = 0, fast[ISA_LANES], general[ISA_LANES];
    for (unsigned round = 0; round < 10000; round++) {
        for (unsigned i = 0; i < instruction.source_count; i++)
            fill_at_random(&instruction.sources[i], round, &seed);
        instruction.execute(&instruction, frame, ISA_ALL_LANES);
        isa_read(frame, instruction.destinations, fast);
        isa_execute_lanes(&instruction, frame, ISA_ALL_LANES);
        isa_read(frame, instruction.destinations, general);
        if (memcmp(fast, general, sizeof fast) != 0) ck_abort_msg("%s, round %u", rounded[_i], round);
    }
}
END_TEST

SUITE(isa) {
    tcase_add_checked_fixture(tests, NULL, release);
    tcase_add_loop_test(tests, a_fast_path_rounds_like_the_general_function, 0, COUNT_OF(rounded));
    tcase_add_loop_test(tests, a_form_that_it_lacks_is_refused, 0, COUNT_OF(refused));
    tcase_add_loop_test(tests, an_instruction_describes_itself, 0, COUNT_OF(described));
    tcase_add_test(tests, a_destination_may_be_a_source);
    tcase_add_test(tests, a_shuffle_names_the_lanes_that_it_reads);
    tcase_add_test(tests, a_selection_names_the_lanes_that_take_the_first);
    tcase_add_test(tests, a_vote_counts_only_lanes_that_take_part);
}
