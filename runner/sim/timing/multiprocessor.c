// Each warp issues its instructions in order, as their operands arrive, and the warp that is ready first goes
// first. Every unit is a queue. So occupancy, latency and the overlap of one unit's work with another's all
// follow from the replay, and need no formula.
#include "sim/timing/multiprocessor.h"

#include <math.h>
#include <stdlib.h>

#include "sim/timing/memory_system.h"

enum {
    MOST_WARPS = 64,
    COPY_GROUPS = 16,
    BARRIER_CYCLES = 24,
    BULK_CYCLES = 300, // that the copy engine adds to a trip to L2
    CLUSTER_BARRIER_CYCLES = 200,
    BLOCK_START_CYCLES = 400,
    UNIT_QUEUE_CYCLES = 8
};

// A block that looks back at others waits for the slowest of them, which takes this share longer to get as
// far. Over a long run of work the differences even out, so the lag has a limit, in trips to memory.
static const double STRAGGLER_LAG = 0.8, MOST_LAG_TRIPS = 12;

typedef struct {
    double time;
    uint32_t line; // that makes the value
} RegisterState;

typedef struct ResidentBlock ResidentBlock;

// When some asynchronous work will be done: all of it so far, and each of the latest groups.
typedef struct {
    double done, groups_done[COPY_GROUPS];
    size_t groups;
} AsyncWork;

typedef struct {
    uint32_t signals; // so far
    double time;
} PhaseState;

typedef struct {
    ResidentBlock *block;
    const WarpHistory *history;
    size_t step, slot, access;
    double next, ready; // when it may issue again; and when its next instruction's operands are there too
    double step_start, stores_done;
    AsyncWork work[GROUP_KINDS];
    uint32_t awaited; // the phase that it is held for, or 0
    unsigned wait_cause;
    unsigned scheduler;
    bool is_waiting; // at a barrier
    bool has_waited; // for another block
    uint32_t barrier_line;
    RegisterState *registers;
} ReplayedWarp;

struct ResidentBlock {
    ReplayedWarp *warps;
    size_t serial;
    const BlockHistory *history;
    PhaseState *phases;
    unsigned live, waiting;
    double start;
    double latest; // of its warps' arrivals at a barrier or at their end
};

typedef struct {
    const Workload *workload;
    Replay replay;
    MemorySystem *memory;
    size_t blocks, started, next_sample;
    double last_start, spills_per_op;
    double free_at[SCHEDULERS][UNIT_L1];
    ReplayedWarp *queue[MOST_WARPS]; // a heap, by `ready`
    size_t queued;
} Multiprocessor;

static void enqueue(Multiprocessor *sm, ReplayedWarp *warp) {
    size_t at = sm->queued++;
    for (; at && sm->queue[(at - 1) / 2]->ready > warp->ready; at = (at - 1) / 2)
        sm->queue[at] = sm->queue[(at - 1) / 2];
    sm->queue[at] = warp;
}

static ReplayedWarp *dequeue(Multiprocessor *sm) {
    ReplayedWarp *first = sm->queue[0], *last = sm->queue[--sm->queued];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < sm->queued; at = child) {
        child += child + 1 < sm->queued && sm->queue[child + 1]->ready < sm->queue[child]->ready;
        if (sm->queue[child]->ready >= last->ready) break;
        sm->queue[at] = sm->queue[child];
    }
    sm->queue[at] = last;
    return first;
}

// Blocks take turns, so work that only their first warps do is spread over all the schedulers. Where a
// block's warps are no multiple of those, their places in the multiprocessor already do that.
static unsigned choose_scheduler(const Multiprocessor *sm, const ReplayedWarp *warp, unsigned index) {
    return sm->workload->block_warps % SCHEDULERS ? warp->scheduler : (index + sm->started) % SCHEDULERS;
}

static void start_block(Multiprocessor *sm, ResidentBlock *block, double now) {
    const Workload *workload = sm->workload;
    while (!workload->sample[sm->next_sample % workload->sample_count].is_typical) sm->next_sample++;
    const BlockHistory *history = &workload->sample[sm->next_sample++ % workload->sample_count];
    sm->last_start =
        sm->started ? fmax(now, sm->last_start + workload->card->block_ns * workload->card->clock_ghz) : 0;
    free(block->phases);
    *block = (ResidentBlock){block->warps,
                             sm->started++,
                             history,
                             alloc_zeroed(history->phase_count, sizeof(PhaseState)),
                             .live = workload->block_warps,
                             .start = sm->last_start};
    for (unsigned i = 0; i < workload->block_warps; i++) {
        ReplayedWarp *warp = &block->warps[i];
        *warp = (ReplayedWarp){block,
                               &history->warps[i],
                               .next = sm->last_start + i,
                               .ready = sm->last_start + i,
                               .step_start = sm->last_start + i,
                               .scheduler = choose_scheduler(sm, warp, i),
                               .registers = warp->registers};
        enqueue(sm, warp);
    }
}

static void release_barrier(Multiprocessor *sm, ResidentBlock *block) {
    if (!block->waiting || block->waiting < block->live) return;
    block->waiting = 0;
    for (ReplayedWarp *warp = block->warps; warp < block->warps + sm->workload->block_warps; warp++) {
        if (!warp->is_waiting) continue;
        sm->replay.by_line[warp->barrier_line][CAUSE_BARRIERS] += block->latest + BARRIER_CYCLES - warp->next;
        warp->is_waiting = false;
        warp->ready = warp->next = block->latest + BARRIER_CYCLES;
        enqueue(sm, warp);
    }
}

static void pass_phase(Multiprocessor *sm, ReplayedWarp *warp) {
    double time = warp->block->phases[warp->awaited - 1].time;
    sm->replay.by_line[warp->barrier_line][warp->wait_cause] += fmax(time - warp->next, 0);
    warp->ready = warp->next = fmax(warp->next, time);
    warp->awaited = 0;
}

static bool has_ended(const ResidentBlock *block, uint32_t phase) {
    return block->phases[phase - 1].signals >= block->history->signals[phase - 1];
}

// `time` is when a signal takes effect.
static void use_phase(Multiprocessor *sm, ReplayedWarp *warp, const Slot *slot, const TracedAccess *access,
                      double time) {
    ResidentBlock *block = warp->block;
    PhaseState *phase = &block->phases[access->phase - 1];
    if (access->signals) {
        phase->signals++;
        phase->time =
            fmax(phase->time, time + (slot->op->sync == SYNC_CLUSTER_ARRIVE ? CLUSTER_BARRIER_CYCLES : 0));
    }
    if (access->awaits) {
        warp->awaited = access->phase;
        warp->barrier_line = slot->line;
        warp->wait_cause = slot->op->sync == SYNC_PHASE_WAIT ? CAUSE_LATENCY : CAUSE_BARRIERS;
    }
    if (!has_ended(block, access->phase)) return;
    for (ReplayedWarp *held = block->warps; held < block->warps + sm->workload->block_warps; held++) {
        if (held->awaited != access->phase) continue;
        pass_phase(sm, held);
        if (held != warp) enqueue(sm, held);
    }
}

// A block that stands for its neighbours too may wait for a signal that comes after that wait. The warp that
// has waited longest then goes on. False if none is held.
static bool break_cycle(Multiprocessor *sm, ReplayedWarp warps[MOST_WARPS]) {
    ReplayedWarp *first = NULL;
    for (ReplayedWarp *warp = warps; warp < warps + MOST_WARPS; warp++)
        if (warp->awaited && (!first || warp->next < first->next)) first = warp;
    if (!first) return false;
    pass_phase(sm, first);
    enqueue(sm, first);
    return true;
}

static void end_warp(Multiprocessor *sm, ReplayedWarp *warp) {
    ResidentBlock *block = warp->block;
    block->latest = fmax(block->latest, warp->next);
    sm->replay.cycles =
        fmax(sm->replay.cycles,
             fmax(warp->next, fmin(warp->stores_done, warp->next + sm->workload->card->l2_cycles)));
    if (--block->live)
        release_barrier(sm, block);
    else if (sm->started < sm->blocks)
        start_block(sm, block, block->latest + BLOCK_START_CYCLES);
}

static double use_unit(Multiprocessor *sm, const ReplayedWarp *warp, const Slot *slot, CardUnit unit,
                       double cycles, double now) {
    double *free_at = &sm->free_at[warp->scheduler][unit], start = fmax(now, *free_at);
    *free_at = start + cycles;
    sm->replay.by_line[slot->line][unit] += cycles;
    return start;
}

// Returns when the last of the data arrives.
static double access_memory(Multiprocessor *sm, ReplayedWarp *warp, const Slot *slot, double now) {
    const WarpHistory *history = warp->history;
    double arrival = now + sm->workload->card->l1_cycles;
    for (; warp->access < history->steps[warp->step].access_end &&
           history->accesses[warp->access].slot == warp->slot;
         warp->access++) {
        bool is_bulk = slot->cost.action == ACTION_BULK;
        if (history->accesses[warp->access].phase) {
            use_phase(sm, warp, slot, &history->accesses[warp->access],
                      arrival + (is_bulk ? BULK_CYCLES : 0));
            continue;
        }
        AccessTimes times = memory_system_access(sm->memory, slot, &history->accesses[warp->access],
                                                 history->touches, warp->block->serial, now);
        if (history->accesses[warp->access].waits && !warp->has_waited) {
            times.arrival += fmin(STRAGGLER_LAG * (now - warp->block->start),
                                  MOST_LAG_TRIPS * sm->workload->card->memory_cycles);
            warp->has_waited = true;
        }
        arrival = fmax(arrival, times.arrival);
        if (!is_bulk) warp->next = fmax(warp->next, times.admission);
    }
    return arrival;
}

static void wait_until(Multiprocessor *sm, ReplayedWarp *warp, const Slot *slot, double time) {
    sm->replay.by_line[slot->line][CAUSE_LATENCY] += fmax(time - warp->next, 0);
    warp->next = fmax(warp->next, time);
}

static void await_copies(Multiprocessor *sm, ReplayedWarp *warp, const Slot *slot) {
    const AsyncWork *work = &warp->work[slot->cost.groups];
    int in_flight = slot->op->isa.category == ISA_BARRIER ? -1 : slot->op->mode;
    if (in_flight < 0)
        wait_until(sm, warp, slot, work->done);
    else if (in_flight < COPY_GROUPS && (size_t)in_flight < work->groups)
        wait_until(sm, warp, slot, work->groups_done[(work->groups - 1 - in_flight) % COPY_GROUPS]);
}

// The warp goes on at once. Returns when the product will be done.
static double start_product(Multiprocessor *sm, const ReplayedWarp *warp, const Slot *slot, double now) {
    const InstructionCost *cost = &slot->cost;
    double read = memory_system_feed_product(sm->memory, slot, now);
    return use_unit(sm, warp, slot, UNIT_TENSOR, cost->cycles, read) + cost->cycles + cost->latency;
}

// Returns when its result is there.
static double issue(Multiprocessor *sm, ReplayedWarp *warp, const Slot *slot) {
    const InstructionCost *cost = &slot->cost;
    double now = use_unit(sm, warp, slot, UNIT_ISSUE, cost->issues + sm->spills_per_op, warp->ready);
    warp->next = now + cost->issues + cost->hold;
    if (cost->divides) sm->replay.by_line[slot->line][CAUSE_DIVISION] += cost->issues;
    if (cost->unit == UNIT_FP32 && cost->is_integer)
        sm->replay.by_line[slot->line][CAUSE_IMAD] += cost->cycles;
    if (sm->spills_per_op) {
        memory_system_pass(sm->memory, slot, sm->spills_per_op, now);
        sm->replay.by_line[slot->line][CAUSE_LOCAL] += sm->spills_per_op;
    }
    if (cost->unit != UNIT_ISSUE) {
        now = cost->unit == UNIT_L1 ? memory_system_pass(sm->memory, slot, cost->cycles, now)
                                    : use_unit(sm, warp, slot, cost->unit, cost->cycles, now);
        warp->next = fmax(warp->next, now - UNIT_QUEUE_CYCLES);
    }
    if (cost->action == ACTION_COMPUTE) return now + cost->latency;
    AsyncWork *work = &warp->work[cost->groups];
    if (cost->action == ACTION_PRODUCT) {
        work->done = start_product(sm, warp, slot, now);
        return now;
    }
    size_t first_access = warp->access;
    double arrival = access_memory(sm, warp, slot, now);
    if (cost->action == ACTION_STORE || slot->op->role == ROLE_ATOMIC)
        warp->stores_done = fmax(warp->stores_done, arrival);
    if (cost->action == ACTION_COPY || slot->op->sync == SYNC_BULK_STORE)
        work->done = fmax(work->done, arrival);
    if (cost->action == ACTION_COMMIT) work->groups_done[work->groups++ % COPY_GROUPS] = work->done;
    if (cost->action == ACTION_AWAIT) await_copies(sm, warp, slot);
    if (cost->action == ACTION_FENCE)
        wait_until(sm, warp, slot, fmax(warp->stores_done, now + sm->workload->card->l2_cycles));
    // A barrier with a count has a phase among its accesses.
    if (cost->action == ACTION_BARRIER && warp->access == first_access)
        warp->is_waiting = true, warp->barrier_line = slot->line;
    return arrival;
}

static void advance(Replay *replay, ReplayedWarp *warp) {
    const TracedStep *step = &warp->history->steps[warp->step];
    if (++warp->slot < step->segment->op_count) return;
    replay->warp_cycles += warp->next - warp->step_start;
    replay->warp_cycles_in_loops += step->segment->first->loop ? warp->next - warp->step_start : 0;
    warp->step_start = warp->next;
    warp->access = step->access_end;
    warp->slot = 0;
    warp->step++;
}

// Runs the warp for as long as it is the first to be ready.
static void run_warp(Multiprocessor *sm, ReplayedWarp *warp) {
    while (warp->step < warp->history->step_count) {
        const Segment *segment = warp->history->steps[warp->step].segment;
        const Slot *slot = &segment->slots[warp->slot];
        const uint32_t *registers = segment->registers + slot->first_register;
        RegisterState operand = {0};
        for (unsigned i = 0; i < slot->sources; i++)
            if (warp->registers[registers[i]].time > operand.time) operand = warp->registers[registers[i]];
        // An instruction that ptxas removes only passes its operand on.
        if (slot->cost.issues) {
            warp->ready = fmax(warp->next, operand.time);
            if (sm->queued && sm->queue[0]->ready < warp->ready) {
                enqueue(sm, warp);
                return;
            }
            sm->replay.by_line[operand.line][CAUSE_LATENCY] += warp->ready - warp->next;
            operand = (RegisterState){issue(sm, warp, slot), slot->line};
        }
        for (unsigned i = 0; i < slot->destinations; i++)
            warp->registers[registers[slot->sources + i]] = operand;
        advance(&sm->replay, warp);
        if (warp->awaited) return;
        if (!warp->is_waiting) continue;
        warp->block->latest = fmax(warp->block->latest, warp->next);
        warp->block->waiting++;
        release_barrier(sm, warp->block);
        return;
    }
    end_warp(sm, warp);
}

Replay multiprocessor_replay(const Workload *workload, size_t blocks, bool is_warm) {
    Multiprocessor sm = {workload, .blocks = blocks,
                         .spills_per_op =
                             workload->resources.spilled_bytes / 4.0 / (double)workload->kernel_ops};
    ResidentBlock resident[MOST_WARPS] = {0};
    ReplayedWarp warps[MOST_WARPS] = {0};
    AUTO_FREE RegisterState *registers =
        alloc_zeroed(MOST_WARPS * workload->register_count, sizeof *registers);
    sm.replay.by_line = alloc_zeroed(workload->line_count, sizeof *sm.replay.by_line);
    sm.memory = memory_system_new(workload, is_warm, &sm.replay);
    for (unsigned i = 0; i < MOST_WARPS; i++)
        warps[i] = (ReplayedWarp){.scheduler = i % SCHEDULERS,
                                  .registers = registers + i * workload->register_count};
    for (size_t i = 0; i < workload->resident_blocks && i < blocks; i++) {
        resident[i].warps = warps + i * workload->block_warps;
        start_block(&sm, &resident[i], 0);
    }
    while (sm.queued || break_cycle(&sm, warps)) run_warp(&sm, dequeue(&sm));
    for (size_t i = 0; i < MOST_WARPS; i++) free(resident[i].phases);
    sm.replay.cycles = fmax(sm.replay.cycles, memory_system_free(sm.memory));
    for (size_t line = 0; line < workload->line_count; line++)
        for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
            sm.replay.busy[cause] += sm.replay.by_line[line][cause];
    return sm.replay;
}
