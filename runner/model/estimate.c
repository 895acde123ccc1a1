#include "model/estimate.h"

#include <stdlib.h>

static const Field RESOURCES_FIELDS[] = {{FIELD(KernelResources, symbol)},
                                         {FIELD(KernelResources, registers)},
                                         {FIELD(KernelResources, spilled_bytes)},
                                         {FIELD(KernelResources, order)}};
static const Codec RESOURCES_CODEC = CODEC_OF_STRUCT(KernelResources, RESOURCES_FIELDS);

static const Field ORDER_FIELDS[] = {{LIST_FIELD("places", MachineOrder, places, count, &UNSIGNED_CODEC)}};
static const Codec ORDER_CODEC = CODEC_OF_STRUCT(MachineOrder, ORDER_FIELDS);

static const Field REQUEST_FIELDS[] = {
    {FIELD_OF("card", EstimateRequest, card, &CARD_PROFILE_CODEC)},
    {LIST_FIELD("kernels", EstimateRequest, kernels, kernel_count, &RESOURCES_CODEC)},
    {LIST_FIELD("orders", EstimateRequest, orders, order_count, &ORDER_CODEC)},
};
const Codec ESTIMATE_REQUEST_CODEC = CODEC_OF_STRUCT(EstimateRequest, REQUEST_FIELDS);

#define LIMIT_NAME(enumerator, name) name,
static const char *const LIMIT_NAMES[] = {LIMITS(LIMIT_NAME)};
const Codec KERNEL_LIMIT_CODEC = CODEC_OF_ENUM(KernelLimit, LIMIT_NAMES);

static const Field LINE_FIELDS[] = {{FLAT_FIELD(LineCost, at, &SOURCE_LINE_CODEC)}, {FIELD(LineCost, share)}};
static const Codec LINE_COST_CODEC = CODEC_OF_STRUCT(LineCost, LINE_FIELDS);

static const Field TOTALS_FIELDS[] = {
    {FIELD(WorkTotals, memory_bytes)},
    {FIELD(WorkTotals, l2_bytes)},
    {FIELD(WorkTotals, l1_passes)},
    {FIELD(WorkTotals, warp_instructions)},
};
const Codec WORK_TOTALS_CODEC = CODEC_OF_STRUCT(WorkTotals, TOTALS_FIELDS);

static const Field KERNEL_FIELDS[] = {
    {FIELD(KernelEstimate, name)},
    {FIELD(KernelEstimate, library)},
    {FIELD(KernelEstimate, unknown), .omits_zero = true},
    {FIELD(KernelEstimate, launches)},
    {FIELD_AS("estimate_ms", KernelEstimate, ms)},
    {FIELD(KernelEstimate, busy_ms)},
    {FIELD(KernelEstimate, fault_ms)},
    {FIELD_OF("limited_by", KernelEstimate, limited_by, &KERNEL_LIMIT_CODEC)},
    {FIELD(KernelEstimate, registers)},
    {FIELD(KernelEstimate, spilled_bytes)},
    {FIELD(KernelEstimate, occupancy)},
    {FLAT_FIELD(KernelEstimate, totals, &WORK_TOTALS_CODEC)},
    {LIST_FIELD("lines", KernelEstimate, lines, line_count, &LINE_COST_CODEC)},
    {FIELD(KernelEstimate, lacks_data)},
};
const Codec KERNEL_ESTIMATE_CODEC = CODEC_OF_STRUCT(KernelEstimate, KERNEL_FIELDS);

static const Field RUN_FIELDS[] = {
    {FIELD(RunEstimate, label)},
    {FIELD(RunEstimate, ms)},
    {FIELD(RunEstimate, copying_ms)},
    {LIST_FIELD("kernels", RunEstimate, kernels, kernel_count, &KERNEL_ESTIMATE_CODEC)},
};
const Codec RUN_ESTIMATE_CODEC = CODEC_OF_STRUCT(RunEstimate, RUN_FIELDS);

KernelResources estimate_request_resources(const EstimateRequest *request, const char *symbol) {
    for (size_t i = 0; i < request->kernel_count; i++)
        if (string_equal(request->kernels[i].symbol, symbol)) return request->kernels[i];
    return (KernelResources){.registers = 32};
}

void work_totals_add(WorkTotals *total, const WorkTotals *more) {
    total->memory_bytes += more->memory_bytes;
    total->l2_bytes += more->l2_bytes;
    total->l1_passes += more->l1_passes;
    total->warp_instructions += more->warp_instructions;
}

// Frees `more`.
static void merge(KernelEstimate *sum, double *longest, KernelEstimate *more) {
    if (more->ms > *longest) {
        KernelEstimate shorter = *sum;
        *longest = more->ms;
        *sum = *more;
        *more = shorter;
    }
    sum->launches += more->launches;
    sum->ms += more->ms;
    sum->busy_ms += more->busy_ms;
    sum->fault_ms += more->fault_ms;
    sum->lacks_data |= more->lacks_data;
    work_totals_add(&sum->totals, &more->totals);
    codec_free(&KERNEL_ESTIMATE_CODEC, more);
}

void run_estimate_merge_kernels(RunEstimate *run) {
    AUTO_FREE double *longest = alloc_zeroed(run->kernel_count, sizeof *longest);
    size_t kept = 0;
    for (size_t i = 0; i < run->kernel_count; i++) {
        size_t same = 0;
        while (same < kept && !string_equal(run->kernels[same].name, run->kernels[i].name)) same++;
        if (same < kept) {
            merge(&run->kernels[same], &longest[same], &run->kernels[i]);
            continue;
        }
        longest[kept] = run->kernels[i].ms;
        run->kernels[kept++] = run->kernels[i];
    }
    run->kernel_count = kept;
}
