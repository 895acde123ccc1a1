#include "sim/isa/real.h"

#include <math.h>

static const RealFormat e4m3 = {4, 3, 0, true}, e5m2 = {5, 2, 0, false}, f16 = {5, 10, 0, false},
                        bf16 = {8, 7, 0, false}, tf32 = {8, 10, 13, false}, f32 = {8, 23, 0, false},
                        f64 = {11, 52, 0, false};

const RealFormat *real_format(PtxType type) {
    switch (type) {
    case PTX_E4M3X2: return &e4m3;
    case PTX_E5M2X2: return &e5m2;
    case PTX_F16:
    case PTX_F16X2: return &f16;
    case PTX_BF16:
    case PTX_BF16X2: return &bf16;
    case PTX_TF32: return &tf32;
    case PTX_F64: return &f64;
    default: return &f32;
    }
}

static uint64_t bit(unsigned place) {
    return (uint64_t)1 << place;
}

uint64_t real_sign_bit(const RealFormat *format) {
    return bit(format->exponent_bits + format->fraction_bits + format->padding);
}

// Without padding. A format that has no infinity has its NaN in that place.
static uint64_t infinity_of(const RealFormat *format) {
    uint64_t top = bit(format->exponent_bits + format->fraction_bits);
    return top - (format->no_infinity ? 1 : bit(format->fraction_bits));
}

uint64_t real_largest(const RealFormat *format) {
    return (infinity_of(format) - 1) << format->padding;
}

uint64_t real_nan(const RealFormat *format) {
    return format == &f64 ? 0xfff8000000000000 : real_sign_bit(format) - bit(format->padding);
}

int real_least_exponent(const RealFormat *format) {
    return 2 - (int)bit(format->exponent_bits - 1);
}

uint64_t real_flush(const RealFormat *format, uint64_t bits) {
    uint64_t sign = real_sign_bit(format);
    return (bits & (sign - 1)) < bit(format->fraction_bits + format->padding) ? bits & sign : bits;
}

double real_decode(const RealFormat *format, uint64_t bits) {
    if (format == &f32) return float_of(bits);
    if (format == &f64) return double_of(bits);
    uint64_t sign = real_sign_bit(format), magnitude = (bits & (sign - 1)) >> format->padding;
    uint64_t unit = bit(format->fraction_bits), fraction = magnitude & (unit - 1);
    int field = (int)(magnitude >> format->fraction_bits);
    int exponent = real_least_exponent(format) + (field ? field - 1 : 0) - (int)format->fraction_bits;
    double value = (double)(int64_t)(field ? unit + fraction : fraction) * power_of_two(exponent);
    if (magnitude >= infinity_of(format)) value = fraction ? NAN : INFINITY;
    return bits & sign ? -value : value;
}

// `rest` is what was cut off, as a fraction of the last place scaled by 2^64.
static bool rounds_away(RealRounding rounding, bool negative, bool odd, uint64_t rest) {
    switch (rounding) {
    case ROUND_NEAREST: return rest > bit(63) || (rest == bit(63) && odd);
    case ROUND_NEAREST_AWAY: return rest >= bit(63);
    case ROUND_DOWN: return rest && negative;
    case ROUND_UP: return rest && !negative;
    default: return false;
    }
}

// Rounds magnitude * 2^scale.
static uint64_t round_to(const RealFormat *format, bool negative, uint64_t magnitude, int scale,
                         RealRounding rounding) {
    uint64_t sign = negative ? real_sign_bit(format) : 0;
    if (magnitude == 0) return sign;
    int zeros = __builtin_clzll(magnitude), field = scale + 63 - zeros - real_least_exponent(format);
    unsigned cut = 63 - format->fraction_bits + (field < 0 ? -field : 0);
    magnitude <<= zeros;
    uint64_t kept = cut < 64 ? magnitude >> cut : 0, rest = cut <= 64 ? magnitude << (64 - cut) : 1;
    // The leading one of `kept` adds 1 to the exponent's field, and so does a carry out of the fraction.
    uint64_t result = ((uint64_t)(field < 0 ? 0 : field) << format->fraction_bits) + kept;
    result += rounds_away(rounding, negative, kept & 1, rest);
    if (result >= infinity_of(format))
        result = infinity_of(format) - !rounds_away(rounding, negative, true, UINT64_MAX);
    return sign | result << format->padding;
}

uint64_t real_encode(const RealFormat *format, double value, RealRounding rounding) {
    if (isnan(value)) return real_nan(format);
    uint64_t bits = bits_of_double(value);
    if (format == &f64) return bits;
    if (format == &f32 && rounding == ROUND_NEAREST) return bits_of_float((float)value);
    bool negative = bits >> 63;
    if (isinf(value)) return (negative ? real_sign_bit(format) : 0) | infinity_of(format) << format->padding;
    int field = (int)(bits >> 52 & 0x7ff);
    uint64_t fraction = bits & (bit(52) - 1);
    return round_to(format, negative, field ? bit(52) | fraction : fraction, (field ? field : 1) - 1075,
                    rounding);
}

uint64_t real_from_integer(const RealFormat *format, bool negative, uint64_t magnitude,
                           RealRounding rounding) {
    return round_to(format, negative, magnitude, 0, rounding);
}
