// Turns a warp's request into the lines that it touches and the passes that it takes.
#include <sys/param.h>

#include "sim/exec/memory.h"
#include "sim/timing/workload.h"
#include "sim/tools/traffic.h"

enum { COMPARE_AND_SWAP_PASSES = 6, CONSTANT_PASSES = 2 };
// Between multiprocessors: for each lane of an atomic update, and against a pass over a block's own banks.
enum { REMOTE_UPDATE_PASSES = 7, REMOTE_PASSES = 4 };

// Buffers past the limit share the last place.
static unsigned find_buffer(Workload *workload, Allocation *allocation) {
    size_t i = LOCAL_BUFFER + 1;
    while (i < workload->buffer_count && i < MOST_BUFFERS - 1 &&
           workload->buffers[i].allocation != allocation)
        i++;
    if (i == workload->buffer_count) workload->buffers[workload->buffer_count++].allocation = allocation;
    return (unsigned)i;
}

static uint32_t lanes_at(const Transfer *transfer, uint64_t address) {
    uint32_t same = 0;
    FOR_LANES(lane, transfer->lanes) same |= (uint32_t)(transfer->addresses[lane] == address) << lane;
    return same;
}

static unsigned different_addresses(const Transfer *transfer) {
    unsigned count = 0;
    for (uint32_t left = transfer->lanes; left; count++)
        left &= ~lanes_at(transfer, transfer->addresses[lanes_first(left)]);
    return count;
}

// ptxas combines a warp's integer updates of one address into one.
static bool is_combined(const Transfer *transfer) {
    IsaAtomic atomic = transfer->op->atomic;
    return ptx_type_kind(atomic.type) != 'f' && atomic.operation < ISA_ATOMIC_EXCH &&
           different_addresses(transfer) == 1;
}

static void describe_shared(TracedAccess *access, const Transfer *transfer) {
    uint32_t addresses[LANES], low_bits = 16;
    unsigned fewest, depths[BANKS] = {0};
    traffic_low_addresses(transfer->addresses, transfer->lanes, addresses);
    access->passes = (uint16_t)traffic_wavefronts(addresses, transfer->lanes, transfer->size,
                                                  access->kind != ACCESS_READ, &fewest);
    FOR_LANES(lane, transfer->lanes) low_bits |= addresses[lane];
    access->alignment = (uint8_t)(low_bits & -low_bits);
    if (transfer->op->role != ROLE_ATOMIC) {
        access->conflicts = (uint16_t)(access->passes - fewest);
        for (unsigned i = 0;
             access->kind == ACCESS_READ && transfer->size == 4 && access->alignment >= 8u << i; i++)
            access->merged_passes[i] =
                (uint8_t)traffic_wavefronts(addresses, transfer->lanes, 8u << i, false, &fewest);
        return;
    }
    if (is_combined(transfer)) return;
    FOR_LANES(lane, transfer->lanes) {
        unsigned depth = ++depths[addresses[lane] / BANK_BYTES % BANKS];
        access->passes = (uint16_t)MAX(access->passes, depth);
    }
    if (ptx_type_kind(transfer->op->atomic.type) == 'f' || transfer->size > 4)
        access->passes *= COMPARE_AND_SWAP_PASSES;
}

static void add_remote_passes(TracedAccess *access, const Warp *warp, const Transfer *transfer) {
    unsigned remote = 0;
    FOR_LANES(lane, transfer->lanes)
        remote += cluster_rank_at(warp, transfer->addresses[lane]) != warp->block->rank;
    if (remote)
        access->passes =
            (uint16_t)(access->kind == ACCESS_UPDATE ? MAX(access->passes, remote * REMOTE_UPDATE_PASSES)
                                                     : access->passes * REMOTE_PASSES);
}

static LineTouch *touch_line(WarpHistory *history, TracedAccess *access, uint64_t line, unsigned buffer) {
    for (size_t i = history->touch_count; i-- > access->first_touch;)
        if (history->touches[i].line == line) return &history->touches[i];
    access->touch_count++;
    LineTouch *added = ARRAY_PUSH(history->touches, history->touch_count);
    *added = (LineTouch){line, .buffer = buffer};
    return added;
}

// A line holds the same word of each of a warp's threads.
static void describe_local(WarpHistory *history, TracedAccess *access, const Warp *warp,
                           const Transfer *transfer) {
    FOR_LANES(lane, transfer->lanes)
        for (unsigned byte = 0; byte < transfer->size && access->touch_count < UINT8_MAX; byte += 4) {
            uint64_t word = (uint32_t)(transfer->addresses[lane] + byte) / 4;
            touch_line(history, access, (uint64_t)warp->index << 30 | word, LOCAL_BUFFER)->sectors |=
                1u << lane / 8;
        }
}

static void describe_global(Workload *workload, WarpHistory *history, TracedAccess *access, const Warp *warp,
                            const Transfer *transfer) {
    bool meets = access->kind == ACCESS_UPDATE && !is_combined(transfer);
    Allocation *allocation = NULL;
    unsigned buffer = 0;
    FOR_LANES(lane, transfer->lanes) {
        uint64_t address = transfer->addresses[lane];
        if (!allocation || !heap_contains(allocation, address, 1)) {
            allocation = heap_find(warp->launch->machine->heap, address);
            if (!allocation) continue;
            buffer = find_buffer(workload, allocation);
        }
        LineTouch *touch = touch_line(history, access, address >> LINE_BITS, buffer);
        workload->buffers[buffer].is_read |= access->kind != ACCESS_WRITE;
        workload->buffers[buffer].is_written |= access->kind != ACCESS_READ;
        unsigned repeats = meets ? lanes_count(lanes_at(transfer, address)) : 1;
        touch->sectors |= 1u << address % LINE_BYTES / SECTOR_BYTES;
        if (repeats > touch->repeats) touch->repeats = repeats;
    }
}

// L1 looks up two lines in a cycle, and its data lies in the same banks as shared memory. It fills only a
// line of registers in a cycle, even if every lane wants the same bytes.
static uint16_t l1_passes(const Transfer *transfer, unsigned lines) {
    uint32_t addresses[LANES];
    unsigned fewest;
    traffic_low_addresses(transfer->addresses, transfer->lanes, addresses);
    unsigned passes = traffic_wavefronts(addresses, transfer->lanes, transfer->size,
                                         transfer->site->kind != ACCESS_READ, &fewest);
    unsigned returns = howmany(lanes_count(transfer->lanes) * transfer->size, LINE_BYTES);
    return (uint16_t)MAX(MAX(passes, returns), howmany(lines, 2));
}

static void note_flag(BlockHistory *block, const Op *op, bool waits) {
    bool signals = !waits && op->site.kind != ACCESS_READ && !op->site.observes;
    block->looks_back |= waits && block->has_signalled;
    block->has_waited |= waits && !block->has_signalled;
    block->hands_on |= signals && block->has_waited;
    block->has_signalled |= signals;
}

void workload_add_request(Workload *workload, BlockHistory *block, const Warp *warp, const Transfer *transfer,
                          uint32_t place, bool waits) {
    const Op *op = transfer->op;
    uint64_t address = transfer->addresses[lanes_first(transfer->lanes)];
    AddressWindow window = (AddressWindow)(address >> WINDOW_BITS);
    bool is_call_parameter = window == WINDOW_LOCAL && address >> AREA_BITS & 1;
    bool is_bulk = transfer->visibility == TRANSFER_BULK && window == WINDOW_GLOBAL;
    if ((transfer->visibility != TRANSFER_REQUEST && !is_bulk) || window > WINDOW_LOCAL || is_call_parameter)
        return;
    WarpHistory *history = &block->warps[warp->index];
    TracedAccess *access = ARRAY_PUSH(history->accesses, history->access_count);
    *access =
        (TracedAccess){place, (uint32_t)history->touch_count, .kind = transfer->site->kind, .waits = waits};
    if (is_bulk) {
        describe_global(workload, history, access, warp, transfer);
        access->skips_l1 = true;
        block->requested_bytes += lanes_count(transfer->lanes) * transfer->size;
    } else if (window == WINDOW_SHARED) {
        describe_shared(access, transfer);
        if (warp->launch->cluster_size > 1) add_remote_passes(access, warp, transfer);
    } else if (op->isa.category == ISA_CONSTANT) {
        access->passes = (uint16_t)((different_addresses(transfer) - 1) * CONSTANT_PASSES);
    } else {
        unsigned bytes = lanes_count(transfer->lanes) * transfer->size, sectors = 0;
        window == WINDOW_LOCAL ? describe_local(history, access, warp, transfer)
                               : describe_global(workload, history, access, warp, transfer);
        for (size_t i = access->first_touch; i < history->touch_count; i++)
            sectors += lanes_count(history->touches[i].sectors);
        for (size_t i = access->first_touch; i < history->touch_count; i++)
            history->touches[i].is_partial = bytes < sectors * SECTOR_BYTES;
        access->passes =
            window == WINDOW_LOCAL ? access->touch_count : l1_passes(transfer, access->touch_count);
        access->skips_l1 = transfer->site->strength != STRENGTH_PLAIN || ptx_has(op->ptx->mnemonic, "cg");
        unsigned least = howmany(bytes, LINE_BYTES);
        access->conflicts = access->passes > 2 * least ? (uint16_t)(access->passes - least) : 0;
        // A copy that skips L1 meets the banks only when it writes to shared memory, which is a request of
        // its own. Its lines are looked up meanwhile.
        if (access->skips_l1 && op->isa.category == ISA_ASYNC_COPY)
            access->passes = access->conflicts =
                (uint16_t)(MAX(howmany(access->touch_count, 2u), least) - least);
        block->requested_bytes += bytes;
        if (transfer->site->strength != STRENGTH_PLAIN && window == WINDOW_GLOBAL)
            note_flag(block, op, waits);
    }
}
