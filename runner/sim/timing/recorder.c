#include "sim/timing/recorder.h"

#include <stdlib.h>

#include "sim/timing/waits.h"

enum { LONGEST_RUN = 2048 };

static const FunctionFacts *facts_of(StepRecorder *recorder, const Function *function) {
    for (size_t i = 0; i < recorder->function_count; i++)
        if (recorder->functions[i].function == function) return &recorder->functions[i];
    FunctionFacts *facts = ARRAY_PUSH(recorder->functions, recorder->function_count);
    *facts = (FunctionFacts){function, (uint32_t)recorder->workload->register_count,
                             known_bits_find(function), waits_find(function)};
    recorder->workload->register_count += function->ptx->register_count;
    return facts;
}

bool recorder_op_waits(StepRecorder *recorder, const Function *function, const Op *op) {
    return op->polls && facts_of(recorder, function)->waits[op - function->ops];
}

static uint32_t number_line(Workload *workload, const Location *location) {
    for (size_t i = workload->line_count; i-- > 0;)
        if (locations_same_line(workload->lines[i], location)) return (uint32_t)i;
    *ARRAY_PUSH(workload->lines, workload->line_count) = location;
    return (uint32_t)workload->line_count - 1;
}

static const Segment *find_segment(StepRecorder *recorder, const OpStretch *range,
                                   const TracedAccess *accesses, size_t access_count) {
    Segment **bucket = &recorder->segments[(uintptr_t)range->first / sizeof(Op) % SEGMENT_BUCKETS];
    for (Segment *segment = *bucket; segment; segment = segment->next)
        if (segment->first == range->first && segment->op_count == range->count) return segment;
    const Function *function = range->function;
    const FunctionFacts *facts = facts_of(recorder, function);
    AUTO_FREE uint8_t *alignments = alloc_zeroed(range->count, 1);
    for (size_t i = 0; i < access_count; i++)
        if (accesses[i].slot < range->count) alignments[accesses[i].slot] = accesses[i].alignment;
    Segment *segment = segment_new(
        range->first, range->count,
        &(SegmentSetting){recorder->workload->card, recorder->workload->resources.registers,
                          facts->first_register, function->ptx->register_count, alignments, facts->known_bits,
                          function->ptx->kernel ? recorder->workload->order : NULL,
                          function->ptx->version_line});
    for (Slot *slot = segment->slots; slot < segment->slots + range->count; slot++)
        slot->line = number_line(recorder->workload,
                                 slot->op->site.location ? slot->op->site.location : range->caller);
    segment->next = *bucket;
    return *bucket = segment;
}

// Gives the range's accesses the numbers and the order of their slots.
static void add_step(WarpHistory *history, size_t first, const Segment *segment) {
    size_t kept = first;
    for (size_t i = first; i < history->access_count; i++) {
        TracedAccess access = history->accesses[i];
        access.slot = access.slot < segment->op_count ? segment->slot_of[access.slot] : NO_SLOT;
        if (access.slot == NO_SLOT || segment->slots[access.slot].cost.action == ACTION_COMPUTE) continue;
        size_t at = kept++;
        for (; at > first && history->accesses[at - 1].slot > access.slot; at--)
            history->accesses[at] = history->accesses[at - 1];
        history->accesses[at] = access;
    }
    history->access_count = kept;
    *ARRAY_PUSH(history->steps, history->step_count) = (TracedStep){segment, (uint32_t)kept};
}

void recorder_close(StepRecorder *recorder, WarpHistory *history, OpStretch *run) {
    if (!run->count) return;
    size_t first = history->step_count ? history->steps[history->step_count - 1].access_end : 0,
           count = history->access_count - first;
    add_step(history, first, find_segment(recorder, run, count ? history->accesses + first : NULL, count));
    run->count = 0;
}

// ptxas turns a short `if` into predicated instructions, and then orders them with those around them.
static bool continues(const OpStretch *run, const Op *next) {
    if (!run->count || run->count >= LONGEST_RUN) return false;
    const Op *last = run->first + run->count - 1;
    return next == last + 1 && next->loop == last->loop && last->role != ROLE_BARRIER &&
           last->isa.category != ISA_CALL;
}

void recorder_begin_range(StepRecorder *recorder, WarpHistory *history, OpStretch *run,
                          const Strand *strand) {
    if (continues(run, strand->next)) return;
    recorder_close(recorder, history, run);
    *run = (OpStretch){strand->frame->function, strand->frame->location, .first = strand->next};
}

void recorder_forget_block(StepRecorder *recorder) {
    Workload *workload = recorder->workload;
    BlockHistory *block = &workload->sample[--workload->sample_count];
    for (WarpHistory *warp = block->warps; warp < block->warps + workload->block_warps; warp++) {
        free(warp->steps);
        free(warp->accesses);
        free(warp->touches);
    }
    free(block->warps);
    barrier_phases_free(block);
}

void recorder_free(StepRecorder *recorder) {
    while (recorder->workload->sample_count) recorder_forget_block(recorder);
    for (size_t i = 0; i < SEGMENT_BUCKETS; i++)
        for (Segment *next, *segment = recorder->segments[i]; segment; segment = next) {
            next = segment->next;
            segment_free(segment);
        }
    free(recorder->workload->sample);
    free(recorder->workload->lines);
    for (size_t i = 0; i < recorder->function_count; i++) {
        free(recorder->functions[i].known_bits);
        free(recorder->functions[i].waits);
    }
    free(recorder->functions);
}
