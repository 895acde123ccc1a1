// The tool that estimates a launch's time. It records a sample of the blocks for the time model.
//
// The sample starts with a block in the middle of the grid and its neighbours, then takes the first, the last
// and a scattering. If those differ much in length, a census of many more follows. The other blocks run too
// if that is cheap, since later launches may depend on their results.
#include <math.h>
#include <stdlib.h>

#include "sim/exec/mbarrier.h"
#include "sim/timing/earlier.h"
#include "sim/timing/loop_cut.h"
#include "sim/timing/recorder.h"
#include "sim/tools/tools.h"

enum { MOST_SAMPLED = 32, LEAST_SAMPLED = 5, RECORDED_TOGETHER = 4, REMEMBERED_RANGES = 256 };
// In units of the effort of simulating a plain instruction.
enum { TENSOR_EFFORT = 200, SPECIAL_EFFORT = 12, ACCESS_EFFORT = 3, REPLAY_EFFORT = 200000 };
enum { BLOCK_EFFORT = 500000, LAUNCH_EFFORT = 2000000, MOST_BLOCK_EFFORT = 30000000, RUN_EFFORT = 12000000 };
enum { CENSUS_BLOCKS = 4096, CENSUS_EFFORT = 12000000, RUN_CENSUS_EFFORT = 36000000 };
enum { SEARCH_EFFORT = 60000000 }; // for the block that ends a launch early
// For the blocks outside the samples, in one launch and in all.
enum { LARGE_REST_EFFORT = 60000000, SMALL_REST_EFFORT = 4000000, PROGRAM_REST_EFFORT = 150000000 };

// Its multiples are spread evenly, however many are taken.
static const double GOLDEN_RATIO = 0.6180339887;

typedef struct {
    EarlierLaunches earlier;
    double sample_effort, census_effort, rest_effort;
    bool is_partial; // some launch has left work out
} CostRun;

typedef struct {
    const Op *first;
    size_t count;
    double effort;
} RangeEffort;

typedef struct {
    Workload workload;
    PastEstimate known; // its estimate is borrowed, and has no name unless this launch is a repeat
    uint32_t planned[MOST_SAMPLED];
    uint64_t others, stride; // how many of the other blocks have had their turn, and the step between them
    size_t planned_count, neighbours;
    uint32_t picked; // the rest of its cluster runs with it, but is not recorded
    bool samples, takes_census, runs_rest, is_partial; // the census is the last part of the sampling
    bool searches, has_seen_exit; // the census looks for an early exit; a block has started after it
    double effort, census_effort;
    BlockHistory counted; // the census's latest block, whose warps are not recorded
    LoopCutter cutter;
    StepRecorder recorder;
    RangeEffort ranges[REMEMBERED_RANGES];
} CostLaunch;

typedef struct {
    BlockHistory *history; // NULL if the block is neither recorded nor counted
    OpStretch run;         // executed since the last step was recorded
    double touch_effort; // for the lines that the range in progress has touched, which take memory to record
    double ops;
    LoopWatch loops;
} CostWarp;

// How many phases have ended, of each barrier of the block and then of its cluster's.
typedef struct {
    uint64_t phases[BARRIERS + 1];
} CostBlock;

static CostLaunch *tool_of(const Launch *launch) {
    return launch->tool_data[TOOL_COST];
}

static CostRun *run_of(const Launch *launch) {
    return launch->machine->tool_data[TOOL_COST];
}

static bool is_recorded(const CostWarp *warp) {
    return warp->history && warp->history->warps;
}

static bool is_planned(const Launch *launch, size_t among, uint32_t number) {
    uint32_t cluster = cluster_of_block(launch, number);
    for (size_t i = 0; i < among; i++)
        if (launch->cluster_size == 1 ? tool_of(launch)->planned[i] == number
                                      : cluster_of_block(launch, tool_of(launch)->planned[i]) == cluster)
            return true;
    return false;
}

static void plan_block(const Launch *launch, uint32_t number) {
    CostLaunch *tool = tool_of(launch);
    if (!is_planned(launch, tool->planned_count, number) && tool->planned_count < MOST_SAMPLED)
        tool->planned[tool->planned_count++] = number;
}

static bool uses_flags(const Launch *launch) {
    for (const Op *op = launch->kernel->ops; op < launch->kernel->ops + launch->kernel->op_count; op++)
        if (op->site.strength != STRENGTH_PLAIN && op->site.observes && op->address.space != PTX_SHARED)
            return true;
    return schedule_spans_blocks(launch->request.kernel);
}

// Along one axis. Its cluster has an odd number, since one with a round number often starts a new band of the
// work, and then shares nothing with the one before.
static uint32_t middle_block(uint32_t blocks, uint32_t cluster) {
    uint32_t clusters = blocks / cluster;
    return ((clusters / 2) | (clusters > 3)) * cluster + cluster - 1;
}

// Blocks that use flags or tickets need those before them, so they run in order.
static void plan_sample(const Launch *launch, CostLaunch *tool) {
    const uint32_t *grid = launch->request.grid;
    uint32_t blocks = (uint32_t)launch->block_count, strides[] = {1, grid[0], grid[0] * grid[1]}, middle = 0;
    if (blocks <= LEAST_SAMPLED || uses_flags(launch)) {
        for (uint32_t i = 0; i < blocks && i < MOST_SAMPLED; i++) plan_block(launch, i);
        return;
    }
    for (size_t axis = 0; axis < 3; axis++)
        middle += middle_block(grid[axis], launch->cluster[axis]) * strides[axis];
    plan_block(launch, middle);
    for (size_t axis = 0; axis < 3; axis++)
        if (middle / strides[axis] % grid[axis] >= launch->cluster[axis])
            plan_block(launch, middle - launch->cluster[axis] * strides[axis]);
    tool->workload.spans_grid = true;
    tool->neighbours = tool->planned_count - 1;
    plan_block(launch, 0);
    plan_block(launch, blocks - 1);
    for (uint64_t i = 1; i < MOST_SAMPLED; i++)
        plan_block(launch, (uint32_t)(fmod((double)i * GOLDEN_RATIO, 1) * blocks));
}

static bool leads_cluster(const Launch *launch, uint32_t number) {
    for (unsigned axis = 0; axis < 3; number /= launch->shape.grid[axis++])
        if (number % launch->shape.grid[axis] % launch->cluster[axis]) return false;
    return true;
}

static void finish_sample(Launch *launch, CostLaunch *tool) {
    CostRun *run = run_of(launch);
    size_t sampled = tool->workload.sample_count;
    if (sampled) tool->known.effort = tool->effort / (double)sampled;
    double rest = tool->known.effort * (launch->block_count - (double)(sampled + tool->others));
    // A program's CPU code reads its results. An answer's matter if they are counts that steer a later
    // launch.
    bool is_needed = launch->machine->plan.is_program || schedule_applies(launch->request.kernel);
    double limit = is_needed ? LARGE_REST_EFFORT : SMALL_REST_EFFORT;
    tool->samples = tool->takes_census = false;
    run->census_effort += tool->census_effort;
    tool->runs_rest = !tool->is_partial && rest <= limit &&
                      run->rest_effort + rest <=
                          (launch->machine->plan.is_program ? PROGRAM_REST_EFFORT : LARGE_REST_EFFORT);
    tool->is_partial |= !tool->runs_rest && launch->block_count > (double)sampled &&
                        (double)tool->others < launch->block_count;
    run->rest_effort += tool->runs_rest ? rest : 0;
    // Only an answer has inputs still to be made.
    launch->reports_addresses = !launch->machine->plan.is_program;
}

static bool are_coprime(uint64_t a, uint64_t b) {
    return b ? are_coprime(b, a % b) : a == 1;
}

// Such a stride scatters the blocks, and reaches each of them once.
static void consider_census(const Launch *launch, CostLaunch *tool) {
    uint64_t blocks = (uint64_t)launch->block_count;
    tool->takes_census =
        run_of(launch)->census_effort < RUN_CENSUS_EFFORT && workload_begin_census(&tool->workload);
    if (!tool->takes_census) return;
    tool->stride = (uint64_t)(GOLDEN_RATIO * (double)blocks);
    while (!are_coprime(blocks, tool->stride)) tool->stride++;
}

static void consider_search(const Launch *launch, CostLaunch *tool) {
    const EarlyExit *exit = &tool->workload.early_exit;
    if (!tool->takes_census && exit->flag && !exit->is_raised && tool->workload.resident_blocks)
        tool->takes_census = tool->searches = run_of(launch)->census_effort < RUN_CENSUS_EFFORT;
}

static bool census_goes_on(CostLaunch *tool) {
    if (!tool->searches) return tool->others < CENSUS_BLOCKS && tool->census_effort < CENSUS_EFFORT;
    if (tool->has_seen_exit) return false;
    tool->has_seen_exit = tool->workload.early_exit.is_raised;
    return tool->has_seen_exit || tool->census_effort < SEARCH_EFFORT;
}

static bool pick_other(const Launch *launch, CostLaunch *tool, uint32_t *number) {
    for (uint64_t blocks = (uint64_t)launch->block_count; tool->others < blocks;) {
        *number = (uint32_t)(tool->others++ * tool->stride % blocks);
        if (leads_cluster(launch, *number) && !is_planned(launch, tool->workload.sample_count, *number))
            return true;
    }
    return false;
}

static bool choose_block(Launch *launch, uint32_t turn, uint32_t *number) {
    CostLaunch *tool = tool_of(launch);
    if (tool->samples && !tool->takes_census) {
        // However many neighbours there are, the first block is never sampled without the last.
        bool is_needed = turn < LEAST_SAMPLED || turn <= tool->neighbours + 2;
        if (turn < tool->planned_count && (is_needed || tool->effort < LAUNCH_EFFORT)) {
            *number = tool->planned[turn];
            return true;
        }
        consider_census(launch, tool);
        consider_search(launch, tool);
    }
    if (tool->takes_census && census_goes_on(tool) && pick_other(launch, tool, number)) return true;
    if (tool->samples) finish_sample(launch, tool);
    return tool->runs_rest && pick_other(launch, tool, number);
}

static bool pick_block(Launch *launch, uint32_t turn, uint32_t *number) {
    if (!choose_block(launch, turn, number)) return false;
    tool_of(launch)->picked = *number;
    return true;
}

static bool is_picked(const Launch *launch, const Block *block) {
    const uint32_t *grid = launch->shape.grid, *index = block->index;
    return !launch->pick_block ||
           (index[2] * grid[1] + index[1]) * grid[0] + index[0] == tool_of(launch)->picked;
}

static bool on_launch_begin(Launch *launch) {
    CostLaunch *tool = tool_of(launch);
    const EstimateRequest *request = launch->machine->plan.estimate;
    KernelResources resources = estimate_request_resources(request, launch->kernel->ptx->name);
    size_t shared = launch->request.kernel->info.shared_bytes + launch->request.dynamic_shared_bytes;
    tool->workload = (Workload){
        &request->card,
        resources,
        launch->block_count,
        launch->request.grid,
        launch->block_warps,
        card_profile_resident_blocks(&request->card, launch->block_threads, resources.registers, shared),
        shared,
        .order = resources.order ? &request->orders[resources.order - 1] : NULL,
        .kernel_ops = launch->kernel->op_count,
        .sample = alloc_zeroed(MOST_SAMPLED, sizeof(BlockHistory)),
        .buffer_count = LOCAL_BUFFER + 1};
    tool->stride = 1;
    tool->recorder.workload = &tool->workload;
    tool->known = earlier_identify(launch);
    const PastEstimate *past =
        earlier_recall(&run_of(launch)->earlier, &tool->known, run_of(launch)->sample_effort > RUN_EFFORT);
    if (past) tool->known = *past;
    tool->samples = launch->reports_addresses = true;
    tool->cutter.allowance = (double)BLOCK_EFFORT / launch->block_warps;
    if (launch->block_count > UINT32_MAX)
        return launch_refuse(launch, "a launch of over %u blocks", UINT32_MAX), true;
    if (launch->request.cooperative) {
        tool->cutter.allowance /= fmax(launch->block_count / 20, 1);
        return true;
    }
    launch->pick_block = pick_block;
    if (!past) plan_sample(launch, tool);
    return true;
}

static void on_block_begin(Launch *launch, Block *block) {
    CostLaunch *tool = tool_of(launch);
    Workload *workload = &tool->workload;
    BlockHistory *history = NULL;
    tool->cutter.block_effort = 0;
    *(CostBlock *)block->tool_data[TOOL_COST] = (CostBlock){0};
    if (is_picked(launch, block) && tool->takes_census) {
        history = &tool->counted;
        *history = (BlockHistory){0};
    } else if (is_picked(launch, block) && tool->samples &&
               (launch->pick_block || workload->sample_count < RECORDED_TOGETHER)) {
        size_t turn = workload->sample_count++;
        history = &workload->sample[turn];
        *history = (BlockHistory){tool->planned[turn], turn && turn <= tool->neighbours,
                                  .warps = alloc_zeroed(launch->block_warps, sizeof(WarpHistory))};
    }
    for (unsigned i = 0; i < launch->block_warps; i++)
        *(CostWarp *)block->warps[i].tool_data[TOOL_COST] = (CostWarp){.history = history};
}

static void generate_inputs(const Heap *heap, const Transfer *transfer) {
    Allocation *allocation = NULL;
    FOR_LANES(lane, transfer->lanes) {
        uint64_t address = transfer->addresses[lane];
        if (!allocation || !heap_contains(allocation, address, 1)) allocation = heap_find(heap, address);
        if (allocation && allocation->generator && heap_contains(allocation, address, 1))
            heap_generate(allocation, address - allocation->address, 1);
    }
}

static void on_request(Warp *warp, const Transfer *transfer) {
    CostWarp *own = warp->tool_data[TOOL_COST];
    if (!warp->launch->machine->plan.is_program) generate_inputs(warp->launch->machine->heap, transfer);
    CostLaunch *tool = tool_of(warp->launch);
    if (!transfer->lanes) return;
    if (tool->searches && own->history && transfer->site->kind != ACCESS_READ)
        early_exit_note_request(&tool->workload, transfer, false, (double)tool->others, own->ops);
    if (!is_recorded(own)) return;
    bool waits = recorder_op_waits(&tool->recorder, own->run.function, transfer->op);
    early_exit_note_request(&tool->workload, transfer, waits, own->history->number, own->ops);
    const WarpHistory *history = &own->history->warps[warp->index];
    size_t touches = history->touch_count;
    workload_add_request(&tool->workload, own->history, warp, transfer,
                         (uint32_t)(transfer->op - own->run.first), waits);
    own->touch_effort += (double)(history->touch_count - touches);
}

static void note_phase(Warp *warp, const Op *op, PhaseUse use) {
    CostWarp *own = warp->tool_data[TOOL_COST];
    if (is_recorded(own))
        barrier_phases_add(own->history, &own->history->warps[warp->index], (uint32_t)(op - own->run.first),
                           use);
}

static uint64_t *phases_of(const Block *block) {
    return ((CostBlock *)block->tool_data[TOOL_COST])->phases;
}

static void on_mbarrier_arrive(Warp *warp, const Op *op, const MemoryBarrier *barrier) {
    note_phase(warp, op, (PhaseUse){barrier->address, barrier->completed, .signals = true});
}

static void on_mbarrier_wait(Warp *warp, const Op *op, const MemoryBarrier *barrier, uint32_t lanes) {
    (void)lanes;
    if (barrier->completed)
        note_phase(warp, op, (PhaseUse){barrier->address, barrier->completed - 1, .awaits = true});
}

static void on_barrier_arrive(Warp *warp, const Op *op, unsigned number, uint32_t lanes) {
    (void)lanes;
    if (warp->block->barriers[number].expected)
        note_phase(
            warp, op,
            (PhaseUse){number, phases_of(warp->block)[number], true, !ptx_has(op->ptx->mnemonic, "arrive")});
}

static void on_barrier_release(Launch *launch, Block *block, unsigned number) {
    (void)launch;
    phases_of(block)[number] += block->barriers[number].expected != 0;
}

static void on_cluster_arrive(Warp *warp, const Op *op, uint32_t lanes) {
    (void)lanes;
    note_phase(warp, op, (PhaseUse){BARRIERS, phases_of(warp->block)[BARRIERS], .signals = true});
}

static void on_cluster_release(Launch *launch, Cluster *cluster) {
    (void)launch;
    for (unsigned rank = 0; rank < cluster->size; rank++) phases_of(cluster->blocks[rank])[BARRIERS]++;
}

static void on_cluster_wait(Warp *warp, const Op *op, uint32_t lanes) {
    (void)lanes;
    uint64_t ended = phases_of(warp->block)[BARRIERS];
    if (ended) note_phase(warp, op, (PhaseUse){BARRIERS, ended - 1, .awaits = true});
}

static void on_range_begin(Warp *warp, const Strand *strand) {
    CostWarp *own = warp->tool_data[TOOL_COST];
    if (is_recorded(own))
        recorder_begin_range(&tool_of(warp->launch)->recorder, &own->history->warps[warp->index], &own->run,
                             strand);
}

static double effort_of(CostLaunch *tool, const OpRange *range) {
    RangeEffort *known = &tool->ranges[(uintptr_t)range->first / sizeof(Op) % REMEMBERED_RANGES];
    if (known->first == range->first && known->count == range->count) return known->effort;
    *known = (RangeEffort){range->first, .count = range->count};
    for (const Op *op = range->first; op < range->first + range->count; op++)
        known->effort += op->isa.category == ISA_TENSOR    ? TENSOR_EFFORT
                         : op->isa.category == ISA_SPECIAL ? SPECIAL_EFFORT
                         : op->run                         ? ACCESS_EFFORT
                                                           : 1;
    return known->effort;
}

static void on_range_end(Warp *warp, const OpRange *range) {
    CostLaunch *tool = tool_of(warp->launch);
    CostWarp *own = warp->tool_data[TOOL_COST];
    if (!tool->samples) return;
    double skipped_before = own->loops.skipped, effort = own->touch_effort + effort_of(tool, range);
    own->touch_effort = 0;
    // A producer's loop and its consumers' cannot be cut at the same lap, so a pipeline saves on its
    // products.
    if (!warp->launch->request.kernel->uses_async_proxy)
        loop_cut_after_range(&tool->cutter, &own->loops, warp, range, effort);
    else if (tool->effort > BLOCK_EFFORT && warp->launch->request.kernel->uses_wgmma)
        tool->is_partial = warp->launch->skips_products = true;
    tool->is_partial |= own->loops.skipped > 0;
    if (!own->history) return;
    own->run.count += range->count;
    own->ops += (double)range->count;
    own->history->skipped += own->loops.skipped - skipped_before;
    own->history->effort_in_loops += range->first->loop ? effort : 0;
    own->history->ops += (double)range->count;
    own->history->lane_ops += (double)range->count * lanes_count(range->lanes);
    *(tool->takes_census ? &tool->census_effort : &tool->effort) += effort;
    if ((own->history->effort += effort) > MOST_BLOCK_EFFORT)
        launch_refuse(warp->launch, "a very long loop that has no counter");
}

static void on_block_end(Launch *launch, Block *block) {
    CostLaunch *tool = tool_of(launch);
    if (!is_picked(launch, block)) return;
    if (tool->takes_census && !tool->searches) workload_count_block(&tool->workload, &tool->counted);
    if (tool->takes_census && tool->has_seen_exit)
        early_exit_note_later_block(&tool->workload, &tool->counted);
    for (unsigned i = 0; i < launch->block_warps; i++) {
        CostWarp *own = block->warps[i].tool_data[TOOL_COST];
        if (is_recorded(own)) recorder_close(&tool->recorder, &own->history->warps[i], &own->run);
    }
}

static char *find_obstacle(const Launch *launch, const Workload *workload) {
    if (!workload->resident_blocks)
        return alloc_string("its blocks need more registers or shared memory than this card has");
    if (workload->sample_count && workload->sample->effort) return NULL;
    if (launch->unsupported) return alloc_format("the simulator stopped at %s", launch->unsupported);
    return alloc_string(run_of(launch)->is_partial
                            ? "it needs results of blocks that an earlier launch left out"
                            : "it fails");
}

static void estimate_afresh(Launch *launch, CostLaunch *tool, KernelEstimate *estimate) {
    Workload *workload = &tool->workload;
    CostRun *run = run_of(launch);
    if (launch->status != LAUNCH_DONE && tool->samples && !tool->takes_census && workload->sample_count)
        recorder_forget_block(&tool->recorder);
    *estimate = (KernelEstimate){alloc_string(launch->request.kernel->info.name),
                                 launch->shape.library,
                                 find_obstacle(launch, workload),
                                 1,
                                 .registers = workload->resources.registers,
                                 .spilled_bytes = workload->resources.spilled_bytes,
                                 .occupancy = workload->resident_blocks * workload->block_warps * LANES /
                                              workload->card->resident_threads};
    if (!estimate->unknown) {
        workload_choose_typical(workload);
        workload_find_locality(workload);
        workload_estimate(workload, earlier_note_use(&run->earlier, workload, tool->is_partial, estimate),
                          estimate);
        bool knows_exit = tool->has_seen_exit || (double)tool->others >= workload->blocks ||
                          (double)workload->sample_count >= workload->blocks;
        estimate->lacks_data |= workload->early_exit.flag && !knows_exit;
    }
    if (run->is_partial) earlier_borrow(&run->earlier, tool->known.shape, estimate);
    run->sample_effort += tool->effort + REPLAY_EFFORT;
    earlier_add(&run->earlier, tool->known, estimate);
}

// After some blocks have been left out, a fault may be only for want of their results. The run then goes on.
static void on_launch_end(Launch *launch, LaunchResult *result) {
    CostLaunch *tool = tool_of(launch);
    CostRun *run = run_of(launch);
    KernelEstimate *estimate = result->observed.estimate = alloc_zeroed(1, sizeof *estimate);
    if (tool->known.estimate.name)
        codec_copy(&KERNEL_ESTIMATE_CODEC, estimate, &tool->known.estimate);
    else
        estimate_afresh(launch, tool, estimate);
    bool is_partial = tool->is_partial || launch->status != LAUNCH_DONE;
    if (run->is_partial || launch->status == LAUNCH_UNSUPPORTED) {
        launch->status = LAUNCH_DONE;
        string_replace(&launch->unsupported, NULL);
    }
    run->is_partial |= is_partial;
}

static void on_launch_free(Launch *launch) {
    CostLaunch *tool = tool_of(launch);
    recorder_free(&tool->recorder);
    free(tool->cutter.plans);
}

static void on_run_free(Machine *machine) {
    CostRun *run = machine->tool_data[TOOL_COST];
    earlier_free(&run->earlier, machine->heap);
}

const Tool COST_TOOL = {
    .run_bytes = sizeof(CostRun),
    .launch_bytes = sizeof(CostLaunch),
    .block_bytes = sizeof(CostBlock),
    .warp_bytes = sizeof(CostWarp),
    .run_free = on_run_free,
    .launch_begin = on_launch_begin,
    .on =
        {
            .launch_end = on_launch_end,
            .launch_free = on_launch_free,
            .block_begin = on_block_begin,
            .block_end = on_block_end,
            .range_begin = on_range_begin,
            .range_end = on_range_end,
            .request = on_request,
            .barrier_arrive = on_barrier_arrive,
            .barrier_release = on_barrier_release,
            .cluster_arrive = on_cluster_arrive,
            .cluster_release = on_cluster_release,
            .cluster_wait = on_cluster_wait,
            .mbarrier_arrive = on_mbarrier_arrive,
            .mbarrier_wait = on_mbarrier_wait,
        },
};
