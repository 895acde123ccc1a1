// The inputs of the forms. Changing anything here means recording again. Only integer arithmetic is used, so
// that they are the same on every machine and owe nothing to the code under test.
#include <string.h>

#include "instructions/forms.h"

enum { EDGES = 32, ONE_AT_RANDOM = -1 };

// One value to make: the edge value with that number, or a random one.
typedef struct {
    PtxType type;
    int edge;
    unsigned lane;
    uint64_t random, warp_random;
} Draw;

struct InputKind {
    const char *name;
    PtxType type;
    uint64_t (*make)(Draw draw);
};

typedef struct {
    unsigned exponent_bits, fraction_bits;
} Layout;

// SplitMix64's finaliser.
uint64_t inputs_random(uint64_t seed) {
    seed += 0x9e3779b97f4a7c15;
    seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9;
    seed = (seed ^ seed >> 27) * 0x94d049bb133111eb;
    return seed ^ seed >> 31;
}

static uint64_t roll(Draw *draw, uint64_t sides) {
    draw->random = inputs_random(draw->random);
    return sides ? draw->random % sides : draw->random;
}

static uint64_t ones(unsigned count) {
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

// Random bits, often ending in a run that makes rounding a tie or nearly one.
static uint64_t awkward_bits(Draw *draw, unsigned count) {
    uint64_t bits = roll(draw, 0);
    uint64_t tail = ones(roll(draw, count + 1));
    uint64_t half = tail - (tail >> 1);
    uint64_t choices[] = {
        bits, bits, bits & ~tail, bits | tail, (bits & ~tail) | half, (bits & ~tail) | half | 1, ~tail};
    return choices[roll(draw, COUNT_OF(choices))] & ones(count);
}

static uint64_t make_integer(Draw draw) {
    unsigned bits = form_register_bits(draw.type);
    uint64_t top = (uint64_t)1 << (bits - 1);
    const uint64_t edges[EDGES] = {
        0,
        1,
        2,
        3,
        7,
        31,
        32,
        127,
        128,
        255,
        256,
        0x7fff,
        0x8000,
        0xffff,
        0x10000,
        0x7fffff,
        0x800000,
        0x1000001,
        0x7fffffff,
        0x80000000,
        0xffffffff,
        0x807f80ff7f8001fe,
        0x5555555555555555,
        top - 1,
        top,
        top + 1,
        (uint64_t)-1,
        (uint64_t)-2,
        (uint64_t)-3,
        (uint64_t)-128,
        (uint64_t)-129,
        (uint64_t)-32769,
    };
    if (draw.edge != ONE_AT_RANDOM) return edges[draw.edge];
    if (roll(&draw, 2)) return roll(&draw, 0);
    uint64_t value = awkward_bits(&draw, 1 + roll(&draw, bits));
    return roll(&draw, 2) ? value : -value;
}

static Layout layout_of(PtxType type) {
    if (type == PTX_F16) return (Layout){5, 10};
    if (type == PTX_BF16) return (Layout){8, 7};
    return type == PTX_F32 ? (Layout){8, 23} : (Layout){11, 52};
}

static uint64_t real_edge(Layout layout, int number) {
    uint64_t unit = (uint64_t)1 << layout.fraction_bits, infinity = ones(layout.exponent_bits) * unit;
    uint64_t one = ones(layout.exponent_bits - 1) * unit, minus = infinity + unit;
    uint64_t epsilon = one - layout.fraction_bits * unit, three = one + unit + unit / 2;
    const uint64_t edges[EDGES] = {
        0,
        minus,
        1,
        minus + 1,
        unit / 2,
        unit - 1,
        minus + unit - 1,
        unit,
        minus + unit,
        unit + 1,
        epsilon - unit,
        minus + epsilon - 2 * unit,
        one - unit,
        minus + one - unit,
        one - 2,
        one - 1,
        one,
        minus + one,
        one + 1,
        one + unit / 2,
        one + unit,
        three - unit / 4,
        minus + three - unit / 4,
        three,
        infinity - unit,
        infinity - 1,
        minus + infinity - 1,
        infinity,
        minus + infinity,
        infinity + unit / 2,
        minus + infinity + unit / 2 + 5,
        infinity + 1,
    };
    return edges[number];
}

static uint64_t real_near(Draw *draw, int exponent) {
    Layout layout = layout_of(draw->type);
    int64_t field = exponent + (int64_t)ones(layout.exponent_bits - 1),
            most = (int64_t)ones(layout.exponent_bits) - 1;
    uint64_t sign = roll(draw, 2);
    uint64_t high = sign << layout.exponent_bits | (uint64_t)(field < 0 ? 0 : field > most ? most : field);
    return high << layout.fraction_bits | awkward_bits(draw, layout.fraction_bits);
}

// Random values gather where some narrower format or integer type ends.
static uint64_t make_real(Draw draw) {
    static const int limits[] = {-149, -133, -126, -63, -24, -14, -8, 7, 15, 23, 31, 52, 63, 127};
    if (draw.edge != ONE_AT_RANDOM) return real_edge(layout_of(draw.type), draw.edge);
    uint64_t sort = roll(&draw, 4);
    if (sort == 0) return roll(&draw, 0);
    int centre = sort == 1 ? limits[roll(&draw, COUNT_OF(limits))] : 0;
    return real_near(&draw, centre + (int)roll(&draw, 5) - 2);
}

static uint64_t make_mild(Draw draw) {
    return real_near(&draw, (int)roll(&draw, 8) - 5);
}

// Within two turns of zero, where the error of a sine is documented, or else not finite.
static uint64_t make_angle(Draw draw) {
    uint64_t bits = draw.edge == ONE_AT_RANDOM ? make_mild(draw) : make_real(draw),
             magnitude = bits & ones(31);
    return magnitude > 0x40c90fda && magnitude < 0x7f800000 ? 0x40490fdb : bits;
}

static uint64_t make_count(Draw draw) {
    static const uint32_t edges[EDGES] = {0,  1,  2,  3,   4,   5,   7,   8,   9,          12,        15,
                                          16, 17, 23, 24,  30,  31,  32,  33,  40,         48,        62,
                                          63, 64, 65, 127, 128, 255, 256, 260, 0x80000000, 0xffffffff};
    return draw.edge == ONE_AT_RANDOM ? roll(&draw, 70) : edges[draw.edge];
}

static uint64_t make_lane(Draw draw) {
    return draw.edge == ONE_AT_RANDOM ? roll(&draw, 32) : (uint64_t)draw.edge;
}

static uint64_t make_step(Draw draw) {
    return roll(&draw, 2) ? roll(&draw, 7) - 3 : roll(&draw, 65) - 32;
}

static uint64_t make_segment(Draw draw) {
    if (draw.warp_random % 4 == 0) return roll(&draw, 0) & 0x1f1f;
    uint64_t width = 1 << roll(&draw, 6);
    return (32 - width) << 8 | (roll(&draw, 2) ? 31 : 0);
}

// In half of the warps, all lanes agree.
static uint64_t make_few(Draw draw) {
    uint64_t which = draw.warp_random & 2 ? roll(&draw, 3) : 0;
    return draw.warp_random ^ (which == 1) ^ (uint64_t)(which == 2) << 40;
}

// Splits each warp into two groups.
static uint64_t make_group(Draw draw) {
    return draw.warp_random >> draw.lane & 1 ? draw.warp_random : ~draw.warp_random;
}

static uint64_t make_predicate(Draw draw) {
    return draw.edge == ONE_AT_RANDOM ? roll(&draw, 2) : (uint64_t)draw.edge;
}

static const InputKind kinds[] = {
    {"pred", PTX_PRED, make_predicate},   {"vote", PTX_PRED, make_few},
    {"few32", PTX_B32, make_few},         {"few64", PTX_B64, make_few},
    {"group", PTX_B32, make_group},       {"segment", PTX_B32, make_segment},
    {"count", PTX_U32, make_count},       {"lane", PTX_U32, make_lane},
    {"step", PTX_S32, make_step},         {"angle", PTX_F32, make_angle},
    {"mild_f16x2", PTX_F16X2, make_mild}, {"mild_bf16x2", PTX_BF16X2, make_mild},
    {"mild_f32", PTX_F32, make_mild},     {"mild_f64", PTX_F64, make_mild},
};

bool input_kind_named(const char *name, const InputKind **kind, PtxType *type) {
    static const InputKind any_real = {.make = make_real}, any_integer = {.make = make_integer};
    for (*kind = kinds; *kind < kinds + COUNT_OF(kinds); ++*kind) {
        *type = (*kind)->type;
        if (strcmp((*kind)->name, name) == 0) return true;
    }
    *type = ptx_type_named(name);
    *kind = ptx_type_kind(*type) == 'f' ? &any_real : &any_integer;
    return *type != PTX_NO_TYPE;
}

static uint64_t make(const InputKind *kind, Draw draw) {
    static const PtxType halves[PTX_TYPE_COUNT] = {
        [PTX_F16X2] = PTX_F16, [PTX_BF16X2] = PTX_BF16, [PTX_S16X2] = PTX_S16, [PTX_U16X2] = PTX_U16};
    if (!halves[draw.type]) return kind->make(draw) & ones(form_register_bits(draw.type));
    draw.type = halves[draw.type];
    uint64_t low = make(kind, draw);
    draw.random = ~draw.random;
    if (draw.edge != ONE_AT_RANDOM) draw.edge = (int)roll(&draw, EDGES);
    return make(kind, draw) << 16 | low;
}

// The first samples pair every edge value of the first input with every one of the second.
static int edge_for(const Form *form, unsigned input, unsigned sample, uint64_t random) {
    if (sample >= (form->input_count == 1 ? EDGES : EDGES * EDGES)) return ONE_AT_RANDOM;
    return (int)((input == 0 ? sample : input == 1 ? sample / EDGES : random >> 32) % EDGES);
}

void inputs_fill(const Form *form, FormColumn *columns) {
    for (unsigned input = 0; input < form->input_count; input++) {
        for (unsigned sample = 0; sample < FORM_SAMPLES; sample++) {
            uint64_t seed = input * FORM_SAMPLES + sample, random = inputs_random(seed);
            Draw draw = {form->input_types[input], edge_for(form, input, sample, random), sample % 32, random,
                         inputs_random(~(seed / 32))};
            columns[input][sample] = make(form->inputs[input], draw);
        }
    }
}

void inputs_fill_tiles(uint8_t tiles[FORM_WARPS * FORM_TILE_BYTES]) {
    for (unsigned i = 0; i < FORM_WARPS * FORM_TILE_BYTES; i++) tiles[i] = (uint8_t)inputs_random(i);
}
