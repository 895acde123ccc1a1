// Logic, shifts and bit fields.
#include "sim/isa/operations.h"

#define NOT_FOUND UINT32_MAX

uint64_t bits_and(const IsaForm *form, IsaLane *in) {
    return in->a & in->b & bits_mask(form->bits);
}

uint64_t bits_or(const IsaForm *form, IsaLane *in) {
    return (in->a | in->b) & bits_mask(form->bits);
}

uint64_t bits_xor(const IsaForm *form, IsaLane *in) {
    return (in->a ^ in->b) & bits_mask(form->bits);
}

uint64_t bits_not(const IsaForm *form, IsaLane *in) {
    return ~in->a & bits_mask(form->bits);
}

uint64_t bits_cnot(const IsaForm *form, IsaLane *in) {
    return (in->a & bits_mask(form->bits)) == 0;
}

uint64_t bits_lop3(const IsaForm *form, IsaLane *in) {
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (in->d >> row & 1)
            result |= (row & 4 ? in->a : ~in->a) & (row & 2 ? in->b : ~in->b) & (row & 1 ? in->c : ~in->c);
    return result & bits_mask(form->bits);
}

uint64_t bits_shl(const IsaForm *form, IsaLane *in) {
    return in->b < form->bits ? in->a << in->b : 0;
}

uint64_t bits_shr(const IsaForm *form, IsaLane *in) {
    return (uint64_t)(integer_value(in->a, form->is_signed) >> (in->b < 64 ? in->b : 64));
}

// A count of bits under .clamp or .wrap.
static unsigned limited(const IsaForm *form, uint64_t count) {
    if (form->flags & FLAG_CLAMP) return count < 32 ? count : 32;
    return count % 32;
}

uint64_t bits_shf(const IsaForm *form, IsaLane *in) {
    uint64_t both = in->b << 32 | in->a;
    unsigned count = limited(form, in->c);
    return form->flags & FLAG_LEFT ? both << count >> 32 : both >> count;
}

uint64_t bits_popc(const IsaForm *form, IsaLane *in) {
    return __builtin_popcountll(in->a & bits_mask(form->bits));
}

static unsigned significant_bits(uint64_t value) {
    return value ? 64 - __builtin_clzll(value) : 0;
}

uint64_t bits_clz(const IsaForm *form, IsaLane *in) {
    return form->bits - significant_bits(in->a);
}

uint64_t bits_bfind(const IsaForm *form, IsaLane *in) {
    unsigned length = significant_bits(integer_value(in->a, form->is_signed) < 0 ? ~in->a : in->a);
    if (length == 0) return NOT_FOUND;
    return form->flags & FLAG_SHIFTAMT ? form->bits - length : length - 1;
}

uint64_t bits_fns(const IsaForm *form, IsaLane *in) {
    int64_t wanted = (int32_t)in->c, step = wanted < 0 ? -1 : 1;
    if (wanted == 0) return in->b < form->bits && (in->a >> in->b & 1) ? in->b : NOT_FOUND;
    for (uint64_t place = in->b; place < form->bits; place += step)
        if ((in->a >> place & 1) && (wanted -= step) == 0) return place;
    return NOT_FOUND;
}

uint64_t bits_brev(const IsaForm *form, IsaLane *in) {
    uint64_t value = __builtin_bswap64(in->a);
    value = (value & 0x0f0f0f0f0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f0f0f0f0f);
    value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
    value = (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
    return value >> (64 - form->bits);
}

// A field's place and length are taken from their low bytes.
static unsigned field_number(const IsaForm *form, uint64_t value) {
    if (form->bits == 32) value &= 0xff;
    return value < 64 ? value : 64;
}

uint64_t bits_bfe(const IsaForm *form, IsaLane *in) {
    unsigned place = field_number(form, in->b), length = field_number(form, in->c);
    if (length == 0) return 0;
    return bits_extend((uint64_t)(integer_value(in->a, form->is_signed) >> place), length, form->is_signed);
}

uint64_t bits_bfi(const IsaForm *form, IsaLane *in) {
    unsigned place = field_number(form, in->c), length = field_number(form, in->d);
    if (place >= 64) return in->b;
    uint64_t field = bits_mask(length) << place;
    return (in->b & ~field) | (in->a << place & field);
}

uint64_t bits_bmsk(const IsaForm *form, IsaLane *in) {
    return bits_mask(limited(form, in->b)) << limited(form, in->a);
}

uint64_t bits_szext(const IsaForm *form, IsaLane *in) {
    unsigned length = limited(form, in->b);
    return length ? bits_extend(in->a, length, form->is_signed) : 0;
}

// Each named mode is four ordinary selectors, of which the low two bits of c pick one.
static unsigned byte_selector(IsaMode mode, uint64_t c) {
    static const uint16_t selectors[][4] = {
        [MODE_F4E] = {0x3210, 0x4321, 0x5432, 0x6543}, [MODE_B4E] = {0x5670, 0x6701, 0x7012, 0x0123},
        [MODE_RC8] = {0x0000, 0x1111, 0x2222, 0x3333}, [MODE_ECL] = {0x3210, 0x3211, 0x3222, 0x3333},
        [MODE_ECR] = {0x0000, 0x1110, 0x2210, 0x3210}, [MODE_RC16] = {0x1010, 0x3232, 0x1010, 0x3232},
    };
    return mode == MODE_NONE ? c : selectors[mode][c % 4];
}

uint64_t bits_prmt(const IsaForm *form, IsaLane *in) {
    uint64_t both = in->b << 32 | in->a, result = 0;
    unsigned selector = byte_selector(form->mode, in->c);
    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        uint8_t byte = both >> (8 * (selector & 7));
        if (selector & 8) byte = byte & 0x80 ? 0xff : 0;
        result |= (uint64_t)byte << (8 * i);
    }
    return result;
}
