// The general way to execute an instruction: one lane at a time.
#include "sim/isa/operations.h"

enum { HALF_BITS = 16 };

typedef uint64_t Column[ISA_LANES];

static void read_extended(const IsaInstruction *instruction, const void *frame, unsigned index,
                          Column values) {
    if (index >= instruction->source_count) {
        for (unsigned lane = 0; lane < ISA_LANES; lane++) values[lane] = 0;
        return;
    }
    isa_read(frame, &instruction->sources[index], values);
    PtxType type = instruction->form->source_types[index];
    unsigned bits = ptx_type_bits(type);
    bool is_signed = type_is_signed(type);
    if (!is_signed && bits == instruction->sources[index].bits) return;
    for (unsigned lane = 0; lane < ISA_LANES; lane++)
        values[lane] = bits_extend(values[lane], bits, is_signed);
}

static uint64_t apply_to_half(const IsaForm *form, const IsaLane *whole, unsigned shift) {
    IsaLane half = {
        .a = bits_extend(whole->a >> shift, HALF_BITS, type_is_signed(form->source_types[0])),
        .b = bits_extend(whole->b >> shift, HALF_BITS, type_is_signed(form->source_types[1])),
        .c = form->source_types[2] == PTX_PRED ? whole->c : (uint16_t)(whole->c >> shift),
    };
    return (uint64_t)(uint16_t)form->opcode->lane(form, &half) << shift;
}

static uint64_t apply(const IsaForm *form, IsaLane *in) {
    if (form->packed) return apply_to_half(form, in, 0) | apply_to_half(form, in, HALF_BITS);
    return form->opcode->lane(form, in);
}

void isa_execute_lanes(const IsaInstruction *instruction, void *frame, uint32_t lanes) {
    Column sources[ISA_MAX_LANE_SOURCES], results = {0};
    for (unsigned i = 0; i < ISA_MAX_LANE_SOURCES; i++) read_extended(instruction, frame, i, sources[i]);
    uint32_t *carries = (uint32_t *)((char *)frame + ISA_CARRY_OFFSET), carries_out = 0;
    FOR_LANES(lane, lanes) {
        IsaLane in = {sources[0][lane], sources[1][lane], sources[2][lane], sources[3][lane],
                      *carries >> lane & 1};
        results[lane] = apply(instruction->form, &in);
        carries_out |= (uint32_t)in.carry << lane;
    }
    if (instruction->form->flags & FLAG_CARRY_OUT) *carries = (*carries & ~lanes) | carries_out;
    isa_write(frame, &instruction->destinations[0], lanes, results);
    if (instruction->destination_count == 1) return;
    // The second predicate of setp is in the result's high half.
    for (unsigned lane = 0; lane < ISA_LANES; lane++) results[lane] >>= HALF_BITS;
    isa_write(frame, &instruction->destinations[1], lanes, results);
}

static IsaOperand high_half(IsaOperand operand) {
    if (operand.constant) operand.constant = (const char *)operand.constant + sizeof(Column);
    operand.offset += sizeof(Column);
    return operand;
}

// Joins the sources into one value, lowest first, and deals that out among the destinations.
void move_execute(const IsaInstruction *instruction, void *frame, uint32_t lanes) {
    unsigned __int128 joined[ISA_LANES] = {0};
    Column part;
    unsigned total = instruction->form->bits, piece = total / instruction->source_count;
    unsigned step = piece < 64 ? piece : 64;
    for (unsigned at = 0; at < total; at += step) {
        IsaOperand source = instruction->sources[at / piece];
        if (at % piece) source = high_half(source);
        isa_read(frame, &source, part);
        FOR_LANES(lane, lanes) joined[lane] |= (unsigned __int128)(part[lane] & bits_mask(step)) << at;
    }
    piece = total / instruction->destination_count;
    step = piece < 64 ? piece : 64;
    for (unsigned at = 0; at < total; at += step) {
        IsaOperand destination = instruction->destinations[at / piece];
        if (at % piece) destination = high_half(destination);
        FOR_LANES(lane, lanes) part[lane] = (uint64_t)(joined[lane] >> at) & bits_mask(step);
        isa_write(frame, &destination, lanes, part);
    }
}
