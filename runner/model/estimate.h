// How long work would take on a named card, and why (docs/estimates.md).
#pragma once

#include "model/card_profile.h"
#include "model/location.h"

// What ptxas gives a kernel on that card.
typedef struct {
    char *symbol;
    unsigned registers,
        spilled_bytes; // for each thread; the second adds the spill stores and loads in its code
    size_t order;      // its module's in the request, counted from 1
} KernelResources;

// Where a module's PTX went in its machine code.
typedef struct {
    // Two for each line, with `.version` as line 0: the places of its first instruction and of its last. They
    // rise along a function, and are 0 for a line with no code.
    unsigned *places;
    size_t count;
} MachineOrder;

typedef struct {
    CardProfile card;
    KernelResources *kernels;
    size_t kernel_count;
    MachineOrder *orders;
    size_t order_count;
} EstimateRequest;

// clang-format off
// X(enumerator, name in JSON)
#define LIMITS(X) \
    X(LIMIT_LAUNCH, "launch") X(LIMIT_BANDWIDTH, "memory-bandwidth") X(LIMIT_SCATTER, "scattered-access") \
    X(LIMIT_L2, "l2-bandwidth") X(LIMIT_L1, "l1-and-shared-memory") X(LIMIT_BANKS, "bank-conflicts") \
    X(LIMIT_LOCAL, "local-memory") X(LIMIT_ATOMICS, "atomics") X(LIMIT_INSTRUCTIONS, "instructions") \
    X(LIMIT_DIVERGENCE, "divergence") X(LIMIT_FP32, "fp32") X(LIMIT_FP64, "fp64") \
    X(LIMIT_SPECIAL, "special-functions") X(LIMIT_DIVISION, "integer-division") \
    X(LIMIT_TENSOR, "tensor-cores") X(LIMIT_LATENCY, "latency") X(LIMIT_BARRIERS, "barriers") \
    X(LIMIT_FEW_BLOCKS, "too-few-blocks") X(LIMIT_SMALL_BLOCKS, "small-blocks") \
    X(LIMIT_CHAIN, "waiting-blocks") X(LIMIT_IMBALANCE, "uneven-work")
// clang-format on

#define LIMIT_ENUMERATOR(enumerator, name) enumerator,
typedef enum { LIMITS(LIMIT_ENUMERATOR) LIMIT_COUNT } KernelLimit;
#undef LIMIT_ENUMERATOR

typedef struct {
    SourceLine at;
    double share; // of whatever limits the kernel
} LineCost;

// For a whole launch.
typedef struct {
    double memory_bytes, l2_bytes, l1_passes, warp_instructions;
} WorkTotals;

typedef struct {
    char *name;
    bool library;
    char *unknown;   // why there is no estimate; else NULL
    size_t launches; // that this stands for. The times and totals are their sums
    double ms;       // alone, from a cold cache
    double busy_ms;  // after the work before it, and without the cost of starting
    double fault_ms; // waiting for managed memory that was on the host
    KernelLimit limited_by;
    unsigned registers, spilled_bytes;
    double occupancy; // the share of a multiprocessor's threads that its blocks can fill
    WorkTotals totals;
    LineCost *lines; // the costliest first
    size_t line_count;
    bool lacks_data; // it read a buffer that blocks left out of an earlier launch would have written
} KernelEstimate;

// Owns all that it points to. Starts as {0}.
typedef struct {
    char *label;
    double ms;               // a whole call of `solve`, or all of a program's CUDA calls; 0 if unknown
    double copying_ms;       // the part of that which copies and migrations take, if none overlapped
    KernelEstimate *kernels; // in the order of their launches
    size_t kernel_count;
} RunEstimate;

extern const Codec ESTIMATE_REQUEST_CODEC, KERNEL_ESTIMATE_CODEC, RUN_ESTIMATE_CODEC, KERNEL_LIMIT_CODEC,
    WORK_TOTALS_CODEC;

// A kernel that ptxas did not describe gets 32 registers.
KernelResources estimate_request_resources(const EstimateRequest *request, const char *symbol);
void work_totals_add(WorkTotals *total, const WorkTotals *more);
// Leaves one entry for each kernel's name, with the limit and the lines of its longest launch.
void run_estimate_merge_kernels(RunEstimate *run);
