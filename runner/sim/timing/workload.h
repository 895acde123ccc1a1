// What some of a launch's blocks did, in the terms that the time model needs.
#pragma once

#include "model/estimate.h"
#include "sim/timing/segment.h"

enum { LINE_BYTES = 128, LINE_BITS = 7, MOST_BUFFERS = 64 };
enum { LOCAL_BUFFER = 0 }; // stands for the threads' local memory

// One request's part of a 128-byte line of global or local memory.
typedef struct {
    uint64_t line : 44, sectors : 4;
    uint64_t buffer : 6;     // its place in the workload's list
    uint64_t repeats : 6;    // of an atomic update: the most lanes that meet at one address
    uint64_t is_common : 1;  // most blocks touch it
    uint64_t is_partial : 1; // it covers only part of some sector
} LineTouch;

typedef struct {
    uint32_t slot; // in its segment; until the range ends, the op's place in the range
    uint32_t first_touch;
    uint16_t passes, conflicts; // over L1 or shared memory; those that a better layout would save
    uint8_t merged_passes[2];   // of a shared load, if it were of 8 bytes, and of 16
    uint8_t touch_count;        // 0 for shared and constant memory
    uint8_t kind;               // an AccessKind
    uint8_t alignment;          // of a shared load's addresses, up to 16
    bool skips_l1 : 1;
    bool waits : 1; // for another block
    // Unless `phase` is 0 it moves nothing, and only signals that phase of a barrier or waits for it; see
    // barrier_phases.c.
    bool signals : 1, awaits : 1;
    uint32_t phase;
} TracedAccess;

typedef struct {
    const Segment *segment;
    uint32_t access_end; // its accesses follow those of the step before, in the order of their slots
} TracedStep;

typedef struct {
    TracedStep *steps;
    TracedAccess *accesses;
    LineTouch *touches;
    size_t step_count, access_count, touch_count;
} WarpHistory;

typedef struct {
    uint64_t key;
    uint32_t *phases; // their numbers in the block, from 1
    size_t phase_count;
} TracedBarrier;

typedef struct {
    uint32_t number;
    bool is_neighbour; // it was run to learn what the first block shares with those before it
    bool is_typical;   // it stands for its share of the grid; no neighbour does
    WarpHistory *warps;
    double effort, skipped; // the second is that of the laps which were cut from long loops
    double effort_in_loops;
    double ops, lane_ops, requested_bytes;
    // Whether it has polled a flag before raising any, and has then raised one. Such blocks form a chain.
    bool has_waited, has_signalled, hands_on;
    bool looks_back; // it has raised a flag, and then polled one
    TracedBarrier *barriers;
    uint32_t *signals; // for each of their phases
    size_t barrier_count, phase_count;
} BlockHistory;

typedef struct {
    Allocation *allocation; // NULL for LOCAL_BUFFER
    // For reads and for writes: of the sectors that are new to a block, the share that go to or from memory.
    double from_memory[2];
    double isolated[2];   // likewise: of its lines, the share of which nearby blocks use only one half
    double in_step;       // how many blocks read each of its sectors at the same moment
    double touched_bytes; // by the whole launch, each counted once
    bool is_read, is_written;
} TracedBuffer;

typedef struct {
    double blocks, length; // the second is their sum
} BlockCensus;

typedef struct {
    uint64_t flag; // the address of one that the kernel looks at and does not wait for; else 0
    bool is_raised;
    double progress, saved; // shares of the launch's work: done when it is raised, and left out after that
} EarlyExit;

typedef struct {
    const CardProfile *card;
    KernelResources resources;
    double blocks; // in the launch
    const uint32_t *grid;
    unsigned block_warps, resident_blocks;
    size_t shared_bytes, register_count, kernel_ops;
    BlockHistory *sample;
    size_t sample_count;
    const MachineOrder *order; // of the kernel's module; NULL if that is not known
    bool spans_grid;           // the sample has blocks from all over it, and not only its first
    // If the sampled blocks differ much in length: the length from which one is long, and else 0.
    double long_length;
    BlockCensus census[2]; // of the short blocks and the long ones
    EarlyExit early_exit;
    TracedBuffer buffers[MOST_BUFFERS];
    size_t buffer_count;
    const Location **lines;
    size_t line_count;
} Workload;

// In instructions, as it would have been with no loop cut short.
static inline double block_length(const BlockHistory *block) {
    return block->effort ? block->ops * (1 + block->skipped / block->effort) : 0;
}

// How many times as long the blocks would have been with no loop cut short.
static inline double workload_stretch(const Workload *workload) {
    double effort = 0, skipped = 0;
    for (size_t i = 0; i < workload->sample_count; i++) {
        if (!workload->sample[i].is_typical) continue;
        effort += workload->sample[i].effort;
        skipped += workload->sample[i].skipped;
    }
    return 1 + skipped / effort;
}

// Memory moves 64 bytes at a time.
static inline unsigned sectors_in_pairs(unsigned sectors) {
    return (sectors & 3 ? 3 : 0) | (sectors & 12 ? 12 : 0);
}

// A large L2 comes in two halves, and each keeps its own copy of some lines.
static inline double usable_l2_bytes(const CardProfile *card) {
    return 0.65 * card->l2_mb * (1 << 20);
}

// requests.c. Adds a request that is about to be made by the op at `place` in its range.
typedef struct Transfer Transfer;
void workload_add_request(Workload *workload, BlockHistory *block, const Warp *warp, const Transfer *transfer,
                          uint32_t place, bool waits);

// barrier_phases.c. `place` is as above.
typedef struct {
    uint64_t barrier, phase;
    bool signals, awaits;
} PhaseUse;
void barrier_phases_add(BlockHistory *block, WarpHistory *warp, uint32_t place, PhaseUse use);
void barrier_phases_free(BlockHistory *block);

// census.c
void workload_choose_typical(Workload *workload); // sets `is_typical`
bool workload_begin_census(Workload *workload);   // false if the sampled blocks are too alike to need one
void workload_count_block(Workload *workload, const BlockHistory *block);
// The launch as if it had only its short blocks, or its long ones. The caller frees the part's `sample`.
// Returns how many times as long those blocks are as the sampled ones among them.
double workload_take_part(const Workload *workload, bool is_long, Workload *part);

// early_exit.c. `warp_ops` is how many instructions the warp, of that block, has executed.
void early_exit_note_request(Workload *workload, const Transfer *transfer, bool waits, double block,
                             double warp_ops);
void early_exit_note_later_block(Workload *workload, const BlockHistory *block);

// locality.c. Sets `from_memory`, `isolated`, `in_step`, `touched_bytes` and `is_common`.
void workload_find_locality(Workload *workload);

// diagnosis.c. `is_warm`: its data is in L2 from earlier work.
void workload_estimate(Workload *workload, bool is_warm, KernelEstimate *estimate);
