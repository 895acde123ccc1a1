#include "ui/estimate_view.h"

#include <math.h>
#include <string.h>

#include "ui/location_view.h"
#include "ui/table.h"
#include "ui/timing_view.h"

enum { MOST_KERNELS = 12 };

static const struct {
    const char *name, *advice;
} LIMIT_WORDS[LIMIT_COUNT] = {
    [LIMIT_LAUNCH] =
        {"the cost of a launch",
         "It ends almost as soon as it starts. Give each launch more work, or replay many as a graph."},
    [LIMIT_BANDWIDTH] = {"memory bandwidth", "Memory is nearly as busy as it can be. Only moving fewer bytes "
                                             "helps: fuse passes, or use narrower types."},
    [LIMIT_SCATTER] = {"scattered accesses",
                       "A warp's lanes touch many lines and use little of each. Let "
                       "neighbouring threads take neighbouring items. Where the data chooses the addresses, "
                       "make fewer such accesses, or put the data in a better order."},
    [LIMIT_L2] = {"L2 bandwidth",
                  "The same data comes from L2 again and again. Keep it in shared memory or in registers."},
    [LIMIT_L1] = {"L1 and shared memory",
                  "There are too many loads, stores and shuffles for the arithmetic. Use each loaded value "
                  "several times from a register, or load wider."},
    [LIMIT_BANKS] = {"bank conflicts", "Lanes queue for the same bank of shared memory. Pad the rows, or let "
                                       "neighbouring lanes take neighbouring words."},
    [LIMIT_LOCAL] = {"local memory", "A thread's array or its spilled registers live in memory. Index arrays "
                                     "with constants, in unrolled loops, and keep fewer values alive."},
    [LIMIT_ATOMICS] = {"contended atomics",
                       "Updates and volatile reads of one place go one at a time. Combine them first in a "
                       "warp or a block, or spread them over copies."},
    [LIMIT_INSTRUCTIONS] = {"instructions", "The schedulers are busy with indexing, tests and moves. Give "
                                            "each thread more items for that overhead, or load wider."},
    [LIMIT_DIVERGENCE] = {"divergence", "Many lanes are idle while the others run. Give the threads of a "
                                        "warp the same path and equal work."},
    [LIMIT_FP32] =
        {"arithmetic",
         "The cores are nearly as busy as they can be. Only fewer operations help, or tensor cores."},
    [LIMIT_FP64] =
        {"double precision",
         "Doubles are slower than floats. Use floats where they do, and write their constants as 0.5f."},
    [LIMIT_SPECIAL] = {"special functions", "Roots, exponentials, divisions and conversions share a few slow "
                                            "units. Compute each once, and multiply by a reciprocal."},
    [LIMIT_DIVISION] = {"integer division", "Each / or % by a variable takes about 20 instructions. Use a "
                                            "2-D grid, a constant divisor or a running index."},
    [LIMIT_TENSOR] =
        {"tensor cores",
         "They are nearly as busy as these instructions can keep them. Only narrower types help."},
    [LIMIT_LATENCY] = {"latency", "Warps mostly wait for results, with too little else under way. Start "
                                  "several loads before using one, or fit more warps."},
    [LIMIT_BARRIERS] = {"barriers", "Warps mostly wait for each other. Do more between barriers, use "
                                    "shuffles within a warp, or use smaller blocks."},
    [LIMIT_FEW_BLOCKS] = {"too few blocks",
                          "Many multiprocessors have no block at all. Split the work into more blocks."},
    [LIMIT_CHAIN] = {"blocks that wait in turn", "Each block waits for a flag or a lock before it passes one "
                                                 "on. Publish partial results first, or use atomics."},
    [LIMIT_IMBALANCE] =
        {"uneven work",
         "One block goes on long after the others have ended. Share its work out among many threads."},
    [LIMIT_SMALL_BLOCKS] = {"starting blocks", "Blocks end faster than the card can start them. Use larger "
                                               "blocks, or give each thread several items."},
};

static void add_amount(Table *table, double amount, const char *unit) {
    static const char *const PREFIXES[] = {"", "k", "M", "G", "T"};
    size_t power = 0;
    for (; amount >= 999.5 && power + 1 < COUNT_OF(PREFIXES); power++) amount /= 1000;
    table_text(table, STYLE_PLAIN, "%.*f%s%s%s", power && amount < 9.95, amount, power || *unit ? " " : "",
               PREFIXES[power], unit);
}

static void add_headings(Table *table, const char *const *headings) {
    table_row(table);
    while (*headings) table_text(table, STYLE_QUIET, "%s", *headings++);
}

static RunEstimate by_kernel(const RunEstimate *run) {
    RunEstimate merged;
    codec_copy(&RUN_ESTIMATE_CODEC, &merged, run);
    run_estimate_merge_kernels(&merged);
    return merged;
}

// NULL if no kernel has an estimate.
static const KernelEstimate *longest_kernel(const RunEstimate *merged) {
    const KernelEstimate *longest = NULL;
    for (const KernelEstimate *kernel = merged->kernels; kernel < merged->kernels + merged->kernel_count;
         kernel++)
        if (!kernel->unknown && (!longest || kernel->ms > longest->ms)) longest = kernel;
    return longest;
}

static void add_resources(Table *table, const KernelEstimate *kernel) {
    table_text(table, STYLE_PLAIN, "%u", kernel->registers);
    table_text(table, kernel->spilled_bytes ? STYLE_WARNING : STYLE_PLAIN, "%u B", kernel->spilled_bytes);
    table_text(table, STYLE_PLAIN, "%.0f%%", 100 * kernel->occupancy);
}

static void draw_totals(Page *page, const Estimate *estimate) {
    Table table = {.has_heading = true, .right_aligned = ~1u};
    add_headings(&table, (const char *const[]){"", "memory", "L2", "L1 passes", "instr.", "regs", "spill",
                                               "occupancy", NULL});
    for (const RunEstimate *run = estimate->runs; run < estimate->runs + estimate->run_count; run++) {
        RunEstimate merged = by_kernel(run);
        const KernelEstimate *longest = longest_kernel(&merged);
        WorkTotals totals = {0};
        for (size_t i = 0; i < merged.kernel_count; i++) work_totals_add(&totals, &merged.kernels[i].totals);
        if (longest) {
            table_row(&table);
            table_text(&table, run == estimate->runs ? STYLE_STRONG : STYLE_PLAIN, "%s", run->label);
            add_amount(&table, totals.memory_bytes, "B");
            add_amount(&table, totals.l2_bytes, "B");
            add_amount(&table, totals.l1_passes, "");
            add_amount(&table, totals.warp_instructions, "");
            add_resources(&table, longest);
        }
        codec_free(&RUN_ESTIMATE_CODEC, &merged);
    }
    page_blank(page);
    table_draw(&table, page, 2);
}

static void draw_kernels(Page *page, const RunEstimate *merged) {
    Table table = {.has_heading = true, .right_aligned = 0x3e};
    add_headings(&table, (const char *const[]){"kernel", "launches", "in all", "regs", "spill", "occupancy",
                                               "limited by", NULL});
    for (size_t i = 0; i < merged->kernel_count && i < MOST_KERNELS; i++) {
        const KernelEstimate *kernel = &merged->kernels[i];
        AUTO_FREE char *duration = timing_view_duration(kernel->ms);
        table_row(&table);
        table_text(&table, STYLE_CODE, "%s", kernel->name);
        table_text(&table, STYLE_PLAIN, "%zu", kernel->launches);
        table_text(&table, STYLE_STRONG, "%s", kernel->unknown ? "?" : duration);
        add_resources(&table, kernel);
        table_text(&table, STYLE_PLAIN, "%s", kernel->unknown ? "" : LIMIT_WORDS[kernel->limited_by].name);
    }
    table_draw(&table, page, 2);
    if (merged->kernel_count > MOST_KERNELS)
        page_say(page, 2, STYLE_QUIET, "... and %zu more; `--json` lists them all.",
                 merged->kernel_count - MOST_KERNELS);
}

static void add_share(Table *table, double ms, double whole_ms) {
    AUTO_FREE char *duration = timing_view_duration(ms);
    table_text(table, STYLE_PLAIN, "%s", duration);
    table_text(table, STYLE_STRONG, "%.0f%%", 100 * ms / whole_ms);
}

// For a benchmark that counts in units, such as tokens: where the time of one goes.
static void draw_breakdown(Page *page, const RunEstimate *merged, const BenchmarkResult *race) {
    double units = race->units;
    AUTO_FREE char *heading = alloc_format("for each %s", race->unit);
    Table table = {.has_heading = true, .right_aligned = 0xe};
    add_headings(&table, (const char *const[]){heading, "launches", "time", "share", "limited by", NULL});
    double rest = merged->ms;
    for (size_t i = 0; i < merged->kernel_count && i < MOST_KERNELS; i++) {
        const KernelEstimate *kernel = &merged->kernels[i];
        table_row(&table);
        table_text(&table, STYLE_CODE, "%.30s", kernel->name);
        table_text(&table, STYLE_PLAIN, "%.3g", (double)kernel->launches / units);
        add_share(&table, kernel->busy_ms / units, merged->ms / units);
        table_text(&table, STYLE_PLAIN, "%s", LIMIT_WORDS[kernel->limited_by].name);
        rest -= kernel->busy_ms;
    }
    table_row(&table);
    table_text(&table, STYLE_PLAIN, merged->kernel_count > MOST_KERNELS ? "the rest" : "between kernels");
    table_cell(&table);
    add_share(&table, fmax(rest, 0) / units, merged->ms / units);
    page_blank(page);
    table_draw(&table, page, 2);
}

static void add_source_line(Table *table, const Report *report, const LineCost *cost) {
    const char *text = report_text_of(report, cost->at.file);
    for (int line = 1; text && line < cost->at.line; line++)
        text = strchr(text, '\n') ? strchr(text, '\n') + 1 : NULL;
    if (!text) text = "";
    text += strspn(text, " \t");
    table_row(table);
    table_text(table, STYLE_PLAIN, "%.0f%%", 100 * cost->share);
    table_text(table, STYLE_QUIET, "%s:%d", location_view_file(report, &cost->at), cost->at.line);
    table_text(table, STYLE_CODE, "%.*s", (int)fmin((double)strcspn(text, "\r\n"), 200), text);
}

static bool matches_solution(const Report *report) {
    const BenchmarkResult *race = &report->estimate->race;
    const Timing *yours = benchmark_result_find(race, TIMING_YOURS),
                 *solution = benchmark_result_find(race, TIMING_SOLUTION);
    return !report->benchmark_count && yours && solution && yours->median_ms < 1.02 * solution->median_ms;
}

static void draw_reason(Page *page, const Report *report, const RunEstimate *merged,
                        const KernelEstimate *kernel) {
    double busy = 0;
    for (size_t i = 0; i < merged->kernel_count; i++) busy += merged->kernels[i].busy_ms;
    page_blank(page);
    if (merged->copying_ms > busy) {
        page_say(page, 2, STYLE_STRONG,
                 "Moving data between the CPU and the GPU takes %.1f times as long as the kernels.",
                 merged->copying_ms / busy);
        page_say(page, 2, STYLE_PLAIN,
                 "Move it once, from pinned memory or with a prefetch, and overlap it with other work.");
    } else if (merged->ms > 2 * (busy + merged->copying_ms)) {
        page_say(page, 2, STYLE_STRONG, "Kernels run for only %.0f%% of the time.", 100 * busy / merged->ms);
        page_say(page, 2, STYLE_PLAIN,
                 "The rest goes on launches, waits and allocations. Make fewer of those.");
    }
    page_say(page, 2, STYLE_STRONG, "What limits `%s`: %s.", kernel->name,
             LIMIT_WORDS[kernel->limited_by].name);
    page_say(page, 2, STYLE_PLAIN, "%s", LIMIT_WORDS[kernel->limited_by].advice);
    if (matches_solution(report))
        page_say(page, 2, STYLE_QUIET, "The model solution is no faster, so there may be little to gain.");
    Table lines = {.right_aligned = 1};
    for (size_t i = 0; i < kernel->line_count; i++) add_source_line(&lines, report, &kernel->lines[i]);
    if (lines.count) table_draw(&lines, page, 4);
    if (kernel->lacks_data)
        page_say(
            page, 2, STYLE_QUIET,
            "Only part of its input was computed. If its work depends on the values, this may be far off.");
}

static void draw_heading(Page *page, const Estimate *estimate) {
    const char *label = estimate->race.label;
    page_say(page, 0, STYLE_STRONG, "Estimate for the %s%s%s", estimate->card.name, label ? ", with " : "",
             label ? label : "");
    if (estimate->card.median_error)
        page_say(page, 2, STYLE_WARNING, "Nothing was timed. Half of such estimates are off by over %.0f%%.",
                 100 * estimate->card.median_error);
    else
        page_say(page, 2, STYLE_WARNING,
                 "Nothing was timed, and estimates for this card have not been checked against one.");
}

static void draw_race(Page *page, const Estimate *estimate) {
    if (!estimate->runs->ms) return;
    if (estimate->race.label) {
        timing_view_bars(page, &estimate->race);
        return;
    }
    AUTO_FREE char *duration = timing_view_duration(estimate->runs->ms);
    page_say(page, 2, STYLE_PLAIN,
             "With its copies, allocations and waits, and without the CPU's own work: %s.", duration);
}

void estimate_view(Page *page, const Report *report) {
    const Estimate *estimate = report->estimate;
    if (!estimate || !estimate->run_count) return;
    RunEstimate merged = by_kernel(estimate->runs);
    const KernelEstimate *longest = longest_kernel(&merged);
    if (report->benchmark_count && longest) {
        page_blank(page);
        page_say(page, 0, STYLE_STRONG, "Why, by the simulator's model of the %s", estimate->card.name);
    } else if (!report->benchmark_count && (longest || merged.ms)) {
        draw_heading(page, estimate);
        if (!estimate->race.label && longest) draw_kernels(page, &merged);
        draw_race(page, estimate);
    }
    if (longest && estimate->race.label) draw_totals(page, estimate);
    if (longest && estimate->race.unit && merged.ms) draw_breakdown(page, &merged, &estimate->race);
    if (longest) draw_reason(page, report, &merged, longest);
    codec_free(&RUN_ESTIMATE_CODEC, &merged);
}
