// Comparison and selection.
#include "sim/isa/floating.h"

static IsaOrder order_of(const IsaForm *form, PtxType type, uint64_t a, uint64_t b) {
    if (ptx_type_kind(type) != 'f')
        return integer_order(integer_value(a, type_is_signed(type)), integer_value(b, type_is_signed(type)));
    double x = floating_source(form, type, a), y = floating_source(form, type, b);
    return x < y ? ORDER_LESS : x == y ? ORDER_EQUAL : x > y ? ORDER_GREATER : ORDER_NONE;
}

static bool holds(const IsaForm *form, const IsaLane *in) {
    return form->comparison & order_of(form, form->source_types[0], in->a, in->b);
}

// The second predicate, from the opposite outcome, goes in the high half.
uint64_t compare_setp(const IsaForm *form, IsaLane *in) {
    bool outcome = holds(form, in);
    return compare_join(form->mode, outcome, in->c) | compare_join(form->mode, !outcome, in->c) << 16;
}

uint64_t compare_set(const IsaForm *form, IsaLane *in) {
    if (!compare_join(form->mode, holds(form, in), in->c)) return 0;
    if (ptx_type_kind(form->types[0]) != 'f') return UINT64_MAX;
    return real_encode(real_format(form->types[0]), 1, ROUND_NEAREST);
}

static bool picks_first(const IsaForm *form, uint64_t c) {
    PtxType type = form->source_types[2];
    if (type == PTX_PRED) return c;
    return order_of(form, type, bits_extend(c, 32, true), 0) & (ORDER_EQUAL | ORDER_GREATER);
}

uint64_t compare_select(const IsaForm *form, IsaLane *in) {
    return picks_first(form, in->c) ? in->a : in->b;
}

uint32_t isa_selection(const IsaInstruction *instruction, const void *frame) {
    const IsaOperand *selector = &instruction->sources[2];
    if (selector->bits == 1) return isa_predicate(frame, selector);
    uint64_t values[ISA_LANES];
    isa_read(frame, selector, values);
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < ISA_LANES; lane++)
        lanes |= (uint32_t)picks_first(instruction->form, values[lane]) << lane;
    return lanes;
}
