#include "sim/timing/memory_system.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "sim/tools/traffic.h"

enum { WAYS = 8, HOT_LINES = 256, L1_QUEUE_CYCLES = 160, L2_QUEUE_CYCLES = 1500 };
enum { LOAD_WINDOW_CYCLES = 4000 };
enum { LEAST_WRITE_SECTORS = 3 }; // what even the smallest write costs L2
enum { REPEAT_SECTORS = 2 }; // a slice of L2 updates one address once in the time that it would move these

static const double LINK_CYCLES_PER_SECTOR = 0.5; // a multiprocessor takes in up to 64 bytes in a cycle
static const double INTEGER_ATOMIC_COST = 0.45;   // against adding a float
// A sampled block finds its flag raised. On a card, the block that raises it is still running.
static const double FLAG_WAIT = 0.7; // trips to memory
// Memory's latency varies from one request to the next, and grows with its load.
static const double LATENCY_SPREAD = 0.25, LATENCY_UNDER_LOAD = 0.35;
// Half a line with no use for the other half costs memory nearly as much as a whole one. If it is only partly
// written, it must first be read.
static const double ISOLATED_COST = 1.65, PARTIAL_WRITE_COST = 2.4;
// In units of `atomic_ns`: each further sector of an update, and a read that must get past L1.
static const double SECTOR_UPDATE_COST = 1.35, STRONG_READ_COST = 0.18;

typedef struct {
    uint64_t key;
    double arrival, used;
    uint8_t sectors, last_fetched;
} CachedLine;

typedef struct {
    CachedLine *lines;
    size_t sets;
} LineCache;

// A buffer that blocks read in step.
typedef struct {
    double owed;          // lines that were due to be under way, and have not been
    double arrival, lead; // of the latest line; and how much sooner another block had asked for it
} SharedStream;

struct MemorySystem {
    const Workload *workload;
    Replay *replay;
    bool is_warm;
    double sharers;  // how many multiprocessors' worth of this work the card has
    double resident; // blocks
    double cycles_per_sector[UNIT_COUNT], free_at[UNIT_COUNT];
    double merged_cycles_per_sector; // of L2
    double link_free_at;             // between this multiprocessor and L2
    double products_free_at; // when shared memory will have fed all the products that have been started
    double hot_free_at[HOT_LINES], hot_busy[HOT_LINES];
    double owed[MOST_BUFFERS][2]; // sectors that were due to miss L2, and have not
    SharedStream streams[MOST_BUFFERS];
    double load, load_time; // the recent share of time for which memory was busy
    uint64_t draws;
    LineCache l1, l2;
};

static LineCache cache_new(double bytes) {
    size_t sets = (size_t)fmax(bytes / LINE_BYTES / WAYS, 4);
    return (LineCache){alloc_zeroed(sets * WAYS, sizeof(CachedLine)), sets};
}

static CachedLine *cache_find(const LineCache *cache, uint64_t key, double now) {
    CachedLine *set = cache->lines + key % cache->sets * WAYS, *found = set;
    for (CachedLine *line = set; line < set + WAYS && found->key != key; line++)
        if (line->key == key || line->used < found->used) found = line;
    if (found->key != key) *found = (CachedLine){.key = key};
    found->used = now;
    return found;
}

MemorySystem *memory_system_new(const Workload *workload, bool is_warm, Replay *replay) {
    const CardProfile *card = workload->card;
    MemorySystem *system = alloc_zeroed(1, sizeof *system);
    double sharers = workload->blocks / ceil(workload->blocks / card->multiprocessors);
    double resident = fmin(workload->resident_blocks, workload->blocks / sharers),
           sector = SECTOR_BYTES * card->clock_ghz * sharers;
    *system = (MemorySystem){
        workload,
        replay,
        is_warm,
        sharers,
        resident,
        .l1 = cache_new(card->l1_kb * 1024 - resident * (double)(workload->shared_bytes + 1024)),
        .l2 = cache_new(usable_l2_bytes(card) / sharers)};
    system->cycles_per_sector[UNIT_L2] = fmax(sector / card->l2_gb_per_second, LINK_CYCLES_PER_SECTOR);
    system->merged_cycles_per_sector =
        fmax(sector / fmax(card->merged_l2_gb_per_second, card->l2_gb_per_second), LINK_CYCLES_PER_SECTOR);
    system->cycles_per_sector[UNIT_MEMORY] = sector / card->memory_gb_per_second;
    return system;
}

double memory_system_free(MemorySystem *system) {
    double end = system->link_free_at;
    for (size_t i = 0; i < UNIT_COUNT; i++) end = fmax(end, system->free_at[i]);
    for (size_t i = 0; i < HOT_LINES; i++) {
        end = fmax(end, system->hot_free_at[i]);
        system->replay->hottest_line = fmax(system->replay->hottest_line, system->hot_busy[i]);
    }
    free(system->l1.lines);
    free(system->l2.lines);
    free(system);
    return end;
}

// Returns when the unit starts on it.
static double serve(MemorySystem *system, const Slot *slot, CardUnit unit, double cycles, double now) {
    double start = fmax(now, system->free_at[unit]);
    system->free_at[unit] = start + cycles;
    system->replay->by_line[slot->line][unit] += cycles;
    return start;
}

static double cycles_of_passes(const MemorySystem *system, double passes) {
    return passes * LINE_BYTES / system->workload->card->l1_bytes_per_cycle;
}

double memory_system_pass(MemorySystem *system, const Slot *slot, double passes, double now) {
    double cycles = cycles_of_passes(system, passes), start = serve(system, slot, UNIT_L1, cycles, now);
    if (system->products_free_at > start) system->products_free_at += cycles;
    return start;
}

// A product reads its operands as it runs, so a warp's own access need not wait for all those that are
// queued.
double memory_system_feed_product(MemorySystem *system, const Slot *slot, double now) {
    double cycles = cycles_of_passes(system, slot->cost.passes),
           start = fmax(now, fmax(system->products_free_at, system->free_at[UNIT_L1]));
    system->products_free_at = start + cycles;
    system->replay->by_line[slot->line][UNIT_L1] += cycles;
    return start;
}

static double draw_latency(MemorySystem *system) {
    double chance = (double)((fill_hash(1, system->draws++) >> 11) + 1) * 0x1p-53;
    return system->workload->card->memory_cycles * (1 + LATENCY_UNDER_LOAD * system->load * system->load) *
           (1 - LATENCY_SPREAD * (1 + log(chance)));
}

// Against sectors of lines that are used whole.
static double sector_cost(const MemorySystem *system, const LineTouch *touch, bool writes) {
    if (touch->buffer == LOCAL_BUFFER) return 1;
    const TracedBuffer *buffer = &system->workload->buffers[touch->buffer];
    bool must_read = writes && touch->is_partial && !buffer->is_read;
    return 1 + buffer->isolated[writes] * (ISOLATED_COST * (must_read ? PARTIAL_WRITE_COST : 1) - 1);
}

static double use_memory(MemorySystem *system, const Slot *slot, unsigned sectors, double cost, double now) {
    double cycles = sectors * cost * system->cycles_per_sector[UNIT_MEMORY],
           start = serve(system, slot, UNIT_MEMORY, cycles, now);
    system->replay->memory_bytes += sectors * SECTOR_BYTES;
    system->load =
        system->load * exp((system->load_time - start) / LOAD_WINDOW_CYCLES) + cycles / LOAD_WINDOW_CYCLES;
    system->load_time = start;
    return start + draw_latency(system);
}

// Whether a line that this multiprocessor does not fetch is still on its way for another. Only its first
// read waits for that.
static bool is_under_way(MemorySystem *system, const LineTouch *touch) {
    const TracedBuffer *buffer = &system->workload->buffers[touch->buffer];
    double *owed = &system->streams[touch->buffer].owed;
    *owed += system->is_warm ? 0 : fmin(buffer->from_memory[0] * (buffer->in_step - 1), 1);
    if (*owed < 0.5) return false;
    *owed -= 1;
    return true;
}

// In the replay, the blocks that share a multiprocessor and a line all go on together. On a card they take
// turns, and the first asks for the next line that much sooner.
static double arrival_in_step(MemorySystem *system, const LineTouch *touch, double now) {
    SharedStream *stream = &system->streams[touch->buffer];
    if (touch->is_common && stream->arrival && now > stream->arrival)
        stream->lead = (now - stream->arrival) * (1 - 1 / system->resident);
    return stream->arrival =
               fmax(now - stream->lead + draw_latency(system), now + system->workload->card->l2_cycles);
}

// Local memory is new in each block, so only a line that has been pushed out is fetched.
static bool misses_l2(MemorySystem *system, const LineTouch *touch, bool writes, unsigned sectors) {
    if (touch->buffer == LOCAL_BUFFER) return !writes;
    double *owed = &system->owed[touch->buffer][writes];
    *owed += system->is_warm ? 0 : sectors * system->workload->buffers[touch->buffer].from_memory[writes];
    if (*owed < sectors / 2.0) return false;
    *owed -= sectors;
    return true;
}

// Hopper merges requests for one line on their way to L2. Of the blocks that read it in step, all but the
// first can gain by that.
static double read_cycles_per_sector(const MemorySystem *system, const LineTouch *touch) {
    double alone = 1 / system->workload->buffers[touch->buffer].in_step;
    return alone * system->cycles_per_sector[UNIT_L2] + (1 - alone) * system->merged_cycles_per_sector;
}

// The multiprocessors' bursts of reads come at different moments. So one that has lately used less than its
// share of L2 can make up for it, as fast as its own link allows. Returns when L2 starts on the request.
static double queue_to_read(MemorySystem *system, const Slot *slot, const LineTouch *touch, unsigned sectors,
                            double now) {
    double turn = serve(system, slot, UNIT_L2, sectors * read_cycles_per_sector(system, touch),
                        now - L2_QUEUE_CYCLES),
           start = fmax(now, fmax(turn, system->link_free_at));
    system->link_free_at = start + sectors * LINK_CYCLES_PER_SECTOR;
    return start;
}

static double use_l2(MemorySystem *system, const Slot *slot, const LineTouch *touch, uint64_t key,
                     unsigned sectors, AccessKind kind, double now) {
    bool writes = kind == ACCESS_WRITE;
    unsigned count = lanes_count(sectors);
    double writing = fmax(count + 1, LEAST_WRITE_SECTORS);
    if (kind == ACCESS_UPDATE) writing = fmax(writing, touch->repeats * REPEAT_SECTORS);
    double start = kind == ACCESS_READ
                       ? queue_to_read(system, slot, touch, count, now)
                       : serve(system, slot, UNIT_L2, writing * system->cycles_per_sector[UNIT_L2], now);
    system->replay->l2_bytes += count * SECTOR_BYTES;
    CachedLine *line = cache_find(&system->l2, key, start);
    unsigned shift = writes && touch->buffer != LOCAL_BUFFER ? 4 : 0, wanted = sectors_in_pairs(sectors)
                                                                               << shift;
    unsigned absent = lanes_count(wanted & ~line->sectors);
    bool is_new = !line->sectors;
    line->sectors |= wanted;
    if (absent && misses_l2(system, touch, writes, absent)) {
        double arrival = use_memory(system, slot, kind == ACCESS_UPDATE ? 2 * absent : absent,
                                    sector_cost(system, touch, writes), start);
        if (!writes) line->arrival = arrival;
    } else if (is_new && kind == ACCESS_READ && is_under_way(system, touch)) {
        line->arrival = arrival_in_step(system, touch, start);
    }
    return fmax(start + system->workload->card->l2_cycles, line->arrival);
}

static double update_turns(const Slot *slot, const LineTouch *touch) {
    return fmax(touch->repeats * (ptx_type_kind(slot->op->atomic.type) == 'f' ? 1 : INTEGER_ATOMIC_COST),
                INTEGER_ATOMIC_COST + SECTOR_UPDATE_COST * (lanes_count(touch->sectors) - 1));
}

// A line takes one request at a time, and a common one gets them from every multiprocessor.
static double queue_at_line(MemorySystem *system, const Slot *slot, const LineTouch *touch, uint64_t key,
                            double turns, double now) {
    const CardProfile *card = system->workload->card;
    double cycles = card->atomic_ns * card->clock_ghz * turns * (touch->is_common ? system->sharers : 1);
    size_t place = (touch->is_common ? touch->line : key) % HOT_LINES;
    double start = fmax(now, system->hot_free_at[place]);
    system->hot_free_at[place] = start + cycles;
    system->hot_busy[place] += cycles;
    system->replay->by_line[slot->line][UNIT_ATOMICS] += cycles;
    return start;
}

static double use_line(MemorySystem *system, const Slot *slot, const TracedAccess *access,
                       const LineTouch *touch, size_t block, double now) {
    uint64_t key = fill_hash(touch->is_common ? 0 : block + 1, touch->line) | 1;
    key ^= key >> 32;
    bool reads_exit_flag =
        access->kind == ACCESS_READ && touch->line == system->workload->early_exit.flag >> LINE_BITS;
    if (access->kind == ACCESS_UPDATE || (reads_exit_flag && access->skips_l1)) {
        double turns = reads_exit_flag ? STRONG_READ_COST : update_turns(slot, touch);
        return fmax(use_l2(system, slot, touch, key, touch->sectors, access->kind, now),
                    queue_at_line(system, slot, touch, key, turns, now) + system->workload->card->l2_cycles);
    }
    if (access->skips_l1) return use_l2(system, slot, touch, key, touch->sectors, access->kind, now);
    CachedLine *line = cache_find(&system->l1, key, now);
    unsigned absent = access->kind == ACCESS_WRITE ? touch->sectors : touch->sectors & ~line->sectors;
    line->sectors |= touch->sectors;
    double arrival = absent ? use_l2(system, slot, touch, key, absent, access->kind, now) : 0;
    if (access->kind == ACCESS_WRITE) {
        // L1 takes requests in order, and holds a store until its sectors have arrived for an earlier load.
        double hold = line->arrival - system->free_at[UNIT_L1];
        if (hold > 0 && touch->sectors & line->last_fetched) serve(system, slot, UNIT_L1, hold, now);
        return arrival;
    }
    if (absent) line->last_fetched = (uint8_t)absent;
    return line->arrival = fmax(line->arrival, arrival);
}

AccessTimes memory_system_access(MemorySystem *system, const Slot *slot, const TracedAccess *access,
                                 const LineTouch *touches, size_t block, double now) {
    unsigned words = slot->merged_words;
    double passes = fmax(access->passes, words ? access->merged_passes[words / 4] : 0),
           *causes = system->replay->by_line[slot->line];
    double start = memory_system_pass(system, slot, passes, now);
    AccessTimes times = {start + passes + system->workload->card->l1_cycles, start - L1_QUEUE_CYCLES};
    if (access->touch_count && touches[access->first_touch].buffer == LOCAL_BUFFER)
        causes[CAUSE_LOCAL] += passes;
    else if (!access->touch_count && access->kind == ACCESS_UPDATE)
        causes[CAUSE_SHARED_ATOMICS] += passes;
    else if (words)
        causes[CAUSE_BANKS] += fmax(passes - words, 0);
    else
        causes[access->touch_count ? CAUSE_SCATTER : CAUSE_BANKS] += access->conflicts;
    for (size_t i = 0; i < access->touch_count; i++)
        times.arrival = fmax(times.arrival, use_line(system, slot, access, &touches[access->first_touch + i],
                                                     block, start + (double)i));
    if (access->waits && access->kind == ACCESS_READ)
        times.arrival += FLAG_WAIT * system->workload->card->memory_cycles;
    double drained = fmax(system->link_free_at, fmax(system->free_at[UNIT_L2], system->free_at[UNIT_MEMORY]));
    if (access->touch_count) times.admission = fmax(times.admission, drained - L2_QUEUE_CYCLES);
    if (access->touch_count && access->kind == ACCESS_UPDATE)
        times.admission = fmax(times.admission, times.arrival - 8 * L2_QUEUE_CYCLES);
    return times;
}
