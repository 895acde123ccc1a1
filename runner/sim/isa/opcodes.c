// Every instruction that touches only registers. The first row that fits an instruction decodes it.
#include "sim/isa/operations.h"

#define INTEGERS "s16 u16 s32 u32 s64 u64"
#define WORDS "s32 u32"
#define LONG_WORDS "s32 u32 s64 u64"
#define BITS "b16 b32 b64"
#define HALVES "f16 f16x2 bf16 bf16x2"
#define REALS "f32 f64 " HALVES
#define SCALARS "s8 u8 " INTEGERS " f16 bf16 f32 f64"
#define COMPARABLE BITS " " INTEGERS " " REALS
#define ROUNDINGS "rn rz rm rp"
#define ARITHMETIC ROUNDINGS " ftz sat"
#define ORDERS "eq ne lt le gt ge"
#define COMPARISONS ORDERS " lo ls hi hs equ neu ltu leu gtu geu num nan and or xor ftz"
#define EXTREMES "ftz NaN xorsign abs"
#define SECOND_STEP "sat add min max"

// The columns from `category` to `execute`.
#define INTEGER(function) ISA_INTEGER, ISA_FLOW_MIX, function, NULL
#define BITWISE(function) ISA_INTEGER, ISA_FLOW_BITWISE, function, NULL
#define FLOATING(function) ISA_FLOAT, ISA_FLOW_MIX, function, NULL
#define SPECIAL(function) ISA_SPECIAL, ISA_FLOW_MIX, function, NULL
#define CONVERT(function) ISA_CONVERT, ISA_FLOW_MIX, function, NULL
#define PACK(function) ISA_CONVERT, ISA_FLOW_BITWISE, function, NULL
#define SELECT(function) ISA_MOVE, ISA_FLOW_SELECT, function, NULL
#define WARP(category, function) category, ISA_FLOW_WARP, NULL, function

// clang-format off
const IsaOpcode isa_opcodes[] = {
    {"mov", "pred b128 " COMPARABLE, "v2 v4", "move", ISA_MOVE, ISA_FLOW_COPY, NULL, move_execute,
     "copy, pack or unpack"},
    {"selp", COMPARABLE, "", "0=00p", SELECT(compare_select), "a if c holds, else b"},
    {"slct", COMPARABLE, "ftz", "0=001", SELECT(compare_select), "a if c >= 0, else b"},
    {"setp", BITS " " INTEGERS, COMPARISONS, "p?p=00?p", INTEGER(compare_setp), "compare into predicates"},
    {"setp", REALS, COMPARISONS, "p?p=00?p", FLOATING(compare_setp), "compare into predicates"},
    {"set", BITS " " INTEGERS, COMPARISONS, "0=11?p", INTEGER(compare_set), "compare into all ones or 0"},
    {"set", COMPARABLE, COMPARISONS, "0=11?p", FLOATING(compare_set), "compare into 1.0, all ones or 0"},

    {"add", INTEGERS " s16x2 u16x2", "sat cc", "0=00", INTEGER(integer_add), "a + b"},
    {"sub", INTEGERS, "sat cc", "0=00", INTEGER(integer_sub), "a - b"},
    {"addc", LONG_WORDS, "cc", "0=00", INTEGER(integer_addc), "a + b + carry"},
    {"subc", LONG_WORDS, "cc", "0=00", INTEGER(integer_subc), "a - b - borrow"},
    {"mul.wide", "s16 u16 " WORDS, "", "w=00", INTEGER(integer_mad), "all of a * b"},
    {"mad.wide", "s16 u16 " WORDS, "", "w=00w", INTEGER(integer_mad), "all of a * b, plus c"},
    {"mul", INTEGERS, "lo hi", "0=00", INTEGER(integer_mad), "one half of a * b"},
    {"mad", INTEGERS, "lo hi sat cc", "0=000", INTEGER(integer_mad), "one half of a * b, plus c"},
    {"madc", LONG_WORDS, "lo hi cc", "0=000", INTEGER(integer_madc), "one half of a * b, plus c and carry"},
    {"mul24", WORDS, "lo hi", "0=00", INTEGER(integer_mad24), "32 bits of a product of 24-bit numbers"},
    {"mad24", WORDS, "lo hi sat", "0=000", INTEGER(integer_mad24), "the same, plus c"},
    {"sad", INTEGERS, "", "0=000", INTEGER(integer_sad), "|a - b| + c"},
    {"div", INTEGERS, "", "0=00", INTEGER(integer_div), "a / b, towards zero"},
    {"rem", INTEGERS, "", "0=00", INTEGER(integer_rem), "the remainder of a / b"},
    {"abs", "s16 s32 s64", "", "0=0", INTEGER(integer_abs), "|a|"},
    {"neg", "s16 s32 s64", "", "0=0", INTEGER(integer_neg), "-a"},
    {"min", INTEGERS " s16x2 u16x2", "relu", "0=00", INTEGER(integer_min), "the lesser"},
    {"max", INTEGERS " s16x2 u16x2", "relu", "0=00", INTEGER(integer_max), "the greater"},
    {"dp4a", WORDS, "", "u=01u", INTEGER(integer_dp4a), "dot product of four bytes, plus c"},
    {"dp2a", WORDS, "lo hi", "u=01u", INTEGER(integer_dp2a), "two halves of a dot two bytes of b, plus c"},

    {"and", "pred " BITS, "", "0=00", BITWISE(bits_and), "a & b"},
    {"or", "pred " BITS, "", "0=00", BITWISE(bits_or), "a | b"},
    {"xor", "pred " BITS, "", "0=00", BITWISE(bits_xor), "a ^ b"},
    {"not", "pred " BITS, "", "0=0", BITWISE(bits_not), "~a"},
    {"cnot", BITS, "", "0=0", INTEGER(bits_cnot), "1 if a is 0, else 0"},
    {"lop3", "b32", "", "0=000u", BITWISE(bits_lop3), "the function of a, b and c with truth table d"},
    {"shl", BITS, "", "0=0u", BITWISE(bits_shl), "a << b"},
    {"shr", BITS " " INTEGERS, "", "0=0u", BITWISE(bits_shr), "a >> b"},
    {"shf", "b32", "l r clamp wrap", "0=00u", BITWISE(bits_shf), "a word of b:a, shifted by c"},
    {"popc", "b32 b64", "", "u=0", INTEGER(bits_popc), "how many bits are set"},
    {"clz", "b32 b64", "", "u=0", INTEGER(bits_clz), "how many zeros lead"},
    {"bfind", LONG_WORDS, "shiftamt", "u=0", INTEGER(bits_bfind), "the highest bit that is not a sign"},
    {"fns", "b32", "", "0=0uu", INTEGER(bits_fns), "the c-th set bit of a, counting from bit b"},
    {"brev", "b32 b64", "", "0=0", BITWISE(bits_brev), "the bits in reverse order"},
    {"bfe", LONG_WORDS, "", "0=0uu", BITWISE(bits_bfe), "c bits of a, from bit b"},
    {"bfi", "b32 b64", "", "0=00uu", BITWISE(bits_bfi), "b, with d bits of a put in at bit c"},
    {"bmsk", "b32", "clamp wrap", "0=uu", INTEGER(bits_bmsk), "b ones, from bit a"},
    {"szext", WORDS, "clamp wrap", "0=0u", BITWISE(bits_szext), "extend the low b bits of a"},
    {"prmt", "b32", "f4e b4e rc8 ecl ecr rc16", "0=000", BITWISE(bits_prmt), "four bytes of b:a, picked by c"},

    {"add", REALS, ARITHMETIC, "0=00", FLOATING(floating_add), "a + b"},
    {"sub", REALS, ARITHMETIC, "0=00", FLOATING(floating_sub), "a - b"},
    {"mul", REALS, ARITHMETIC, "0=00", FLOATING(floating_mul), "a * b"},
    {"fma", REALS, ARITHMETIC " relu", "0=000", FLOATING(floating_fma), "a * b + c, rounded once"},
    {"mad", "f32 f64", ARITHMETIC, "0=000", FLOATING(floating_fma), "the same as fma"},
    {"abs", REALS, "ftz", "0=0", FLOATING(floating_abs), "|a|"},
    {"neg", REALS, "ftz", "0=0", FLOATING(floating_neg), "-a"},
    {"min", REALS, EXTREMES, "0=00", FLOATING(floating_min), "the lesser, passing over a NaN"},
    {"max", REALS, EXTREMES, "0=00", FLOATING(floating_max), "the greater, passing over a NaN"},
    {"copysign", "f32 f64", "", "0=00", FLOATING(floating_copysign), "b with the sign of a"},
    {"testp", "f32 f64", "finite infinite number notanumber normal subnormal", "p=0",
     FLOATING(floating_testp), "whether a is of that sort"},
    {"div", "f32 f64", ROUNDINGS " ftz", "0=00", SPECIAL(floating_div), "a / b"},
    {"rcp", "f32 f64", ROUNDINGS " ftz", "0=0", SPECIAL(floating_rcp), "1 / a"},
    {"sqrt", "f32 f64", ROUNDINGS " ftz", "0=0", SPECIAL(floating_sqrt), "the square root"},

    {"div.full", "f32", "ftz", "0=00", SPECIAL(floating_div), "about a / b"},
    {"div.approx", "f32", "ftz", "0=00", SPECIAL(approximate_div), "about a / b, or 0 for a huge b"},
    {"rcp.approx", "f32 f64", "ftz", "0=0", SPECIAL(approximate_rcp), "about 1 / a"},
    {"sqrt.approx", "f32", "ftz", "0=0", SPECIAL(floating_sqrt), "about the square root"},
    {"rsqrt.approx", "f32 f64", "ftz", "0=0", SPECIAL(approximate_rsqrt), "about 1 / sqrt(a)"},
    {"sin.approx", "f32", "ftz", "0=0", SPECIAL(approximate_sin), "about the sine"},
    {"cos.approx", "f32", "ftz", "0=0", SPECIAL(approximate_cos), "about the cosine"},
    {"lg2.approx", "f32", "ftz", "0=0", SPECIAL(approximate_lg2), "about the logarithm to base 2"},
    {"ex2.approx", "f32 " HALVES, "ftz", "0=0", SPECIAL(approximate_ex2), "about 2 to the power a"},
    {"tanh.approx", "f32 " HALVES, "", "0=0", SPECIAL(approximate_tanh), "about the hyperbolic tangent"},

    {"cvt", SCALARS " tf32", ARITHMETIC " rna rni rzi rmi rpi relu satfinite", "0=1", CONVERT(convert_value),
     "a, as another type"},
    {"cvt", "f32 f16x2 bf16x2 e4m3x2 e5m2x2", "rn rz relu satfinite", "0=11", PACK(convert_two),
     "a and b, narrowed into the high and low halves"},
    {"cvt", "f16x2 e4m3x2 e5m2x2", "rn relu satfinite", "0=1", PACK(convert_pair),
     "both halves of a, as another type"},
    {"cvt.pack.sat", "s8 u8 s16 u16 s32 b32", "", "u=11?u", PACK(convert_pack),
     "a and b, clamped and shifted into c"},

    {"vadd", WORDS, "sat add", "0=uu?u", INTEGER(video_add), "a + b, on selected parts"},
    {"vsub", WORDS, "sat add", "0=uu?u", INTEGER(video_sub), "a - b, on selected parts"},
    {"vabsdiff", WORDS, SECOND_STEP, "0=uu?u", INTEGER(video_absdiff), "|a - b|, on selected parts"},
    {"vmin", WORDS, SECOND_STEP, "0=uu?u", INTEGER(video_min), "the lesser of selected parts"},
    {"vmax", WORDS, SECOND_STEP, "0=uu?u", INTEGER(video_max), "the greater of selected parts"},
    {"vshl", WORDS, "sat add clamp wrap", "0=uu?u", INTEGER(video_shl), "a << b, on selected parts"},
    {"vshr", WORDS, "sat add clamp wrap", "0=uu?u", INTEGER(video_shr), "a >> b, on selected parts"},
    {"vmad", WORDS, "sat po shr7 shr15", "0=uuu", INTEGER(video_mad), "a * b + c, on selected parts"},
    {"vset", WORDS, ORDERS " add", "u=uu?u", INTEGER(video_set), "compare selected parts"},
    {"vadd2", WORDS, "sat add", "0=uuu", INTEGER(video_add), "a + b in each half"},
    {"vsub2", WORDS, "sat add", "0=uuu", INTEGER(video_sub), "a - b in each half"},
    {"vavrg2", WORDS, "sat add", "0=uuu", INTEGER(video_average), "the mean in each half"},
    {"vabsdiff2", WORDS, "sat add", "0=uuu", INTEGER(video_absdiff), "|a - b| in each half"},
    {"vmin2", WORDS, "sat add", "0=uuu", INTEGER(video_min), "the lesser in each half"},
    {"vmax2", WORDS, "sat add", "0=uuu", INTEGER(video_max), "the greater in each half"},
    {"vset2", WORDS, ORDERS " add", "u=uuu", INTEGER(video_set), "compare each half"},
    {"vadd4", WORDS, "sat add", "0=uuu", INTEGER(video_add), "a + b in each byte"},
    {"vsub4", WORDS, "sat add", "0=uuu", INTEGER(video_sub), "a - b in each byte"},
    {"vavrg4", WORDS, "sat add", "0=uuu", INTEGER(video_average), "the mean in each byte"},
    {"vabsdiff4", WORDS, "sat add", "0=uuu", INTEGER(video_absdiff), "|a - b| in each byte"},
    {"vmin4", WORDS, "sat add", "0=uuu", INTEGER(video_min), "the lesser in each byte"},
    {"vmax4", WORDS, "sat add", "0=uuu", INTEGER(video_max), "the greater in each byte"},
    {"vset4", WORDS, ORDERS " add", "u=uuu", INTEGER(video_set), "compare each byte"},

    {"shfl.sync", "b32", "up down bfly idx", "0?p=0uuu", ISA_SHUFFLE, ISA_FLOW_SHUFFLE, NULL, warp_shuffle,
     "a, from another lane"},
    {"vote.sync", "pred", "all any uni", "0=pu", WARP(ISA_VOTE, warp_vote), "whether the lanes agree on a"},
    {"vote.sync.ballot", "b32", "", "0=pu", WARP(ISA_VOTE, warp_ballot), "the lanes in which a holds"},
    {"match.sync", "b32 b64", "any all", "u?p=0u", WARP(ISA_VOTE, warp_match), "the lanes with the same a"},
    {"redux.sync", "b32 " WORDS, "add min max and or xor", "0=0u", WARP(ISA_SHUFFLE, warp_reduce),
     "a, combined over the lanes"},
    {"movmatrix.sync.aligned.m8n8.trans", "b16", "", "u=u", WARP(ISA_TENSOR, tensor_transpose),
     "transpose a matrix of 8 by 8"},
    {"wmma.mma.sync.aligned", "f16 bf16 tf32 f32 f64 s8 u8 s32",
     "row col satfinite m16n16k16 m32n8k16 m8n32k16 m16n16k8 m8n8k4 " ROUNDINGS, "matrix",
     WARP(ISA_TENSOR, tensor_multiply), "A * B + C, on fragments"},
    {"mma.sync.aligned.row.col", "f16 bf16 tf32 f32 f64 s8 u8 s32",
     "satfinite m8n8k4 m8n8k16 m16n8k4 m16n8k8 m16n8k16 m16n8k32 " ROUNDINGS, "matrix",
     WARP(ISA_TENSOR, tensor_multiply), "A * B + C, in the documented layouts"},
};
// clang-format on

const size_t isa_opcode_count = COUNT_OF(isa_opcodes);
