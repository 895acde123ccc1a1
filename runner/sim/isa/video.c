// The video instructions: arithmetic on selected bytes and halves, on one (vadd) or on all (vadd2, vadd4).
#include <stdlib.h>
#include <string.h>

#include "sim/isa/operations.h"

enum { D, A, B }; // indexes of `selectors` and of `types`

typedef int64_t Operation(const IsaForm *form, int64_t a, int64_t b);

// vset names no type for its destination.
static bool is_signed(const IsaForm *form, unsigned operand) {
    if (form->comparison) return operand != D && type_is_signed(form->types[operand - 1]);
    return type_is_signed(form->types[operand]);
}

static int64_t part(uint64_t value, unsigned bits, unsigned index, bool with_sign) {
    return (int64_t)bits_extend(value >> (bits * index % 64), bits, with_sign);
}

static int64_t selected(const IsaForm *form, unsigned operand, uint64_t value) {
    const IsaSelector *selector = &form->selectors[operand];
    return part(value, selector->bits ? selector->bits : 32, selector->parts[0], is_signed(form, operand));
}

static int64_t saturated(const IsaForm *form, int64_t value, unsigned bits) {
    return form->flags & FLAG_SAT ? (int64_t)bits_saturate(value, bits, is_signed(form, D)) : value;
}

static uint64_t merge(uint64_t into, int64_t value, unsigned bits, unsigned index) {
    unsigned place = bits * index % 64;
    uint64_t field = bits_mask(bits) << place;
    return (into & ~field) | ((uint64_t)value << place & field);
}

static uint64_t on_one_part(const IsaForm *form, const IsaLane *in, Operation *operation) {
    int64_t value = saturated(form, operation(form, selected(form, A, in->a), selected(form, B, in->b)), 32);
    int64_t c = part(in->c, 32, 0, is_signed(form, D));
    if (form->mode == MODE_ADD) return value + c;
    if (form->mode == MODE_MIN) return value < c ? value : c;
    if (form->mode == MODE_MAX) return value > c ? value : c;
    return value;
}

static bool is_target(const IsaSelector *mask, unsigned index) {
    return !mask->bits || memchr(mask->parts, (int)index, mask->count);
}

// Selectors pick from the parts of both a and b, and by default each operand takes its own.
static uint64_t on_each_part(const IsaForm *form, const IsaLane *in, Operation *operation, unsigned count) {
    const IsaSelector *selectors = form->selectors;
    uint64_t both = in->b << 32 | in->a, result = in->c;
    unsigned bits = 32 / count;
    for (unsigned i = 0; i < count; i++) {
        if (!is_target(&selectors[D], i)) continue;
        int64_t a = part(both, bits, selectors[A].bits ? selectors[A].parts[i] : i, is_signed(form, A));
        int64_t b =
            part(both, bits, selectors[B].bits ? selectors[B].parts[i] : count + i, is_signed(form, B));
        int64_t value = saturated(form, operation(form, a, b), bits);
        result = form->mode == MODE_ADD ? result + value : merge(result, value, bits, i);
    }
    return result;
}

static unsigned part_count(const IsaForm *form) {
    const char *digit = strpbrk(form->opcode->name, "24");
    return digit ? *digit - '0' : 1;
}

static uint64_t run(const IsaForm *form, const IsaLane *in, Operation *operation) {
    unsigned count = part_count(form);
    return count > 1 ? on_each_part(form, in, operation, count) : on_one_part(form, in, operation);
}

// Today's cards emulate the one-part forms, and stray from the manual when they merge a result into c or
// saturate an unsigned sum. Rather than pick a side, those forms are left unsupported.
bool video_is_supported(const IsaForm *form) {
    if (part_count(form) > 1) return true;
    IsaLaneFunction *lane = form->opcode->lane;
    bool sums = lane == video_add || lane == video_absdiff || lane == video_mad;
    return !form->selectors[D].bits && !(sums && form->flags & FLAG_SAT && !is_signed(form, D));
}

static unsigned shift_count(const IsaForm *form, uint64_t b) {
    return form->flags & FLAG_CLAMP ? (b < 32 ? b : 32) : b % 32;
}

#define VIDEO_OPERATION(name, expression)                                                                    \
    static int64_t name##_parts(const IsaForm *form __attribute__((unused)), int64_t a, int64_t b) {         \
        return (expression);                                                                                 \
    }                                                                                                        \
    uint64_t video_##name(const IsaForm *form, IsaLane *in) {                                                \
        return run(form, in, name##_parts);                                                                  \
    }

VIDEO_OPERATION(add, a + b)
VIDEO_OPERATION(sub, a - b)
VIDEO_OPERATION(absdiff, llabs(a - b))
VIDEO_OPERATION(min, a < b ? a : b)
VIDEO_OPERATION(max, a > b ? a : b)
VIDEO_OPERATION(average, (a + b + (a + b >= 0)) >> 1)
VIDEO_OPERATION(set, (form->comparison & integer_order(a, b)) != 0)
// The hardware keeps 34 bits.
VIDEO_OPERATION(shl, (int64_t)bits_extend((uint64_t)a << shift_count(form, b), 34, true))
VIDEO_OPERATION(shr, a >> shift_count(form, b))

uint64_t video_mad(const IsaForm *form, IsaLane *in) {
    bool negate_product = form->negated[0] != form->negated[1], negate_c = form->negated[2];
    bool with_sign = is_signed(form, A) || is_signed(form, B) || negate_product || negate_c;
    __int128 product = (__int128)selected(form, A, in->a) * selected(form, B, in->b);
    int64_t c = (int32_t)in->c;
    __int128 sum =
        (negate_product ? -product : product) + (negate_c ? -c : c) + !!(form->flags & FLAG_PLUS_ONE);
    if (form->flags & FLAG_SHR7) sum >>= 7;
    if (form->flags & FLAG_SHR15) sum >>= 15;
    return form->flags & FLAG_SAT ? bits_saturate(sum, 32, with_sign) : (uint64_t)sum;
}
