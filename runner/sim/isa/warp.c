// Instructions in which a warp's lanes exchange values. Each lane has its own mask of members, so that
// separate groups of lanes can execute one instruction together.
#include "sim/isa/operations.h"

typedef uint64_t Column[ISA_LANES];

static void write_predicate(void *frame, const IsaOperand *operand, uint32_t lanes, uint32_t holds) {
    uint32_t *predicate = isa_destination(frame, operand);
    *predicate = (*predicate & ~lanes) | (holds & lanes);
}

// c holds the last lane of a segment in its low bits, and in bits 8 to 12 the bits that number the segment.
static bool find_source(IsaMode mode, int lane, uint32_t b, uint32_t c, int *source) {
    int distance = b % ISA_LANES, segment_bits = (c >> 8) % ISA_LANES;
    int first = lane & segment_bits, bound = first | ((int)(c % ISA_LANES) & ~segment_bits);
    switch (mode) {
    case MODE_UP: *source = lane - distance; return *source >= bound;
    case MODE_DOWN: *source = lane + distance; break;
    case MODE_BFLY: *source = lane ^ distance; break;
    default: *source = first | (distance & ~segment_bits); break;
    }
    return *source <= bound;
}

uint32_t isa_shuffle_sources(const IsaInstruction *instruction, const void *frame, uint8_t from[ISA_LANES]) {
    Column b, c;
    isa_read(frame, &instruction->sources[1], b);
    isa_read(frame, &instruction->sources[2], c);
    uint32_t in_range = 0;
    for (int lane = 0, source; lane < ISA_LANES; lane++) {
        bool found = find_source(instruction->form->mode, lane, b[lane], c[lane], &source);
        from[lane] = found ? source : lane;
        in_range |= (uint32_t)found << lane;
    }
    return in_range;
}

void warp_shuffle(const IsaInstruction *instruction, void *frame, uint32_t lanes) {
    uint8_t from[ISA_LANES];
    Column values, results;
    uint32_t in_range = isa_shuffle_sources(instruction, frame, from);
    isa_read(frame, &instruction->sources[0], values);
    for (unsigned lane = 0; lane < ISA_LANES; lane++) results[lane] = values[from[lane]];
    isa_write(frame, &instruction->destinations[0], lanes, results);
    if (instruction->destination_count == 2)
        write_predicate(frame, &instruction->destinations[1], lanes, in_range);
}

static void read_members(const IsaInstruction *instruction, const void *frame, uint32_t lanes,
                         Column members) {
    isa_read(frame, instruction->member_mask, members);
    for (unsigned lane = 0; lane < ISA_LANES; lane++) members[lane] &= lanes;
}

void warp_ballot(const IsaInstruction *instruction, void *frame, uint32_t lanes) {
    Column results;
    read_members(instruction, frame, lanes, results);
    uint32_t ayes = isa_predicate(frame, &instruction->sources[0]);
    for (unsigned lane = 0; lane < ISA_LANES; lane++) results[lane] &= ayes;
    isa_write(frame, &instruction->destinations[0], lanes, results);
}

void warp_vote(const IsaInstruction *instruction, void *frame, uint32_t lanes) {
    Column members;
    read_members(instruction, frame, lanes, members);
    IsaMode mode = instruction->form->mode;
    uint32_t ayes = isa_predicate(frame, &instruction->sources[0]), outcomes = 0;
    FOR_LANES(lane, lanes) {
        bool any = members[lane] & ayes, all = !(members[lane] & ~ayes);
        outcomes |= (uint32_t)(mode == MODE_ANY ? any : mode == MODE_ALL ? all : all || !any) << lane;
    }
    write_predicate(frame, &instruction->destinations[0], lanes, outcomes);
}

void warp_match(const IsaInstruction *instruction, void *frame, uint32_t lanes) {
    Column members, values, results = {0};
    read_members(instruction, frame, lanes, members);
    isa_read(frame, &instruction->sources[0], values);
    uint32_t unanimous = 0;
    FOR_LANES(lane, lanes) {
        FOR_LANES(other, members[lane]) results[lane] |= (uint64_t)(values[other] == values[lane]) << other;
        if (results[lane] == members[lane])
            unanimous |= 1u << lane;
        else if (instruction->form->mode == MODE_ALL)
            results[lane] = 0;
    }
    isa_write(frame, &instruction->destinations[0], lanes, results);
    if (instruction->destination_count == 2)
        write_predicate(frame, &instruction->destinations[1], lanes, unanimous);
}

static uint32_t reduce(const IsaForm *form, const Column values, uint32_t members) {
    if (!members) return 0;
    // Flipping the sign bit lets signed numbers be ordered as unsigned ones.
    uint32_t total = values[__builtin_ctz(members)], flip = form->is_signed ? 1u << 31 : 0;
    FOR_LANES(lane, members & (members - 1)) {
        uint32_t value = values[lane];
        bool less = (value ^ flip) < (total ^ flip);
        if (form->mode == MODE_ADD)
            total += value;
        else if (form->mode == MODE_MIN)
            total = less ? value : total;
        else if (form->mode == MODE_MAX)
            total = less ? total : value;
        else
            total = compare_join(form->mode, total, value);
    }
    return total;
}

void warp_reduce(const IsaInstruction *instruction, void *frame, uint32_t lanes) {
    Column members, values, results = {0};
    read_members(instruction, frame, lanes, members);
    isa_read(frame, &instruction->sources[0], values);
    uint32_t group = 0, total = 0;
    FOR_LANES(lane, lanes) {
        if (members[lane] != group) total = reduce(instruction->form, values, group = members[lane]);
        results[lane] = total;
    }
    isa_write(frame, &instruction->destinations[0], lanes, results);
}
