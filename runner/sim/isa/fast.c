// Quick versions of the forms that programs spend their time in. Each is one loop over whole rows, which the
// compiler turns into vector code. The tests hold these and the general functions to the same recordings.
#include "sim/isa/fast_lanes.h"
#include "sim/isa/operations.h"

// A destination may be the very row of a source, but never overlaps one otherwise.
#ifdef __clang__
#define INDEPENDENT_LANES
#else
#define INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

#define UNUSED __attribute__((unused))

typedef uint32_t Row32;
typedef uint64_t Row64;

#define EIGHT_BITS(n)                                                                                        \
    1u << (n), 2u << (n), 4u << (n), 8u << (n), 16u << (n), 32u << (n), 64u << (n), 128u << (n)
static const uint32_t lane_bits[ISA_LANES] = {EIGHT_BITS(0), EIGHT_BITS(8), EIGHT_BITS(16), EIGHT_BITS(24)};

// X(name, mnemonics, bits of d, of a and b, and of c, number of sources, the value of one lane)
// In the value, a, b and c are bits; x, y and z are the same as floats or doubles.
// clang-format off
#define ROW_FORMS(X)                                                                                         \
    X(add32, "add.s32 add.u32 add.s16 add.u16", 32, 32, 32, 2, a + b)                                        \
    X(add64, "add.s64 add.u64", 64, 64, 64, 2, a + b)                                                        \
    X(sub32, "sub.s32 sub.u32 sub.s16 sub.u16", 32, 32, 32, 2, a - b)                                        \
    X(sub64, "sub.s64 sub.u64", 64, 64, 64, 2, a - b)                                                        \
    X(neg32, "neg.s32", 32, 32, 32, 1, -a)                                                                   \
    X(neg64, "neg.s64", 64, 64, 64, 1, -a)                                                                   \
    X(abs32, "abs.s32", 32, 32, 32, 1, pick32((int32_t)a < 0, -a, a))                                        \
    X(mul32, "mul.lo.s32 mul.lo.u32 mul.lo.s16 mul.lo.u16", 32, 32, 32, 2, (a * b))                          \
    X(mul64, "mul.lo.s64 mul.lo.u64", 64, 64, 64, 2, (a * b))                                                \
    X(mad32, "mad.lo.s32 mad.lo.u32", 32, 32, 32, 3, (a * b) + c)                                            \
    X(mad64, "mad.lo.s64 mad.lo.u64", 64, 64, 64, 3, (a * b) + c)                                            \
    X(mul_wide_s32, "mul.wide.s32", 64, 32, 32, 2, SIGNED(a) * SIGNED(b))                                    \
    X(mul_wide_u32, "mul.wide.u32", 64, 32, 32, 2, (uint64_t)a * b)                                          \
    X(mul_wide_u16, "mul.wide.u16", 32, 32, 32, 2, (a & 0xffff) * (b & 0xffff))                              \
    X(mad_wide_s32, "mad.wide.s32", 64, 32, 64, 3, SIGNED(a) * SIGNED(b) + c)                                \
    X(mad_wide_u32, "mad.wide.u32", 64, 32, 64, 3, (uint64_t)a * b + c)                                      \
    X(mul_hi_s32, "mul.hi.s32", 32, 32, 32, 2, SIGNED(a) * SIGNED(b) >> 32)                                  \
    X(mul_hi_u32, "mul.hi.u32", 32, 32, 32, 2, (uint64_t)a * b >> 32)                                        \
    X(div_s32, "div.s32", 32, 32, 32, 2, b ? SIGNED(a) / SIGNED(b) : -1)                                     \
    X(div_u32, "div.u32", 32, 32, 32, 2, b ? a / b : UINT32_MAX)                                             \
    X(rem_s32, "rem.s32", 32, 32, 32, 2, b ? SIGNED(a) % SIGNED(b) : -1)                                     \
    X(rem_u32, "rem.u32", 32, 32, 32, 2, b ? a % b : UINT32_MAX)                                             \
    X(min_s32, "min.s32", 32, 32, 32, 2, (int32_t)a < (int32_t)b ? a : b)                                    \
    X(max_s32, "max.s32", 32, 32, 32, 2, (int32_t)a > (int32_t)b ? a : b)                                    \
    X(min_u32, "min.u32", 32, 32, 32, 2, a < b ? a : b)                                                      \
    X(max_u32, "max.u32", 32, 32, 32, 2, a > b ? a : b)                                                      \
    X(min_s64, "min.s64", 64, 64, 64, 2, (int64_t)a < (int64_t)b ? a : b)                                    \
    X(max_s64, "max.s64", 64, 64, 64, 2, (int64_t)a > (int64_t)b ? a : b)                                    \
    X(and32, "and.b32 and.b16", 32, 32, 32, 2, (a & b))                                                      \
    X(and64, "and.b64", 64, 64, 64, 2, (a & b))                                                              \
    X(or32, "or.b32 or.b16", 32, 32, 32, 2, a | b)                                                           \
    X(or64, "or.b64", 64, 64, 64, 2, a | b)                                                                  \
    X(xor32, "xor.b32 xor.b16", 32, 32, 32, 2, a ^ b)                                                        \
    X(xor64, "xor.b64", 64, 64, 64, 2, a ^ b)                                                                \
    X(not32, "not.b32 not.b16", 32, 32, 32, 1, ~a)                                                           \
    X(not64, "not.b64", 64, 64, 64, 1, ~a)                                                                   \
    X(shl32, "shl.b32 shl.b16", 32, 32, 32, 2, pick32(b < 32, a << (b & 31), 0))                             \
    X(shr_u32, "shr.u32 shr.b32", 32, 32, 32, 2, pick32(b < 32, a >> (b & 31), 0))                           \
    X(shr_u16, "shr.u16 shr.b16", 32, 32, 32, 2, pick32(b < 32, (a & 0xffff) >> (b & 31), 0))                \
    X(shr_s32, "shr.s32", 32, 32, 32, 2, (int32_t)a >> (b < 31 ? b : 31))                                    \
    X(shf_left, "shf.l.wrap.b32", 32, 32, 32, 3, funnel(a, b, 32 - c % 32))                                  \
    X(shf_right, "shf.r.wrap.b32", 32, 32, 32, 3, funnel(a, b, c % 32))                                      \
    X(bfe_u32, "bfe.u32", 32, 32, 32, 3, field_of(a, b, c))                                                  \
    X(prmt, "prmt.b32", 32, 32, 32, 3, permuted(a, b, c))                                                    \
    X(popc32, "popc.b32", 32, 32, 32, 1, __builtin_popcount(a))                                              \
    X(clz32, "clz.b32", 32, 32, 32, 1, a ? __builtin_clz(a) : 32)                                            \
    X(widen_s32, "cvt.s64.s32 cvt.u64.s32", 64, 32, 32, 1, SIGNED(a))                                        \
    X(widen_u32, "cvt.u64.u32 cvt.s64.u32", 64, 32, 32, 1, a)                                                \
    X(narrow64, "cvt.u32.u64 cvt.s32.s64 cvt.u32.s64 cvt.s32.u64", 32, 64, 64, 1, a)                         \
    X(low_u16, "cvt.u32.u16 cvt.u16.u32", 32, 32, 32, 1, (uint16_t)a)                                        \
    X(low_s16, "cvt.s32.s16", 32, 32, 32, 1, (int16_t)a)                                                     \
    X(low_u8, "cvt.u32.u8 cvt.u16.u8", 32, 32, 32, 1, (uint8_t)a)                                            \
    X(f32_of_s32, "cvt.rn.f32.s32", 32, 32, 32, 1, bits_of_float((float)(int32_t)a))                         \
    X(f32_of_u32, "cvt.rn.f32.u32", 32, 32, 32, 1, bits_of_float((float)a))                                  \
    X(f64_of_s32, "cvt.rn.f64.s32", 64, 32, 32, 1, f64((int32_t)a))                                          \
    X(f64_of_f32, "cvt.f64.f32", 64, 32, 32, 1, f64(x))                                                      \
    X(s32_of_f32, "cvt.rzi.s32.f32", 32, 32, 32, 1, truncated(x))                                            \
    X(add_f32, "add.f32 add.rn.f32", 32, 32, 32, 2, f32(x + y))                                              \
    X(sub_f32, "sub.f32 sub.rn.f32", 32, 32, 32, 2, f32(x - y))                                              \
    X(mul_f32, "mul.f32 mul.rn.f32", 32, 32, 32, 2, f32((x * y)))                                            \
    X(fma_f32, "fma.rn.f32", 32, 32, 32, 3, f32(fmaf(x, y, z)))                                              \
    X(div_f32, "div.rn.f32", 32, 32, 32, 2, f32(x / y))                                                      \
    X(rcp_f32, "rcp.rn.f32", 32, 32, 32, 1, f32(1 / x))                                                      \
    X(sqrt_f32, "sqrt.rn.f32", 32, 32, 32, 1, f32(sqrtf(x)))                                                 \
    X(neg_f32, "neg.f32", 32, 32, 32, 1, f32(-x))                                                            \
    X(abs_f32, "abs.f32", 32, 32, 32, 1, f32(fabsf(x)))                                                      \
    X(min_f32, "min.f32", 32, 32, 32, 2, least_f32(a, b))                                                    \
    X(max_f32, "max.f32", 32, 32, 32, 2, greatest_f32(a, b))                                                 \
    X(add_f64, "add.f64 add.rn.f64", 64, 64, 64, 2, f64(x + y))                                              \
    X(sub_f64, "sub.f64 sub.rn.f64", 64, 64, 64, 2, f64(x - y))                                              \
    X(mul_f64, "mul.f64 mul.rn.f64", 64, 64, 64, 2, f64((x * y)))                                            \
    X(fma_f64, "fma.rn.f64", 64, 64, 64, 3, f64(fma(x, y, z)))                                               \
    X(sqrt_f64, "sqrt.rn.f64", 64, 64, 64, 1, f64(sqrt(x)))                                                  \
    X(neg_f64, "neg.f64", 64, 64, 64, 1, f64(-x))                                                            \
    X(abs_f64, "abs.f64", 64, 64, 64, 1, f64(fabs(x)))                                                       \
    X(f32_of_f64, "cvt.rn.f32.f64", 32, 64, 64, 1, bits_of_float((float)x))                                  \
    X(copysign_f32, "copysign.f32", 32, 32, 32, 2, (a & SIGN32) | (b & ~SIGN32))                             \
    X(nearest_s32, "cvt.rni.s32.f32", 32, 32, 32, 1, truncated(nearbyintf(x)))                               \
    X(nearest_f32, "cvt.rni.f32.f32", 32, 32, 32, 1, f32(nearbyintf(x)))                                     \
    X(trunc_f32, "cvt.rzi.f32.f32", 32, 32, 32, 1, f32(truncf(x)))                                           \
    X(floor_f32, "cvt.rmi.f32.f32", 32, 32, 32, 1, f32(floorf(x)))                                           \
    X(saturate_f32, "cvt.sat.f32.f32", 32, 32, 32, 1, saturated(x))                                          \
    X(fma_down_f32, "fma.rm.f32", 32, 32, 32, 3, fused_down(x, y, z))                                        \
    X(ex2_f32, "ex2.approx.f32", 32, 32, 32, 1, f32(exp2(x)))                                                \
    X(ex2_ftz, "ex2.approx.ftz.f32", 32, 32, 32, 1, f32_flushed(exp2(x)))                                    \
    X(lg2_f32, "lg2.approx.f32", 32, 32, 32, 1, f32(log2(x)))                                                \
    X(rcp_ftz, "rcp.approx.ftz.f32", 32, 32, 32, 1, f32_flushed(1.0 / float_of(flushed(a))))                 \
    X(rsqrt_f32, "rsqrt.approx.f32", 32, 32, 32, 1, f32(1 / sqrt(x)))                                        \
    X(rsqrt_ftz, "rsqrt.approx.ftz.f32", 32, 32, 32, 1, f32(1 / sqrt(float_of(flushed(a)))))                 \
    X(f32_of_f16, "cvt.f32.f16", 32, 32, 32, 1, f32(widened_half(a)))                                        \
    X(f16_of_f32, "cvt.rn.f16.f32", 32, 32, 32, 1, narrowed_half(x))                                         \
    X(bf16_of_f32, "cvt.rn.bf16.f32", 32, 32, 32, 1, narrowed_bfloat(x))                                     \
    X(add_f16, "add.f16", 32, 32, 32, 2, fused_half(a, HALF_ONE, b))                                         \
    X(mul_f16, "mul.f16", 32, 32, 32, 2, fused_half(a, b, HALF_MINUS_ZERO))                                  \
    X(fma_f16, "fma.rn.f16", 32, 32, 32, 3, fused_half(a, b, c))                                             \
    X(add_f16x2, "add.f16x2", 32, 32, 32, 2, fused_halves(a, both_halves(HALF_ONE), b))                      \
    X(mul_f16x2, "mul.f16x2", 32, 32, 32, 2, fused_halves(a, b, both_halves(HALF_MINUS_ZERO)))               \
    X(fma_f16x2, "fma.rn.f16x2", 32, 32, 32, 3, fused_halves(a, b, c))                                       \
    X(div_f64, "div.rn.f64", 64, 64, 64, 2, f64(x / y))
// clang-format on

#define SIGNED(word) ((int64_t)(int32_t)(word))
#define AS_REAL(bits) _Generic((bits), uint32_t : float_of, uint64_t : double_of)(bits)

// Evaluates `value` for each lane i. With only some lanes active, it goes through a spare row.
#define FILL_ROW(bits, value)                                                                                \
    Row##bits spare[ISA_LANES], *row = isa_destination(frame, &instruction->destinations[0]);                \
    Row##bits *out = lanes == ISA_ALL_LANES ? row : spare;                                                   \
    INDEPENDENT_LANES for (unsigned i = 0; i < ISA_LANES; i++) out[i] = (value);                             \
    if (lanes != ISA_ALL_LANES) blend##bits(row, spare, lanes)

#define SOURCE_ROW(bits, index) ((const Row##bits *)isa_source(frame, &instruction->sources[index]))

static VECTOR_CODE void blend32(Row32 *restrict row, const Row32 *restrict values, uint32_t lanes) {
    for (unsigned i = 0; i < ISA_LANES; i++) row[i] = pick32(lanes & lane_bits[i], values[i], row[i]);
}

static VECTOR_CODE void blend64(Row64 *restrict row, const Row64 *restrict values, uint32_t lanes) {
    for (unsigned i = 0; i < ISA_LANES; i++) row[i] = pick64(lanes & lane_bits[i], values[i], row[i]);
}

// A source that the form lacks is stood in for by its first, and never read.
#define DEFINE_ROW_FORM(name, mnemonics, d_bits, ab_bits, c_bits, count, value)                              \
    HELPER Row##d_bits name##_lane(Row##ab_bits a, Row##ab_bits b, Row##c_bits c) {                          \
        UNUSED __auto_type x = AS_REAL(a);                                                                   \
        UNUSED __auto_type y = AS_REAL(b);                                                                   \
        UNUSED __auto_type z = AS_REAL(c);                                                                   \
        return (value);                                                                                      \
    }                                                                                                        \
    static VECTOR_CODE void name(const IsaInstruction *instruction, void *frame, uint32_t lanes) {           \
        const Row##ab_bits *a = SOURCE_ROW(ab_bits, 0), *b = SOURCE_ROW(ab_bits, (count) > 1);               \
        const Row##c_bits *c = SOURCE_ROW(c_bits, (count) > 2 ? 2 : 0);                                      \
        FILL_ROW(d_bits, name##_lane(a[i], b[i], c[i]));                                                     \
    }
ROW_FORMS(DEFINE_ROW_FORM)

#define DEFINE_SHIFT64(name, value)                                                                          \
    static VECTOR_CODE void name(const IsaInstruction *instruction, void *frame, uint32_t lanes) {           \
        const Row64 *a = SOURCE_ROW(64, 0);                                                                  \
        const Row32 *b = SOURCE_ROW(32, 1);                                                                  \
        FILL_ROW(64, value);                                                                                 \
    }
DEFINE_SHIFT64(shl64, pick64(b[i] < 64, a[i] << (uint64_t)(b[i] & 63), 0))
DEFINE_SHIFT64(shr_u64, pick64(b[i] < 64, a[i] >> (uint64_t)(b[i] & 63), 0))
DEFINE_SHIFT64(shr_s64, (int64_t)a[i] >> (b[i] < 63 ? b[i] : 63))

#define DEFINE_MOVES(bits)                                                                                   \
    static VECTOR_CODE void copy##bits(const IsaInstruction *instruction, void *frame, uint32_t lanes) {     \
        const Row##bits *a = SOURCE_ROW(bits, 0);                                                            \
        FILL_ROW(bits, a[i]);                                                                                \
    }                                                                                                        \
    static VECTOR_CODE void select##bits(const IsaInstruction *instruction, void *frame, uint32_t lanes) {   \
        const Row##bits *a = SOURCE_ROW(bits, 0), *b = SOURCE_ROW(bits, 1);                                  \
        uint32_t first = isa_predicate(frame, &instruction->sources[2]);                                     \
        FILL_ROW(bits, pick##bits((first & lane_bits[i]), a[i], b[i]));                                      \
    }
DEFINE_MOVES(32)
DEFINE_MOVES(64)

static VECTOR_CODE void pack64(const IsaInstruction *instruction, void *frame, uint32_t lanes) {
    const Row32 *low = SOURCE_ROW(32, 0), *high = SOURCE_ROW(32, 1);
    FILL_ROW(64, (uint64_t)high[i] << 32 | low[i]);
}

static VECTOR_CODE void pack32(const IsaInstruction *instruction, void *frame, uint32_t lanes) {
    const Row32 *low = SOURCE_ROW(32, 0), *high = SOURCE_ROW(32, 1);
    FILL_ROW(32, high[i] << 16 | (low[i] & 0xffff));
}

static VECTOR_CODE void unpack64(const IsaInstruction *instruction, void *frame, uint32_t lanes) {
    const Row64 *whole = SOURCE_ROW(64, 0);
    for (unsigned half = 0; half < 2; half++) {
        Row32 values[ISA_LANES];
        for (unsigned i = 0; i < ISA_LANES; i++) values[i] = whole[i] >> (32 * half);
        blend32(isa_destination(frame, &instruction->destinations[half]), values, lanes);
    }
}

HELPER void set_predicate(const IsaInstruction *instruction, void *frame, unsigned index, uint32_t lanes,
                          uint32_t holds) {
    uint32_t *predicate = isa_destination(frame, &instruction->destinations[index]);
    *predicate = (*predicate & ~lanes) | (holds & lanes);
}

#define DEFINE_LOGIC(name, value)                                                                            \
    static VECTOR_CODE void name(const IsaInstruction *instruction, void *frame, uint32_t lanes) {           \
        uint32_t a = isa_predicate(frame, &instruction->sources[0]);                                         \
        UNUSED uint32_t b = isa_predicate(frame, &instruction->sources[instruction->source_count - 1]);      \
        set_predicate(instruction, frame, 0, lanes, value);                                                  \
    }
DEFINE_LOGIC(copy_predicate, a)
DEFINE_LOGIC(not_predicate, ~a)
DEFINE_LOGIC(and_predicates, (a & b))
DEFINE_LOGIC(or_predicates, a | b)
DEFINE_LOGIC(xor_predicates, a ^ b)

// The lanes in each order are gathered first, so one function serves every comparison of a type.
HELPER uint32_t lanes_where(unsigned comparison, uint32_t less, uint32_t equal, uint32_t greater) {
    return (comparison & ORDER_LESS ? less : 0) | (comparison & ORDER_EQUAL ? equal : 0) |
           (comparison & ORDER_GREATER ? greater : 0) |
           (comparison & ORDER_NONE ? ~(less | equal | greater) : 0);
}

#define DEFINE_COMPARISON(name, bits, view, is_real)                                                         \
    static VECTOR_CODE void name(const IsaInstruction *instruction, void *frame, uint32_t lanes) {           \
        const Row##bits *a = SOURCE_ROW(bits, 0), *b = SOURCE_ROW(bits, 1);                                  \
        uint32_t less = 0, equal = 0, greater = 0;                                                           \
        for (unsigned i = 0; i < ISA_LANES; i++) {                                                           \
            less |= lane_bits[i] & -(uint32_t)(view(a[i]) < view(b[i]));                                     \
            equal |= lane_bits[i] & -(uint32_t)(view(a[i]) == view(b[i]));                                   \
            if (is_real) greater |= lane_bits[i] & -(uint32_t)(view(a[i]) > view(b[i]));                     \
        }                                                                                                    \
        if (!(is_real)) greater = ~(less | equal);                                                           \
        set_predicate(instruction, frame, 0, lanes,                                                          \
                      lanes_where(instruction->form->comparison, less, equal, greater));                     \
    }
DEFINE_COMPARISON(compare_s16, 32, (int16_t), false)
DEFINE_COMPARISON(compare_u16, 32, (uint16_t), false)
DEFINE_COMPARISON(compare_s32, 32, (int32_t), false)
DEFINE_COMPARISON(compare_u32, 32, (uint32_t), false)
DEFINE_COMPARISON(compare_s64, 64, (int64_t), false)
DEFINE_COMPARISON(compare_u64, 64, (uint64_t), false)
DEFINE_COMPARISON(compare_f32, 32, float_of, true)
DEFINE_COMPARISON(compare_f64, 64, double_of, true)

static IsaExecute *fast_comparison(const IsaInstruction *instruction) {
    static IsaExecute *const by_type[PTX_TYPE_COUNT] = {
        [PTX_S16] = compare_s16, [PTX_U16] = compare_u16, [PTX_B16] = compare_u16, [PTX_S32] = compare_s32,
        [PTX_U32] = compare_u32, [PTX_B32] = compare_u32, [PTX_S64] = compare_s64, [PTX_U64] = compare_u64,
        [PTX_B64] = compare_u64, [PTX_F32] = compare_f32, [PTX_F64] = compare_f64,
    };
    const IsaForm *form = instruction->form;
    bool plain = instruction->destination_count == 1 && form->mode == MODE_NONE && !(form->flags & FLAG_FTZ);
    return plain ? by_type[form->source_types[0]] : NULL;
}

static IsaExecute *fast_move(const IsaInstruction *instruction) {
    unsigned bits = instruction->form->bits, to = instruction->destination_count,
             from = instruction->source_count;
    if (bits == 64 && to + from == 3) return to == 2 ? unpack64 : pack64;
    if (bits == 32 && to == 1 && from == 2) return pack32;
    if (bits > 64 || to + from != 2) return NULL;
    return bits == 1 ? copy_predicate : bits == 64 ? copy64 : copy32;
}

#define ROW_FORM_ENTRY(name, mnemonics, ...) {mnemonics, name},
static const struct {
    const char *mnemonics;
    IsaExecute *execute;
} by_mnemonic[] = {{"shl.b64", shl64},           {"shr.u64 shr.b64", shr_u64}, {"shr.s64", shr_s64},
                   {"not.pred", not_predicate},  {"and.pred", and_predicates}, {"or.pred", or_predicates},
                   {"xor.pred", xor_predicates}, ROW_FORMS(ROW_FORM_ENTRY)};

IsaExecute *isa_fast_path(const PtxMnemonic *mnemonic, const IsaInstruction *instruction) {
    if (!VECTOR_CODE_RUNS) return NULL;
    if (strcmp(mnemonic->opcode, "mov") == 0) return fast_move(instruction);
    if (strcmp(mnemonic->opcode, "setp") == 0) return fast_comparison(instruction);
    if (strcmp(mnemonic->opcode, "selp") == 0) return instruction->form->bits == 64 ? select64 : select32;
    for (size_t i = 0; i < COUNT_OF(by_mnemonic); i++) {
        const char *mnemonics = by_mnemonic[i].mnemonics;
        if (mnemonics[0] == mnemonic->text[0] && isa_word_in(mnemonic->text, mnemonics, ' '))
            return by_mnemonic[i].execute;
    }
    return NULL;
}
