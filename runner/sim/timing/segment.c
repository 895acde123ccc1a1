// PTX keeps the order of the source, in which a load comes just before its use. ptxas starts each load as
// early as its address, the stores before it and the supply of registers allow. So each instruction gets the
// time at which it could start on a machine with no other limit, and they are sorted by that. Where it
// matters most, for loads from global memory, the machine code tells which ones ptxas held back.
#include "sim/timing/segment.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MERGE_REACH = 256, REGISTERS_FOR_THE_REST = 12, LOAD_REACH = 160, MOST_REPLANS = 12 };
enum { MOST_PREDICATED = 10, LONGEST_SLEEP_NS = 1000000 };

typedef struct {
    Slot slot;
    double start, earliest;
    unsigned load_place, use_place; // in the machine code, if it is a global load, or needs one; else 0
    size_t index;
    const Op *merged_into; // or NULL
    bool is_fused;         // with a product
    size_t last_use;       // the index of the last op that needs its result; past the end if none here does
} PlannedSlot;

static bool is_shared_word_load(const Op *op) {
    return op->role == ROLE_LOAD && op->address.space == PTX_SHARED &&
           op->element_bytes * op->element_count == 4 && op->site.strength == STRENGTH_PLAIN && !op->guard;
}

// The index of a later load, `distance` bytes on from that of ops[index]; 0 if there is none.
static size_t find_neighbour(const Segment *segment, size_t index, uint64_t distance) {
    const Op *load = segment->first + index;
    for (size_t i = index + 1; i < segment->op_count && i < index + MERGE_REACH; i++) {
        const Op *op = segment->first + i;
        if (op->role == ROLE_STORE && op->address.space != PTX_GLOBAL) break;
        if (is_shared_word_load(op) && op->isa.sources->reg == load->isa.sources->reg &&
            op->address.offset == load->address.offset + distance)
            return i;
    }
    return 0;
}

// Addresses that merely happen to be aligned are of no use to ptxas.
static unsigned provable_alignment(const Op *load, unsigned seen, const KnownBits *registers) {
    uint32_t base = load->isa.sources->reg;
    return base == ISA_NO_REGISTER ? seen : MIN(seen, 1u << MIN(registers[base].count, 4));
}

static void merge_loads(const Segment *segment, PlannedSlot *plan, const SegmentSetting *setting) {
    for (size_t i = 0; i < segment->op_count; i++) {
        if (!is_shared_word_load(segment->first + i) || plan[i].merged_into) continue;
        unsigned alignment =
            provable_alignment(segment->first + i, setting->alignments[i], setting->known_bits);
        if (alignment < 8) continue;
        size_t later[] = {find_neighbour(segment, i, 4), find_neighbour(segment, i, 8),
                          find_neighbour(segment, i, 12)};
        size_t count = !later[0] ? 0 : alignment >= 16 && later[1] && later[2] ? 3 : 1;
        plan[i].slot.merged_words = count ? (uint8_t)(count + 1) : 0;
        for (size_t k = 0; k < count; k++) {
            plan[later[k]].merged_into = segment->first + i;
            plan[later[k]].slot.cost = (InstructionCost){0};
        }
    }
}

static void predicate_short_branches(const Segment *segment, PlannedSlot *plan) {
    for (size_t i = 0; i < segment->op_count; i++) {
        const Op *op = segment->first + i;
        if (op->role != ROLE_BRANCH || op->targets[0] <= op ||
            op->targets[0] > segment->first + segment->op_count)
            continue;
        float skipped = 0;
        for (ptrdiff_t k = 1; k < op->targets[0] - op; k++) skipped += plan[i + k].slot.cost.issues;
        if (skipped <= MOST_PREDICATED) plan[i].slot.cost = (InstructionCost){0};
    }
}

// A sleep of a length that varies is taken to be a wait's backing off, which the wait covers.
static void add_sleeps(const Segment *segment, PlannedSlot *plan, const SegmentSetting *setting) {
    for (size_t i = 0; i < segment->op_count; i++) {
        const PtxInstruction *instruction = segment->first[i].ptx;
        if (!instruction || !string_equal(instruction->mnemonic->opcode, "nanosleep")) continue;
        KnownBits ns = known_bits_of(setting->known_bits, instruction->operands);
        if (ns.count == ALL_BITS_KNOWN)
            plan[i].slot.cost = (InstructionCost){
                1, .hold = (float)(MIN(ns.value, LONGEST_SLEEP_NS) * setting->card->clock_ghz)};
    }
}

// One with no rounding mode, which ptxas is free to fuse.
static bool is_loose(const Op *op, const char *opcode) {
    const PtxMnemonic *mnemonic = op->ptx ? op->ptx->mnemonic : NULL;
    return mnemonic && strcmp(mnemonic->opcode, opcode) == 0 && ptx_type_kind(mnemonic->types[0]) == 'f' &&
           !strstr(mnemonic->text, ".r");
}

static bool reads(const Op *op, uint32_t reg) {
    for (unsigned i = 0; op->isa.sources && i < op->isa.source_count; i++)
        if (op->isa.sources[i].reg == reg) return true;
    return false;
}

// A product whose first use is a sum becomes part of it.
static void fuse_products(const Segment *segment, PlannedSlot *plan) {
    for (size_t i = 0; i < segment->op_count; i++) {
        if (!is_loose(segment->first + i, "mul")) continue;
        size_t use = i + 1, end = MIN(i + MERGE_REACH, segment->op_count);
        while (use < end && !reads(segment->first + use, segment->first[i].isa.destinations->reg)) use++;
        if (use == end || plan[use].is_fused ||
            !(is_loose(segment->first + use, "add") || is_loose(segment->first + use, "sub")))
            continue;
        plan[use].is_fused = true;
        plan[i].slot.cost = (InstructionCost){0};
    }
}

// An integer sum, shift or choice can be done by the multiplier too. ptxas moves enough of them there to even
// out the two units.
static void balance_integers(const Segment *segment, PlannedSlot *plan) {
    double excess = 0, movable = 0, owed = 0;
    for (const PlannedSlot *one = plan; one < plan + segment->op_count; one++) {
        const InstructionCost *cost = &one->slot.cost;
        excess += cost->unit == UNIT_INT32 ? cost->cycles : cost->unit == UNIT_FP32 ? -cost->cycles : 0;
        movable += cost->as_imad ? cost->cycles + cost->as_imad : 0;
    }
    for (PlannedSlot *one = plan; excess > 0 && one < plan + segment->op_count; one++) {
        InstructionCost *cost = &one->slot.cost;
        if (!cost->as_imad || (owed += fmin(excess / movable, 1)) < 0.5) continue;
        owed -= 1;
        cost->unit = UNIT_FP32;
        cost->cycles = cost->as_imad;
    }
}

static uint8_t add_registers(Segment *segment, size_t *count, const IsaOperand *operands,
                             unsigned operand_count) {
    size_t before = *count;
    for (unsigned i = 0; operands && i < operand_count; i++)
        if (operands[i].reg != ISA_NO_REGISTER) *ARRAY_PUSH(segment->registers, *count) = operands[i].reg;
    return (uint8_t)(*count - before);
}

static size_t list_registers(Segment *segment, PlannedSlot *plan) {
    size_t count = 0;
    for (PlannedSlot *one = plan; one < plan + segment->op_count; one++) {
        const Op *op = one->slot.op;
        one->slot.first_register = (uint32_t)count;
        one->slot.sources = add_registers(segment, &count, op->guard, 1);
        one->slot.sources += one->merged_into
                                 ? add_registers(segment, &count, one->merged_into->isa.destinations, 1)
                                 : add_registers(segment, &count, op->isa.sources, op->isa.source_count);
        one->slot.destinations =
            add_registers(segment, &count, op->isa.destinations, op->isa.destination_count);
    }
    return count;
}

typedef struct {
    double *ready, *read;        // by register: when its value is there, and when it was last used
    double stored[2], loaded[2]; // the latest start in global, and in shared, memory
    double latest, floor;
    const PlannedSlot *plan;
    const PlannedSlot **held; // the shared loads whose registers have not been given to later ones
    size_t held_count, held_words;
    double reused;  // when the last of those that have been given became free
    size_t carried; // registers that hold sums from one lap to the next, and so no loads
} Planner;

static size_t words_loaded(const PlannedSlot *load) {
    return MAX(load->slot.destinations, load->slot.merged_words);
}

static double release_time(const Planner *planner, const PlannedSlot *load) {
    return planner->plan[load->last_use].start;
}

// A shared load takes the registers of earlier ones, and so must follow their last use. A wide load keeps all
// of its registers until then, which leaves fewer for loading ahead if its words are used far apart.
static void claim_registers(Planner *planner, PlannedSlot *load, size_t room) {
    planner->held_words += words_loaded(load);
    while (planner->held_words > room) {
        const PlannedSlot **soonest = NULL;
        for (const PlannedSlot **held = planner->held; held < planner->held + planner->held_count; held++)
            if ((*held)->last_use < load->index &&
                (!soonest || release_time(planner, *held) < release_time(planner, *soonest)))
                soonest = held;
        if (!soonest) break;
        planner->reused = fmax(planner->reused, release_time(planner, *soonest));
        planner->held_words -= words_loaded(*soonest);
        *soonest = planner->held[--planner->held_count];
    }
    load->start = fmax(load->start, planner->reused);
    *ARRAY_PUSH(planner->held, planner->held_count) = load;
}

static void plan_access(Planner *planner, PlannedSlot *one, const SegmentSetting *setting, double *latency) {
    const Op *op = one->slot.op;
    bool space = op->address.space == PTX_SHARED && one->slot.cost.action != ACTION_COPY;
    bool only_reads = one->slot.cost.action == ACTION_LOAD && op->role != ROLE_ATOMIC &&
                      op->site.strength == STRENGTH_PLAIN;
    if (!ptx_has(op->ptx->mnemonic, "nc") && op->isa.category != ISA_CONSTANT)
        one->start = fmax(one->start, planner->stored[space]);
    if (!only_reads) planner->stored[space] = one->start = fmax(one->start, planner->loaded[space]);
    size_t taken = REGISTERS_FOR_THE_REST + planner->carried;
    size_t room = setting->registers > taken + 4 ? setting->registers - taken : 4;
    *latency =
        space || op->isa.category == ISA_CONSTANT ? setting->card->l1_cycles : setting->card->l2_cycles;
    if (space && only_reads) claim_registers(planner, one, room);
    planner->loaded[space] = fmax(planner->loaded[space], one->start);
}

static size_t count_carried(const Segment *segment, const PlannedSlot *plan, size_t register_count) {
    enum { UNSEEN, READ_FIRST, SETTLED };
    AUTO_FREE uint8_t *states = alloc_zeroed(register_count, 1);
    size_t carried = 0;
    for (const PlannedSlot *one = plan; one < plan + segment->op_count; one++) {
        const uint32_t *registers = segment->registers + one->slot.first_register;
        for (unsigned i = 0; i < one->slot.sources + one->slot.destinations; i++) {
            uint8_t *state = &states[registers[i]];
            bool is_source = i < one->slot.sources;
            carried += !is_source && *state == READ_FIRST;
            *state = !is_source ? SETTLED : *state == UNSEEN ? READ_FIRST : *state;
        }
    }
    return carried;
}

// An instruction that ptxas removes passes its operands on to those that use its result.
static void find_last_uses(const Segment *segment, PlannedSlot *plan, size_t register_count) {
    AUTO_FREE size_t *last_uses = alloc_zeroed(register_count, sizeof *last_uses);
    for (PlannedSlot *one = plan + segment->op_count; one-- > plan;) {
        const uint32_t *sources = segment->registers + one->slot.first_register,
                       *targets = sources + one->slot.sources;
        for (unsigned i = 0; i < one->slot.destinations; i++) {
            one->last_use = MAX(one->last_use, last_uses[targets[i]]);
            last_uses[targets[i]] = 0;
        }
        if (!one->last_use) one->last_use = segment->op_count;
        for (unsigned i = 0; i < one->slot.sources; i++)
            last_uses[sources[i]] =
                MAX(last_uses[sources[i]], one->slot.cost.issues ? one->index : one->last_use);
    }
}

static void plan_starts(const Segment *segment, PlannedSlot *plan, const SegmentSetting *setting) {
    find_last_uses(segment, plan, setting->register_count);
    Planner planner = {alloc_zeroed(setting->register_count, sizeof(double)),
                       .read = alloc_zeroed(setting->register_count, sizeof(double)), .plan = plan,
                       .carried = count_carried(segment, plan, setting->register_count)};
    for (PlannedSlot *one = plan; one < plan + segment->op_count; one++) {
        const Slot *slot = &one->slot;
        const uint32_t *sources = segment->registers + slot->first_register,
                       *targets = sources + slot->sources;
        SlotAction action = slot->cost.action;
        double latency = slot->cost.latency;
        if (one - plan >= LOAD_REACH) planner.floor = fmax(planner.floor, one[-LOAD_REACH].start);
        one->start = fmax(planner.floor, one->earliest);
        for (unsigned i = 0; i < slot->sources; i++) one->start = fmax(one->start, planner.ready[sources[i]]);
        for (unsigned i = 0; i < slot->destinations; i++)
            one->start = fmax(one->start, planner.read[targets[i]]);
        if (action == ACTION_LOAD || action == ACTION_STORE || action == ACTION_COPY)
            plan_access(&planner, one, setting, &latency);
        else if (action != ACTION_COMPUTE || slot->cost.hold || slot->op->role == ROLE_RETURN)
            planner.floor = one->start = fmax(one->start, planner.latest);
        for (unsigned i = 0; i < slot->sources + slot->destinations; i++)
            planner.read[sources[i]] = fmax(planner.read[sources[i]], one->start);
        for (unsigned i = 0; i < slot->destinations; i++) planner.ready[targets[i]] = one->start + latency;
        planner.latest = fmax(planner.latest, one->start);
    }
    free(planner.ready);
    free(planner.read);
    free(planner.held);
}

static unsigned place_of(const Op *op, const SegmentSetting *setting, bool is_last) {
    size_t at = op->ptx ? 2 * (size_t)(op->ptx->line - setting->version_line) + is_last : SIZE_MAX;
    return setting->order && at < setting->order->count ? setting->order->places[at] : 0;
}

// A line may have several places. With a load's first and a use's last, only a sure order counts.
static void find_places(const Segment *segment, PlannedSlot *plan, const SegmentSetting *setting) {
    AUTO_FREE unsigned *origins =
        alloc_zeroed(setting->register_count, sizeof *origins); // the last load that each needs
    for (PlannedSlot *one = plan; one < plan + segment->op_count; one++) {
        const Slot *slot = &one->slot;
        const uint32_t *sources = segment->registers + slot->first_register,
                       *targets = sources + slot->sources;
        unsigned origin = 0, last = place_of(slot->op, setting, true);
        for (unsigned i = 0; i < slot->sources; i++) origin = MAX(origin, origins[sources[i]]);
        if (slot->cost.action == ACTION_COMPUTE && slot->cost.issues && origin && last > origin)
            one->use_place = last;
        if (slot->cost.action == ACTION_LOAD && slot->op->isa.category != ISA_CONSTANT &&
            slot->op->address.space != PTX_SHARED)
            one->load_place = place_of(slot->op, setting, false);
        for (unsigned i = 0; i < slot->destinations; i++) origins[targets[i]] = MAX(origin, one->load_place);
    }
}

// A load that ptxas put after the use of another must wait for that one. Returns whether any has to move.
static bool hold_back_loads(const Segment *segment, PlannedSlot *plan) {
    bool moves = false;
    for (PlannedSlot *load = plan; load < plan + segment->op_count; load++) {
        for (const PlannedSlot *use = plan; load->load_place && use < plan + segment->op_count; use++) {
            if (!use->use_place || use->use_place >= load->load_place ||
                use->start < fmax(load->start, load->earliest))
                continue;
            load->earliest = use->start + 0.5;
            moves = true;
        }
    }
    return moves;
}

static int by_start(const void *a, const void *b) {
    const PlannedSlot *first = a, *second = b;
    if (first->start != second->start) return first->start < second->start ? -1 : 1;
    return first->index < second->index ? -1 : 1;
}

Segment *segment_new(const Op *first, size_t count, const SegmentSetting *setting) {
    Segment *segment = alloc_zeroed(1, sizeof *segment);
    *segment = (Segment){first, count, alloc_zeroed(count, sizeof(Slot)),
                         .slot_of = alloc_zeroed(count, sizeof(uint32_t))};
    AUTO_FREE PlannedSlot *plan = alloc_zeroed(count, sizeof *plan);
    for (size_t i = 0; i < count; i++)
        plan[i] = (PlannedSlot){{instruction_cost(setting->card, first + i), .op = first + i}, .index = i};
    predicate_short_branches(segment, plan);
    fuse_products(segment, plan);
    merge_loads(segment, plan, setting);
    add_sleeps(segment, plan, setting);
    balance_integers(segment, plan);
    size_t registers = list_registers(segment, plan);
    find_places(segment, plan, setting);
    plan_starts(segment, plan, setting);
    for (int i = 0; i < MOST_REPLANS && hold_back_loads(segment, plan); i++)
        plan_starts(segment, plan, setting);
    qsort(plan, count, sizeof *plan, by_start);
    for (size_t i = 0; i < registers; i++) segment->registers[i] += setting->first_register;
    for (size_t i = 0; i < count; i++) {
        segment->slots[i] = plan[i].slot;
        segment->slot_of[plan[i].index] = plan[i].merged_into ? NO_SLOT : (uint32_t)i;
    }
    return segment;
}

void segment_free(Segment *segment) {
    free(segment->slots);
    free(segment->slot_of);
    free(segment->registers);
    free(segment);
}
