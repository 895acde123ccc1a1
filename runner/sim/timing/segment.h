// A run of instructions, in the order that ptxas would be likely to give them.
#pragma once

#include "model/estimate.h"
#include "sim/timing/instruction_cost.h"
#include "sim/timing/known_bits.h"

enum { NO_SLOT = UINT32_MAX };

typedef struct {
    InstructionCost cost;
    const Op *op;
    uint32_t first_register;       // in the segment's `registers`: its sources, and then its destinations
    uint8_t sources, destinations; // how many
    uint8_t merged_words;          // 2 or 4 if ptxas would merge later shared loads into this one; else 0
    uint32_t line;                 // its place in the launch's list of lines
} Slot;

typedef struct Segment {
    const Op *first;
    size_t op_count;
    Slot *slots;         // one for each op
    uint32_t *slot_of;   // by op. NO_SLOT for a load that is merged into another, and so makes no access
    uint32_t *registers; // numbered across the functions of the launch
    struct Segment *next;
} Segment;

typedef struct {
    const CardProfile *card;
    unsigned registers;          // that the kernel has on the card
    uint32_t first_register;     // of the function
    size_t register_count;       // likewise
    const uint8_t *alignments;   // for each op, of the shared addresses that it has just loaded from; else 0
    const KnownBits *known_bits; // by register
    const MachineOrder *order;   // or NULL
    uint32_t version_line;       // of the PTX, from which the order counts
} SegmentSetting;

Segment *segment_new(const Op *first, size_t count, const SegmentSetting *setting);
void segment_free(Segment *segment);
