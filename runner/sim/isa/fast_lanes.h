// One lane's work in the fast paths, written without branches so that loops over it become vector code.
#pragma once

#include <math.h>

#include "sim/isa/real.h"

// An x86-64 processor without these extensions keeps to the general functions.
#ifdef __x86_64__
#define VECTOR_CODE __attribute__((target("avx2,fma")))
#define VECTOR_CODE_RUNS (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#else
#define VECTOR_CODE
#define VECTOR_CODE_RUNS true
#endif

#define HELPER static inline __attribute__((always_inline)) VECTOR_CODE

HELPER uint32_t pick32(bool first, uint32_t a, uint32_t b) {
    return b ^ ((a ^ b) & -(uint32_t)first);
}

HELPER uint64_t pick64(bool first, uint64_t a, uint64_t b) {
    return b ^ ((a ^ b) & -(uint64_t)first);
}

HELPER uint32_t f32(float value) {
    return pick32(isnan(value), 0x7fffffff, bits_of_float(value));
}

HELPER uint64_t f64(double value) {
    return bits_of_double(value);
}

HELPER uint32_t least_f32(uint32_t a, uint32_t b) {
    float x = float_of(a), y = float_of(b);
    return f32(float_of(pick32(x == y, a | b, pick32((x < y) | isnan(y), a, b))));
}

HELPER uint32_t greatest_f32(uint32_t a, uint32_t b) {
    float x = float_of(a), y = float_of(b);
    return f32(float_of(pick32(x == y, a & b, pick32((x > y) | isnan(y), a, b))));
}

HELPER uint32_t funnel(uint32_t low, uint32_t high, uint32_t count) {
    return (uint32_t)(((uint64_t)high << 32 | low) >> count);
}

HELPER uint32_t field_of(uint32_t a, uint8_t place, uint8_t length) {
    return pick32(place < 32, a >> (place & 31), 0) &
           pick32(length < 32, (1u << (length & 31)) - 1, UINT32_MAX);
}

HELPER uint32_t permuted_byte(uint32_t a, uint32_t b, uint32_t selector) {
    uint32_t byte = pick32(selector & 4, b, a) >> (8 * (selector & 3)) & 0xff;
    return pick32(selector & 8, (byte >> 7) * 0xff, byte);
}

HELPER uint32_t permuted(uint32_t a, uint32_t b, uint32_t c) {
    return permuted_byte(a, b, c) | permuted_byte(a, b, c >> 4) << 8 | permuted_byte(a, b, c >> 8) << 16 |
           permuted_byte(a, b, c >> 12) << 24;
}

HELPER uint32_t truncated(float x) {
    uint32_t beyond = pick32(x > 0, INT32_MAX, pick32(x < 0, (uint32_t)INT32_MIN, 0));
    bool fits = fabsf(x) < 0x1p31f;
    return pick32(fits, (int32_t)float_of(pick32(fits, bits_of_float(x), 0)), beyond);
}

#define SIGN32 0x80000000u

HELPER uint32_t flushed(uint32_t a) {
    return pick32(a & 0x7f800000, a, a & SIGN32);
}

HELPER uint32_t saturated(float x) {
    return pick32(x > 1, bits_of_float(1), pick32(x > 0, bits_of_float(x), 0));
}

// Rounds a double as a .ftz instruction does. Doubling keeps a number just below the normal range precise.
HELPER uint32_t f32_flushed(double value) {
    uint32_t bits = f32((float)value);
    return pick32(fabsf((float)(2 * value)) < 0x1p-125f, bits & SIGN32, bits);
}

// fma.rm.f32, on which expf rests: the nearest result, moved down a step if it is above the true one.
HELPER uint32_t fused_down(float x, float y, float z) {
    double product = (double)x * y, sum = product + z, z_share = sum - product;
    double error = (product - (sum - z_share)) + (z - z_share);
    float nearest = (float)sum;
    bool too_high = (nearest > sum) | ((nearest == sum) & (error < 0));
    // An exact zero is negative unless both terms are positive.
    uint32_t bits =
        pick32(sum == 0, (bits_of_float((float)product) | bits_of_float(z)) & SIGN32, f32(nearest));
    return bits + pick32(too_high, pick32(bits & SIGN32, 1, UINT32_MAX), 0);
}

HELPER float widened_half(uint32_t half) {
    uint32_t magnitude = (half & 0x7fff) << 13, rebased = magnitude + ((127 - 15) << 23);
    uint32_t subnormal = bits_of_float((float)(int32_t)(half & 0x3ff) * 0x1p-24f);
    uint32_t bits =
        pick32(magnitude >= 0x1f << 23, magnitude | 0x7f800000, pick32(half & 0x7c00, rebased, subnormal));
    return float_of(bits | (half & 0x8000) << 16);
}

// Adding 0.5 lets the host round a subnormal result, since a float's last place there is a half's least step.
HELPER uint32_t narrowed_half(float x) {
    float size = fabsf(x);
    uint32_t bits = bits_of_float(size);
    uint32_t normal = (bits - ((127 - 15) << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    uint32_t subnormal = bits_of_float(size + 0.5f) - bits_of_float(0.5f);
    uint32_t magnitude = pick32(size >= 0x1p16f, 0x7c00, pick32(size < 0x1p-14f, subnormal, normal));
    return pick32(isnan(x), 0x7fff, magnitude | (bits_of_float(x) & SIGN32) >> 16);
}

HELPER uint32_t narrowed_bfloat(float x) {
    uint32_t bits = bits_of_float(x);
    return pick32(isnan(x), 0x7fff, (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

enum { HALF_ONE = 0x3c00, HALF_MINUS_ZERO = 0x8000 };

// The product is exact in a float, and an inexact sum is made odd so that it is in effect rounded only once.
HELPER uint32_t fused_half(uint32_t a, uint32_t b, uint32_t c) {
    float product = widened_half(a) * widened_half(b), z = widened_half(c);
    float sum = product + z, z_share = sum - product, error = (product - (sum - z_share)) + (z - z_share);
    uint32_t bits = bits_of_float(sum), towards_zero = (bits ^ bits_of_float(error)) >> 31;
    return narrowed_half(float_of(pick32(fabsf(error) > 0, (bits - towards_zero) | 1, bits)));
}

HELPER uint32_t fused_halves(uint32_t a, uint32_t b, uint32_t c) {
    return fused_half(a >> 16, b >> 16, c >> 16) << 16 | fused_half(a, b, c);
}

HELPER uint32_t both_halves(uint32_t half) {
    return half << 16 | half;
}
