// Conversions between types.
#include <math.h>

#include "sim/isa/floating.h"

static bool is_real(PtxType type) {
    return ptx_type_kind(type) == 'f';
}

// In a conversion, .ftz concerns .f32 values only, and the hardware ignores it on the way to .f16.
static IsaForm for_type(const IsaForm *form, PtxType type) {
    IsaForm narrowed = *form;
    if (type != PTX_F32) narrowed.flags &= ~FLAG_FTZ;
    return narrowed;
}

static double source(const IsaForm *form, uint64_t bits) {
    const RealFormat *format = real_format(form->types[1]);
    bool flush = form->flags & FLAG_FTZ && form->types[1] == PTX_F32 && form->types[0] != PTX_F16;
    double value = real_decode(format, flush ? real_flush(format, bits) : bits);
    if (!(form->flags & FLAG_INTEGRAL)) return value;
    switch (form->rounding) {
    case ROUND_TO_ZERO: return trunc(value);
    case ROUND_DOWN: return floor(value);
    case ROUND_UP: return ceil(value);
    default: return nearbyint(value);
    }
}

static uint64_t result(const IsaForm *form, double value) {
    IsaForm narrowed = for_type(form, form->types[0]);
    return floating_result(&narrowed, form->types[0], value);
}

static uint64_t real_to_integer(const IsaForm *form, double value) {
    if (isnan(value))
        return form->types[1] == PTX_F64 || form->bits == 64 ? (uint64_t)1 << (form->bits - 1) : 0;
    __int128 whole = fabs(value) < 0x1p63 ? (int64_t)value : (__int128)fmax(-0x1p64, fmin(value, 0x1p64));
    return bits_saturate(whole, form->bits, form->is_signed);
}

static uint64_t integer_to_real(const IsaForm *form, __int128 value) {
    if (form->flags & FLAG_SAT) value = value > 0;
    uint64_t magnitude = (uint64_t)(value < 0 ? -value : value);
    return real_from_integer(real_format(form->types[0]), value < 0, magnitude, form->rounding);
}

// Most conversions turn any NaN into the canonical one. These keep what they can of its payload.
static uint64_t convert_nan(const IsaForm *form, uint64_t bits) {
    PtxType to = form->types[0], from = form->types[1];
    const RealFormat *format = real_format(to);
    if (from == PTX_F64 && !(form->flags & FLAG_SAT)) {
        uint64_t fraction = bits_mask(format->fraction_bits), quiet = fraction - (fraction >> 1);
        uint64_t infinity = real_encode(format, copysign(INFINITY, double_of(bits)), ROUND_NEAREST);
        return infinity | quiet |
               (bits >> (real_format(from)->fraction_bits - format->fraction_bits) & fraction);
    }
    if (form->rounding == ROUND_NEAREST_AWAY)
        return ((bits >> format->padding) - !!(form->flags & FLAG_SATFINITE)) << format->padding;
    if (to == PTX_F32 && from != PTX_F16 && !form->flags) return from == PTX_BF16 ? bits << 16 : bits;
    return result(form, source(form, bits));
}

static uint64_t real_to_real(const IsaForm *form, uint64_t bits) {
    double value = source(form, bits);
    return isnan(value) ? convert_nan(form, bits) : result(form, value);
}

// An integer is extended to fill its register, however wide that is.
uint64_t convert_value(const IsaForm *form, IsaLane *in) {
    PtxType to = form->types[0], from = form->types[1];
    __int128 whole = integer_value(in->a, type_is_signed(from));
    if (is_real(to)) return is_real(from) ? real_to_real(form, in->a) : integer_to_real(form, whole);
    uint64_t value = in->a;
    if (is_real(from))
        value = real_to_integer(form, source(form, in->a));
    else if (form->flags & FLAG_SAT)
        value = bits_saturate(whole, form->bits, form->is_signed);
    return bits_extend(value, form->bits, form->is_signed);
}

static uint64_t convert_halves(const IsaForm *form, uint64_t high, uint64_t low) {
    return real_to_real(form, high) << (form->bits / 2) | real_to_real(form, low);
}

uint64_t convert_two(const IsaForm *form, IsaLane *in) {
    return convert_halves(form, in->a, in->b);
}

uint64_t convert_pair(const IsaForm *form, IsaLane *in) {
    unsigned half = ptx_type_bits(form->types[1]) / 2;
    return convert_halves(form, in->a >> half, in->a & bits_mask(half));
}

uint64_t convert_pack(const IsaForm *form, IsaLane *in) {
    uint64_t mask = bits_mask(form->bits);
    uint64_t a = bits_saturate((int64_t)in->a, form->bits, form->is_signed) & mask;
    uint64_t b = bits_saturate((int64_t)in->b, form->bits, form->is_signed) & mask;
    return (in->c << form->bits | a) << form->bits | b;
}
