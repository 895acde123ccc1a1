// Whole-number arithmetic.
#include "sim/isa/operations.h"

typedef unsigned __int128 Wide;

static __int128 value_of(const IsaForm *form, uint64_t extended) {
    return integer_value(extended, form->is_signed);
}

static uint64_t add_with_carry(const IsaForm *form, IsaLane *in, uint64_t a, uint64_t b, bool carry) {
    uint64_t mask = bits_mask(form->bits);
    in->carry = ((Wide)(a & mask) + (b & mask) + carry) >> form->bits;
    return a + b + carry;
}

static uint64_t saturate(const IsaForm *form, __int128 value) {
    return bits_saturate(value, form->bits, form->is_signed);
}

uint64_t integer_add(const IsaForm *form, IsaLane *in) {
    if (form->flags & FLAG_SAT) return saturate(form, value_of(form, in->a) + value_of(form, in->b));
    return add_with_carry(form, in, in->a, in->b, false);
}

// The hardware subtracts by adding the complement, so its carry flag is set when nothing was borrowed.
uint64_t integer_sub(const IsaForm *form, IsaLane *in) {
    if (form->flags & FLAG_SAT) return saturate(form, value_of(form, in->a) - value_of(form, in->b));
    return add_with_carry(form, in, in->a, ~in->b, true);
}

uint64_t integer_addc(const IsaForm *form, IsaLane *in) {
    return add_with_carry(form, in, in->a, in->b, in->carry);
}

uint64_t integer_subc(const IsaForm *form, IsaLane *in) {
    return add_with_carry(form, in, in->a, ~in->b, in->carry);
}

static uint64_t product_part(const IsaForm *form, const IsaLane *in) {
    Wide product = (Wide)value_of(form, in->a) * (Wide)value_of(form, in->b);
    return (uint64_t)(form->flags & FLAG_HI ? product >> form->bits : product);
}

uint64_t integer_mad(const IsaForm *form, IsaLane *in) {
    uint64_t part = product_part(form, in);
    if (form->flags & FLAG_SAT) return saturate(form, value_of(form, part) + value_of(form, in->c));
    return add_with_carry(form, in, part, in->c, false);
}

uint64_t integer_madc(const IsaForm *form, IsaLane *in) {
    return add_with_carry(form, in, product_part(form, in), in->c, in->carry);
}

uint64_t integer_mad24(const IsaForm *form, IsaLane *in) {
    int64_t product =
        (int64_t)(bits_extend(in->a, 24, form->is_signed) * bits_extend(in->b, 24, form->is_signed));
    if (form->flags & FLAG_HI) product >>= 16;
    return form->flags & FLAG_SAT ? saturate(form, product + value_of(form, in->c)) : product + in->c;
}

static bool is_less(const IsaForm *form, const IsaLane *in) {
    return value_of(form, in->a) < value_of(form, in->b);
}

uint64_t integer_sad(const IsaForm *form, IsaLane *in) {
    return in->c + (is_less(form, in) ? in->b - in->a : in->a - in->b);
}

// PTX leaves division by zero to the hardware, which gives all ones.
uint64_t integer_div(const IsaForm *form, IsaLane *in) {
    if (in->b == 0) return UINT64_MAX;
    if (!form->is_signed) return in->a / in->b;
    return in->b == UINT64_MAX ? -in->a : (uint64_t)((int64_t)in->a / (int64_t)in->b);
}

uint64_t integer_rem(const IsaForm *form, IsaLane *in) {
    return in->b == 0 ? UINT64_MAX : in->a - integer_div(form, in) * in->b;
}

uint64_t integer_abs(const IsaForm *form, IsaLane *in) {
    return value_of(form, in->a) < 0 ? -in->a : in->a;
}

uint64_t integer_neg(const IsaForm *form, IsaLane *in) {
    return (uint64_t)-value_of(form, in->a);
}

static uint64_t rectify(const IsaForm *form, uint64_t value) {
    return form->flags & FLAG_RELU && value_of(form, value) < 0 ? 0 : value;
}

uint64_t integer_min(const IsaForm *form, IsaLane *in) {
    return rectify(form, is_less(form, in) ? in->a : in->b);
}

uint64_t integer_max(const IsaForm *form, IsaLane *in) {
    return rectify(form, is_less(form, in) ? in->b : in->a);
}

static uint64_t dot_product(const IsaForm *form, const IsaLane *in, unsigned a_bits, uint64_t bytes) {
    uint64_t sum = in->c;
    for (unsigned i = 0; i < 32 / a_bits; i++)
        sum += bits_extend(in->a >> (i * a_bits), a_bits, form->is_signed) *
               bits_extend(bytes >> (i * 8), 8, type_is_signed(form->types[1]));
    return sum;
}

uint64_t integer_dp4a(const IsaForm *form, IsaLane *in) {
    return dot_product(form, in, 8, in->b);
}

uint64_t integer_dp2a(const IsaForm *form, IsaLane *in) {
    return dot_product(form, in, 16, form->flags & FLAG_HI ? in->b >> 16 : in->b);
}
