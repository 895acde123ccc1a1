// Floating-point arithmetic, exact and approximate, in every format and rounding mode.
#include "sim/isa/floating.h"

#include <fenv.h>
#include <math.h>

#define QUIET_BIT ((uint64_t)1 << 51)
#define HIGH_WORD 0xffffffff00000000

typedef enum { FUSE, DIVIDE, ROOT } HostOperation;

double floating_source(const IsaForm *form, PtxType type, uint64_t bits) {
    const RealFormat *format = real_format(type);
    return real_decode(format, form->flags & FLAG_FTZ ? real_flush(format, bits) : bits);
}

// A result is flushed if it would be subnormal after rounding with an unlimited exponent.
static double flush_tiny(const RealFormat *format, double value, RealRounding rounding) {
    double least = power_of_two(real_least_exponent(format));
    if (!(fabs(value) < least)) return value;
    double doubled = real_decode(format, real_encode(format, 2 * value, rounding));
    return copysign(fabs(doubled) < 2 * least ? 0 : least, value);
}

uint64_t floating_result(const IsaForm *form, PtxType type, double value) {
    const RealFormat *format = real_format(type);
    if (form->flags & FLAG_FTZ) value = flush_tiny(format, value, form->rounding);
    if (form->flags & FLAG_SAT) value = value > 1 ? 1 : value > 0 ? value : 0;
    if (form->flags & FLAG_RELU && value <= 0) value = 0;
    if (type == PTX_F64 && isnan(value)) return bits_of_double(value) | QUIET_BIT;
    uint64_t bits = real_encode(format, value, form->rounding), sign = bits & real_sign_bit(format);
    if (form->flags & FLAG_SATFINITE && !isnan(value) && bits - sign > real_largest(format))
        return sign | real_largest(format);
    return bits;
}

static double source(const IsaForm *form, uint64_t bits) {
    return floating_source(form, form->types[0], bits);
}

static uint64_t result(const IsaForm *form, double value) {
    return floating_result(form, form->types[0], value);
}

// Nothing is wider than a double, so the host rounds those. `volatile` pins the work between the two calls.
static double on_host(HostOperation operation, RealRounding rounding, double a, double b, double c) {
    static const int modes[] = {[ROUND_TO_ZERO] = FE_TOWARDZERO,
                                [ROUND_DOWN] = FE_DOWNWARD,
                                [ROUND_UP] = FE_UPWARD,
                                [ROUND_NEAREST_AWAY] = FE_TONEAREST};
    volatile double pinned = a;
    if (rounding != ROUND_NEAREST) fesetround(modes[rounding]);
    pinned = operation == FUSE ? fma(pinned, b, c) : operation == DIVIDE ? pinned / b : sqrt(pinned);
    if (rounding != ROUND_NEAREST) fesetround(FE_TONEAREST);
    return pinned;
}

double floating_fused(RealRounding rounding, double a, double b, double c) {
    return on_host(FUSE, rounding, a, b, c);
}

// An inexact sum is made odd. That keeps the fact that it was inexact, so a second rounding to a narrower
// format gives what one rounding of the true sum would.
static double sum_rounded_to_odd(double a, double b, RealRounding rounding) {
    double sum = a + b;
    if (sum == 0 && rounding == ROUND_DOWN) return signbit(a) || signbit(b) ? -0.0 : 0.0;
    double b_share = sum - a, error = (a - (sum - b_share)) + (b - b_share);
    uint64_t bits = bits_of_double(sum);
    if (!isfinite(sum) || error == 0 || bits & 1) return sum;
    return double_of((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

// The product of two narrow numbers is exact in a double.
static uint64_t fuse(const IsaForm *form, double a, double b, double c) {
    if (form->types[0] == PTX_F64) return result(form, floating_fused(form->rounding, a, b, c));
    return result(form, sum_rounded_to_odd(a * b, c, form->rounding));
}

// A quotient or root of narrow numbers never lies close enough to a rounding boundary to be rounded twice.
static uint64_t divide_or_root(const IsaForm *form, HostOperation operation, double a, double b) {
    return result(form,
                  on_host(operation, form->types[0] == PTX_F64 ? form->rounding : ROUND_NEAREST, a, b, 0));
}

uint64_t floating_add(const IsaForm *form, IsaLane *in) {
    return fuse(form, source(form, in->a), 1, source(form, in->b));
}

uint64_t floating_sub(const IsaForm *form, IsaLane *in) {
    return fuse(form, source(form, in->b), -1, source(form, in->a));
}

// Adding this zero leaves the sign of a zero product alone.
uint64_t floating_mul(const IsaForm *form, IsaLane *in) {
    return fuse(form, source(form, in->a), source(form, in->b), form->rounding == ROUND_DOWN ? 0.0 : -0.0);
}

uint64_t floating_fma(const IsaForm *form, IsaLane *in) {
    return fuse(form, source(form, in->a), source(form, in->b), source(form, in->c));
}

uint64_t floating_div(const IsaForm *form, IsaLane *in) {
    return divide_or_root(form, DIVIDE, source(form, in->a), source(form, in->b));
}

uint64_t floating_rcp(const IsaForm *form, IsaLane *in) {
    return divide_or_root(form, DIVIDE, 1, source(form, in->a));
}

uint64_t floating_sqrt(const IsaForm *form, IsaLane *in) {
    return divide_or_root(form, ROOT, source(form, in->a), 0);
}

uint64_t floating_abs(const IsaForm *form, IsaLane *in) {
    return result(form, fabs(source(form, in->a)));
}

uint64_t floating_neg(const IsaForm *form, IsaLane *in) {
    return result(form, -source(form, in->a));
}

// Here -0 is less than +0.
static uint64_t extreme(const IsaForm *form, const IsaLane *in, bool greater) {
    double a = source(form, in->a), b = source(form, in->b);
    if (form->flags & FLAG_NAN && (isnan(a) || isnan(b))) return result(form, NAN);
    if (form->flags & FLAG_XORSIGN) {
        double magnitude = isnan(b) || (greater ? fabs(a) > fabs(b) : fabs(a) < fabs(b)) ? fabs(a) : fabs(b);
        return result(form,
                      (in->a ^ in->b) & real_sign_bit(real_format(form->types[0])) ? -magnitude : magnitude);
    }
    if (isnan(a) || isnan(b)) return result(form, isnan(a) ? b : a);
    bool a_is_less = a < b || (a == b && signbit(a));
    return result(form, a_is_less == greater ? b : a);
}

uint64_t floating_min(const IsaForm *form, IsaLane *in) {
    return extreme(form, in, false);
}

uint64_t floating_max(const IsaForm *form, IsaLane *in) {
    return extreme(form, in, true);
}

uint64_t floating_copysign(const IsaForm *form, IsaLane *in) {
    uint64_t sign = real_sign_bit(real_format(form->types[0]));
    return (in->a & sign) | (in->b & ~sign);
}

uint64_t floating_testp(const IsaForm *form, IsaLane *in) {
    double value = source(form, in->a);
    bool subnormal = real_flush(real_format(form->types[0]), in->a) != in->a;
    switch (form->mode) {
    case MODE_FINITE: return isfinite(value) != 0;
    case MODE_INFINITE: return isinf(value) != 0;
    case MODE_NUMBER: return !isnan(value);
    case MODE_NOT_A_NUMBER: return isnan(value) != 0;
    case MODE_NORMAL: return isfinite(value) && !subnormal;
    default: return subnormal;
    }
}

// Approximate instructions get the well-rounded answer, which is inside every documented error bound.

// The hardware multiplies by a reciprocal, and flushes one that is subnormal.
uint64_t approximate_div(const IsaForm *form, IsaLane *in) {
    double a = source(form, in->a), b = source(form, in->b);
    return result(form, fabs(b) > 0x1p126 ? a * copysign(0, b) : a / b);
}

// The .ftz.f64 forms work on high words only. They are the seeds of the library's own iterations.
static uint64_t reciprocal(const IsaForm *form, uint64_t bits, bool of_root) {
    bool coarse = form->types[0] == PTX_F64 && form->flags & FLAG_FTZ;
    double value = source(form, coarse ? bits & HIGH_WORD : bits);
    uint64_t answer = result(form, 1 / (of_root ? sqrt(value) : value));
    return coarse ? answer & HIGH_WORD : answer;
}

uint64_t approximate_rcp(const IsaForm *form, IsaLane *in) {
    return reciprocal(form, in->a, false);
}

uint64_t approximate_rsqrt(const IsaForm *form, IsaLane *in) {
    return reciprocal(form, in->a, true);
}

uint64_t approximate_sin(const IsaForm *form, IsaLane *in) {
    return result(form, sin(source(form, in->a)));
}

uint64_t approximate_cos(const IsaForm *form, IsaLane *in) {
    return result(form, cos(source(form, in->a)));
}

uint64_t approximate_lg2(const IsaForm *form, IsaLane *in) {
    return result(form, log2(source(form, in->a)));
}

uint64_t approximate_ex2(const IsaForm *form, IsaLane *in) {
    return result(form, exp2(source(form, in->a)));
}

uint64_t approximate_tanh(const IsaForm *form, IsaLane *in) {
    return result(form, tanh(source(form, in->a)));
}
