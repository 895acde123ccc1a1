// Floating-point formats. A double holds any value of any of them exactly, so arithmetic is done on doubles
// and rounded here.
#pragma once

#include <string.h>

#include "sim/ptx/ptx.h"

typedef enum { ROUND_NEAREST, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP, ROUND_NEAREST_AWAY } RealRounding;

typedef struct {
    unsigned exponent_bits, fraction_bits;
    unsigned padding; // unused low bits
    bool no_infinity; // the top exponent holds numbers too, and only all ones is NaN
} RealFormat;

// For a packed type, the format of one element. A type that is not floating gets that of .f32.
const RealFormat *real_format(PtxType type);

uint64_t real_sign_bit(const RealFormat *format);
uint64_t real_largest(const RealFormat *format);
uint64_t real_nan(const RealFormat *format);       // the one that a GPU makes
int real_least_exponent(const RealFormat *format); // of a normal number

// A subnormal number becomes a zero of the same sign.
uint64_t real_flush(const RealFormat *format, uint64_t bits);

double real_decode(const RealFormat *format, uint64_t bits);
uint64_t real_encode(const RealFormat *format, double value, RealRounding rounding);
uint64_t real_from_integer(const RealFormat *format, bool negative, uint64_t magnitude,
                           RealRounding rounding);

static inline float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double double_of(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t bits_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint64_t bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// For an exponent from -1022 to 1023.
static inline double power_of_two(int exponent) {
    return double_of((uint64_t)(exponent + 1023) << 52);
}
