#include "sim/timing/instruction_cost.h"

#include <stdio.h>
#include <stdlib.h>

#include "sim/exec/warpgroup.h"

enum { MATH_LATENCY = 4, SPECIAL_LATENCY = 18, BRANCH_CYCLES = 10, SHUFFLE_LATENCY = 24 };
enum { PRODUCT_LATENCY = 60, BULK_START_CYCLES = 30, PASS_BYTES = 128 };
enum { LARGEST_STRIDE = 1 << 20 }; // a wide product with a larger constant is not taken to be an address

// The first row that matches wins. `kind` is 'f' for floats and halves, 'd' for doubles, 'i' for integers of
// up to 32 bits, 'l' for longer ones, 'p' for predicates, and 0 for any.
static const struct {
    const char *opcodes, *modifier;
    char kind;
    CardUnit unit;
    float issues, uses, depth; // machine instructions; those in the unit; those in the longest chain
} COSTS[] = {
    {" mov cvta isspacep ", NULL, 0, UNIT_ISSUE, 0, 0, 0},
    {" neg abs ", NULL, 'f', UNIT_ISSUE, 0, 0, 0},
    {" neg abs ", NULL, 'd', UNIT_ISSUE, 0, 0, 0},
    {" and or xor not ", NULL, 'p', UNIT_INT32, 0.3f, 0.3f, 0.5f},
    {" div rem ", NULL, 'i', UNIT_SPECIAL, 18, 2, 4},
    {" div rem ", NULL, 'l', UNIT_INT32, 70, 60, 50},
    {" div rcp sqrt rsqrt ", "approx", 'd', UNIT_SPECIAL, 2, 1, 1},
    {" div rcp sqrt rsqrt ", NULL, 'd', UNIT_FP64, 16, 9, 12},
    {" div rcp sqrt ", "rn", 'f', UNIT_SPECIAL, 10, 1, 3},
    {" div ", NULL, 'f', UNIT_SPECIAL, 4, 1, 1.5f},
    {" sin cos ", NULL, 'f', UNIT_SPECIAL, 2, 1, 1.2f},
    {" rcp sqrt rsqrt ex2 lg2 ", "ftz", 'f', UNIT_SPECIAL, 1, 1, 1},
    {" rcp sqrt rsqrt ex2 lg2 ", NULL, 'f', UNIT_SPECIAL, 4, 1, 1.5f},
    {" tanh popc clz bfind brev ", NULL, 0, UNIT_SPECIAL, 1, 1, 1},
    {" mul mad ", "wide", 0, UNIT_FP32, 0.5f, 1, 1},
    {" mul mad ", NULL, 'l', UNIT_FP32, 3, 6, 2},
    {" mul mad ", "hi", 'i', UNIT_FP32, 1, 4, 1.5f},
    {" mul mad dp4a dp2a ", NULL, 'i', UNIT_FP32, 1, 2, 1},
    {" add sub ", NULL, 'l', UNIT_INT32, 1.4f, 1, 1.5f},
    {" add sub ", NULL, 'i', UNIT_INT32, 0.8f, 0.6f, 1},
    {" shl ", NULL, 0, UNIT_INT32, 0.7f, 0.4f, 0.7f},
    {" and or xor not ", NULL, 'i', UNIT_INT32, 0.8f, 0.8f, 1},
    {" selp ", NULL, 'd', UNIT_INT32, 2, 2, 1},
    {" setp selp min max set ", NULL, 'f', UNIT_INT32, 1, 1, 1},
    {NULL, NULL, 'f', UNIT_FP32, 1, 1, 1},
    {NULL, NULL, 'd', UNIT_FP64, 1, 1, 1},
    {NULL, NULL, 'l', UNIT_INT32, 2, 2, 2},
    {NULL, NULL, 0, UNIT_INT32, 1, 1, 1},
};

static char kind_of(PtxType type) {
    bool is_long = ptx_type_bits(type) > 32;
    if (ptx_type_kind(type) == 'f') return is_long ? 'd' : 'f';
    return type == PTX_PRED ? 'p' : is_long ? 'l' : 'i';
}

static InstructionCost in_unit(const CardProfile *card, CardUnit unit, float issues, float uses,
                               float depth) {
    const double lanes[UNIT_COUNT] = {[UNIT_ISSUE] = LANES * SCHEDULERS,
                                      [UNIT_FP32] = card->fp32_lanes,
                                      [UNIT_INT32] = card->int32_lanes,
                                      [UNIT_FP64] = card->fp64_lanes,
                                      [UNIT_SPECIAL] = card->special_lanes};
    float each = (float)(LANES * SCHEDULERS / lanes[unit]);
    float latency = unit == UNIT_SPECIAL ? SPECIAL_LATENCY : unit == UNIT_FP64 ? 6 + each : MATH_LATENCY;
    return (InstructionCost){issues, unit, uses * each, .latency = depth * latency};
}

static InstructionCost of_conversion(const CardProfile *card, const PtxMnemonic *mnemonic) {
    char to = kind_of(mnemonic->types[0]), from = kind_of(mnemonic->types[1]);
    bool is_whole = strchr("il", to) && strchr("il", from);
    if (is_whole)
        return ptx_type_kind(mnemonic->types[1]) == 's' ? in_unit(card, UNIT_INT32, 0.7f, 0.7f, 1)
                                                        : (InstructionCost){0};
    if (to == 'd' || from == 'd')
        return in_unit(card, card->fp64_lanes < card->special_lanes ? UNIT_FP64 : UNIT_SPECIAL, 1, 1, 1);
    bool rounds_to_whole = to != 'f' || mnemonic->text[strlen("cvt.rn")] == 'i';
    return in_unit(card, rounds_to_whole ? UNIT_SPECIAL : UNIT_INT32, 1, 1, 1);
}

// A card's rate is given for halves. Wider inputs go slower in proportion, and doubles at twice the plain
// rate.
static InstructionCost of_matrix_product(const CardProfile *card, const Op *op) {
    const PtxMnemonic *mnemonic = op->ptx->mnemonic;
    unsigned m = 16, n = 8, k = 16;
    for (unsigned i = 0; i < mnemonic->modifier_count; i++)
        if (sscanf(mnemonic->modifiers[i], "m%2un%2uk%3u", &m, &n, &k) == 3) break; // NOLINT(cert-err34-c)
    double rate = ptx_has(mnemonic, "f64")                             ? 2 * card->fp64_lanes
                  : ptx_has(mnemonic, "tf32")                          ? card->tensor_fmas / 2
                  : ptx_has(mnemonic, "s8") || ptx_has(mnemonic, "u8") ? card->tensor_fmas * 2
                                                                       : card->tensor_fmas;
    float cycles = (float)(m * n * k * SCHEDULERS / rate);
    return (InstructionCost){m * n * k > 2048 ? 2 : 1, UNIT_TENSOR, cycles, .latency = cycles + 20};
}

// 0 unless the instruction ends in an integer, such as a factor or the length of a shift.
static uint32_t last_constant(const Op *op) {
    const PtxOperand *last = &op->ptx->operands[op->ptx->operand_count - 1];
    return last->kind == PTX_INTEGER ? (uint32_t)last->bits : 0;
}

// A division by a constant comes as a wide product with its reciprocal, and a shift of that product's upper
// word.
static bool is_reciprocal_product(const Op *op) {
    return string_equal(op->ptx->mnemonic->opcode, "mul") && ptx_has(op->ptx->mnemonic, "wide") &&
           llabs((int32_t)last_constant(op)) > LARGEST_STRIDE;
}

static bool shifts_upper_word(const Op *op) {
    return string_equal(op->ptx->mnemonic->opcode, "shr") && last_constant(op) >= 32;
}

static InstructionCost of_arithmetic(const CardProfile *card, const Op *op) {
    const PtxMnemonic *mnemonic = op->ptx->mnemonic;
    if (strcmp(mnemonic->opcode, "cvt") == 0) return of_conversion(card, mnemonic);
    if (*op_special(op)) return in_unit(card, UNIT_INT32, 0.6f, 0, 4);
    if (is_reciprocal_product(op)) return in_unit(card, UNIT_FP32, 1, 4, 1.5f);
    if (shifts_upper_word(op)) return in_unit(card, UNIT_INT32, 1, 1, 1);
    char word[32], kind = kind_of(mnemonic->types[0]);
    snprintf(word, sizeof word, " %s ", mnemonic->opcode);
    size_t row = 0;
    while ((COSTS[row].opcodes && !strstr(COSTS[row].opcodes, word)) ||
           (COSTS[row].kind && COSTS[row].kind != kind) ||
           (COSTS[row].modifier && !ptx_has(mnemonic, COSTS[row].modifier)))
        row++;
    bool divides = strchr("il", kind) && strstr(" div rem ", word);
    if (divides && op->isa.sources[1].constant) return in_unit(card, UNIT_INT32, kind == 'l' ? 10 : 4, 3, 4);
    InstructionCost cost =
        in_unit(card, COSTS[row].unit, COSTS[row].issues, COSTS[row].uses, COSTS[row].depth);
    cost.divides = divides;
    if (kind == 'i' && strstr(" add sub shl selp ", word) && !ptx_has(mnemonic, "cc"))
        cost.as_imad = in_unit(card, UNIT_FP32, 1, 2 * cost.issues, 1).cycles;
    // An exact quotient or root ends in a branch to a slow path, and nothing is moved across that.
    if (!divides && cost.issues >= 10) cost.hold = cost.latency / 2;
    return cost;
}

static InstructionCost acting(SlotAction action) {
    return (InstructionCost){1, .action = action};
}

static InstructionCost of_async(const Op *op) {
    const PtxMnemonic *mnemonic = op->ptx->mnemonic;
    if (ptx_has(mnemonic, "ca") || ptx_has(mnemonic, "cg")) return acting(ACTION_COPY);
    if (op->sync == SYNC_BULK_LOAD || op->sync == SYNC_BULK_STORE)
        return (InstructionCost){4, .hold = BULK_START_CYCLES, ACTION_BULK, .groups = GROUPS_OF_BULK_STORES};
    InstructionCost cost = acting(
        ptx_has(mnemonic, "commit_group") || ptx_has(mnemonic, "mbarrier") ? ACTION_COMMIT : ACTION_AWAIT);
    cost.groups = op->role == ROLE_COLLECTIVE ? GROUPS_OF_PRODUCTS
                  : ptx_has(mnemonic, "bulk") ? GROUPS_OF_BULK_STORES
                                              : GROUPS_OF_COPIES;
    return cost;
}

// A warp does 16 rows, each as long as 16 halves, at the same rate in bytes for every type. The four warps
// share each read of B.
static InstructionCost of_warpgroup_product(const CardProfile *card, const Op *op) {
    enum { ROWS = 16, HALVES = 16, ROW_BYTES = 32 };
    double rate = card->warpgroup_fmas ? card->warpgroup_fmas : card->tensor_fmas;
    unsigned rows_read =
        op->element_count / WARPGROUP_WARPS + (product_input_count(op) == INPUTS_WITH_A_IN_SHARED ? ROWS : 0);
    return (InstructionCost){2,
                             .cycles = (float)(ROWS * HALVES * op->element_count * SCHEDULERS / rate),
                             PRODUCT_LATENCY,
                             .action = ACTION_PRODUCT,
                             .groups = GROUPS_OF_PRODUCTS,
                             .passes = (float)(rows_read * ROW_BYTES) / PASS_BYTES};
}

// Round an `if`, ptxas adds one instruction that names the place where the lanes meet again, and one there.
static InstructionCost of_branch(const Op *op) {
    if (!op->guard) return (InstructionCost){.issues = 0.5f};
    const Op *target = op->role == ROLE_BRANCH ? op->targets[0] : op;
    bool rejoins = target > op && target->loop == op->loop && target->role != ROLE_RETURN;
    return (InstructionCost){rejoins ? 3 : 1, .hold = BRANCH_CYCLES};
}

// It waits for no trip to L2.
static bool is_local_fence(const Op *op) {
    return ptx_has(op->ptx->mnemonic, "proxy") || ptx_has(op->ptx->mnemonic, "mbarrier_init");
}

InstructionCost instruction_cost(const CardProfile *card, const Op *op) {
    if (!op->ptx) return (InstructionCost){.issues = 1};
    if (op->sync == SYNC_PRODUCT) return of_warpgroup_product(card, op);
    if (op->sync == SYNC_PRODUCT_COMMIT || op->sync == SYNC_PRODUCT_WAIT) return of_async(op);
    if (op->sync == SYNC_CLUSTER_WAIT) return acting(ACTION_AWAIT);
    if (op->sync == SYNC_PHASE_UPDATE && op->isa.category == ISA_SHARED) return acting(ACTION_STORE);
    bool is_access = op->role == ROLE_LOAD || op->role == ROLE_STORE;
    // Arguments, and constants at a fixed address, become operands of the instructions that use them.
    if (is_access &&
        (op->isa.category == ISA_MOVE || (op->isa.category == ISA_CONSTANT && op->isa.sources->constant)))
        return (InstructionCost){0};
    if (is_access || op->role == ROLE_ATOMIC || op->layout)
        return acting(op->role == ROLE_STORE || op->site.kind == ACCESS_WRITE ? ACTION_STORE : ACTION_LOAD);
    switch (op->isa.category) {
    case ISA_TENSOR: return of_matrix_product(card, op);
    case ISA_BRANCH: return of_branch(op);
    case ISA_CALL: return (InstructionCost){4, .hold = 2 * BRANCH_CYCLES};
    case ISA_BARRIER:
        return acting(op->role == ROLE_BARRIER ? ACTION_BARRIER : op->polls ? ACTION_AWAIT : ACTION_STORE);
    case ISA_FENCE: return acting(op->site.block_scope || is_local_fence(op) ? ACTION_COMPUTE : ACTION_FENCE);
    case ISA_ASYNC_COPY: return of_async(op);
    case ISA_SHUFFLE: return (InstructionCost){1, UNIT_L1, 1, .latency = SHUFFLE_LATENCY};
    case ISA_VOTE: return in_unit(card, UNIT_INT32, 1, 1, 3);
    case ISA_WARP_SYNC: return (InstructionCost){.issues = 1};
    default: break;
    }
    InstructionCost cost = of_arithmetic(card, op);
    cost.is_integer = ptx_type_kind(op->ptx->mnemonic->types[0]) != 'f';
    return cost;
}
