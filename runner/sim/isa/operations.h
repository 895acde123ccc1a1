// The functions that the opcode table names. Each one's meaning stands beside it there.
#pragma once

#include "sim/isa/form.h"

IsaLaneFunction integer_add, integer_sub, integer_addc, integer_subc, integer_mad, integer_madc,
    integer_mad24, integer_sad, integer_div, integer_rem, integer_abs, integer_neg, integer_min, integer_max,
    integer_dp4a, integer_dp2a;

IsaLaneFunction bits_and, bits_or, bits_xor, bits_not, bits_cnot, bits_lop3, bits_shl, bits_shr, bits_shf,
    bits_popc, bits_clz, bits_bfind, bits_fns, bits_brev, bits_bfe, bits_bfi, bits_bmsk, bits_szext,
    bits_prmt;

IsaLaneFunction video_add, video_sub, video_absdiff, video_min, video_max, video_shl, video_shr, video_mad,
    video_set, video_average;

IsaLaneFunction floating_add, floating_sub, floating_mul, floating_fma, floating_div, floating_rcp,
    floating_sqrt, floating_abs, floating_neg, floating_min, floating_max, floating_copysign, floating_testp;

IsaLaneFunction approximate_div, approximate_rcp, approximate_rsqrt, approximate_sin, approximate_cos,
    approximate_lg2, approximate_ex2, approximate_tanh;

IsaLaneFunction compare_set, compare_setp, compare_select;

IsaLaneFunction convert_value, convert_two, convert_pair, convert_pack;

IsaExecute move_execute, warp_shuffle, warp_vote, warp_ballot, warp_match, warp_reduce, tensor_multiply,
    tensor_transpose;

// Joins a comparison's outcome, in each bit, with the predicate that .and, .or or .xor names.
static inline uint32_t compare_join(IsaMode mode, uint32_t outcome, uint32_t other) {
    if (mode == MODE_AND) return outcome & other;
    if (mode == MODE_OR) return outcome | other;
    return mode == MODE_XOR ? outcome ^ other : outcome;
}
