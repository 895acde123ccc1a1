#include "instructions/replay.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_STEPS = 8, MAX_FRAME = 16384 };

typedef uint64_t Column[ISA_LANES];

// One warp, with just enough memory for the forms: the tile starts at address 0 in every space.
typedef struct {
    _Alignas(ISA_FRAME_ALIGNMENT) uint8_t frame[MAX_FRAME];
    uint8_t memory[FORM_TILE_BYTES];
    const PtxFunction *function;
    IsaDecoder *decoder;
    IsaInstruction steps[MAX_STEPS]; // `execute` is NULL for one that touches memory
} Warp;

static IsaOperand bind(Warp *warp, const PtxOperand *operand) {
    IsaOperand bound;
    if (!isa_operand(warp->decoder, operand, PTX_B64, &bound)) abort();
    return bound;
}

static void get(Warp *warp, const PtxOperand *operand, Column values) {
    IsaOperand bound = bind(warp, operand->kind == PTX_ADDRESS ? operand->items : operand);
    isa_read(warp->frame, &bound, values);
    for (unsigned lane = 0; operand->kind == PTX_ADDRESS && lane < ISA_LANES; lane++)
        values[lane] += operand->offset;
}

static void put(Warp *warp, const PtxOperand *operand, const Column values) {
    IsaOperand bound = bind(warp, operand);
    isa_write(warp->frame, &bound, ISA_ALL_LANES, values);
}

static uint64_t load(const Warp *warp, uint64_t address, unsigned size) {
    uint64_t value = 0;
    memcpy(&value, &warp->memory[address], size);
    return value;
}

// ld, st, atom and red.
static bool access_cells(Warp *warp, const PtxInstruction *instruction) {
    const PtxMnemonic *mnemonic = instruction->mnemonic;
    unsigned size = ptx_type_bits(mnemonic->types[0]) / 8,
             first = instruction->operands[0].kind != PTX_ADDRESS;
    Column given[3] = {0}, old;
    for (unsigned i = first; i < instruction->operand_count; i++)
        get(warp, &instruction->operands[i], given[i - first]);
    IsaAtomic atomic;
    bool is_atomic = isa_atomic_decode(mnemonic, &atomic), is_store = strcmp(mnemonic->opcode, "st") == 0;
    if (!is_atomic && !is_store && strcmp(mnemonic->opcode, "ld") != 0) return false;
    for (unsigned lane = 0; lane < ISA_LANES; lane++) {
        old[lane] = load(warp, given[0][lane], size);
        uint64_t value = is_store ? given[1][lane] : old[lane];
        if (is_atomic)
            value = isa_atomic_apply(atomic, mnemonic->space == PTX_SHARED, value, given[1][lane],
                                     given[2][lane]);
        memcpy(&warp->memory[given[0][lane]], &value, size);
    }
    if (first) put(warp, &instruction->operands[0], old);
    return true;
}

static bool load_fragment(Warp *warp, const PtxInstruction *instruction) {
    IsaFragment fragment;
    const PtxOperand *registers = &instruction->operands[0];
    if (!isa_fragment_decode(instruction->mnemonic, &fragment) || registers->count != fragment.register_count)
        return false;
    uint32_t stride =
        instruction->operand_count == 3 ? instruction->operands[2].bits : fragment.default_stride;
    unsigned packed = fragment.element_count / fragment.register_count, size = fragment.element_bytes;
    for (unsigned index = 0; index < fragment.register_count; index++) {
        Column values = {0};
        for (unsigned lane = 0; lane < ISA_LANES; lane++)
            for (unsigned part = 0; part < packed; part++)
                values[lane] |=
                    load(warp, isa_fragment_offset(&fragment, lane, index * packed + part, stride), size)
                    << (8 * size * part);
        put(warp, &registers->items[index], values);
    }
    return true;
}

static bool load_matrices(Warp *warp, const PtxInstruction *instruction) {
    Column addresses;
    get(warp, &instruction->operands[1], addresses);
    bool transposed = ptx_has(instruction->mnemonic, "trans");
    for (unsigned matrix = 0; matrix < instruction->operands[0].count; matrix++) {
        Column values = {0};
        for (unsigned i = 0; i < 2 * ISA_LANES; i++) {
            IsaMatrixPlace place = isa_matrix_place(transposed, i / 2, matrix, i % 2);
            values[i / 2] |= load(warp, addresses[place.address_lane] + place.offset, 2) << (i % 2 * 16);
        }
        put(warp, &instruction->operands[0].items[matrix], values);
    }
    return true;
}

static bool touch_memory(Warp *warp, const PtxInstruction *instruction) {
    const char *opcode = instruction->mnemonic->opcode;
    if (strcmp(opcode, "wmma") == 0)
        return ptx_has(instruction->mnemonic, "load") && load_fragment(warp, instruction);
    if (strcmp(opcode, "ldmatrix") == 0) return load_matrices(warp, instruction);
    return strcmp(opcode, "bar") == 0 ||
           (instruction->mnemonic->space != PTX_GENERIC && access_cells(warp, instruction));
}

static bool execute_in_turns(Warp *warp, const IsaInstruction *step, uint32_t first) {
    Column before, after;
    const IsaOperand *last = &step->destinations[step->destination_count - 1];
    isa_read(warp->frame, last, before);
    step->execute(step, warp->frame, first);
    isa_read(warp->frame, last, after);
    FOR_LANES(lane, ~first)
        if (before[lane] != after[lane]) return false;
    step->execute(step, warp->frame, ~first);
    return true;
}

static bool run_steps(Warp *warp, ReplayStyle style, unsigned number, Error *error) {
    for (size_t i = 0; i < warp->function->instruction_count; i++) {
        const IsaInstruction *step = &warp->steps[i];
        const PtxInstruction *instruction = &warp->function->instructions[i];
        if (!step->execute) {
            if (!touch_memory(warp, instruction))
                return error_set(error, "%s does not decode", instruction->mnemonic->text);
        } else if (style != REPLAY_DIVERGENT || step->flow == ISA_FLOW_WARP) {
            step->execute(step, warp->frame, ISA_ALL_LANES);
        } else if (!execute_in_turns(warp, step, inputs_random(number))) {
            return error_set(error, "%s changed an idle lane", instruction->mnemonic->text);
        }
    }
    return true;
}

// Fills a register of the form's, or reads one. The bits above a register's width get noise.
static void transfer(Warp *warp, uint32_t reg, unsigned number, FormColumn *inputs, FormColumn *results) {
    const char *name = warp->function->registers[reg].name;
    PtxOperand operand = {.kind = PTX_REGISTER, .reg = reg};
    if (results) {
        if (string_starts_with(name, "out")) get(warp, &operand, &results[name[3] - '0'][number * ISA_LANES]);
        return;
    }
    uint64_t mask = bits_mask(ptx_type_bits(warp->function->registers[reg].type));
    const uint64_t *given =
        string_starts_with(name, "in") ? &inputs[strtoul(name + 2, NULL, 10)][number * ISA_LANES] : NULL;
    bool is_cell = string_ends_with(name, "_cell");
    Column values;
    for (unsigned lane = 0; lane < ISA_LANES; lane++) {
        uint64_t noise = inputs_random(reg * ISA_LANES + lane);
        values[lane] = given ? given[lane] | (noise & ~mask) : is_cell ? lane * FORM_CELL_BYTES : noise;
    }
    put(warp, &operand, values);
}

static bool run_warps(Warp *warp, const Form *form, ReplayStyle style, FormColumn *results, Error *error) {
    static FormColumn inputs[FORM_MAX_INPUTS];
    static uint8_t tiles[FORM_WARPS * FORM_TILE_BYTES];
    inputs_fill(form, inputs);
    if (strstr(form->body, "[tile]")) inputs_fill_tiles(tiles);
    for (unsigned number = 0; number < FORM_WARPS; number++) {
        memcpy(warp->memory, &tiles[number * FORM_TILE_BYTES], FORM_TILE_BYTES);
        for (uint32_t reg = 0; reg < warp->function->register_count; reg++)
            transfer(warp, reg, number, inputs, NULL);
        if (!run_steps(warp, style, number, error)) return false;
        for (uint32_t reg = 0; reg < warp->function->register_count; reg++)
            transfer(warp, reg, number, NULL, results);
    }
    return true;
}

static void decode_steps(Warp *warp, ReplayStyle style, bool *rows_used) {
    for (size_t i = 0; i < warp->function->instruction_count; i++) {
        IsaInstruction *step = &warp->steps[i];
        if (!isa_decode(warp->decoder, &warp->function->instructions[i], step)) continue;
        const IsaOpcode *opcode = step->form->opcode;
        if (rows_used) rows_used[opcode - isa_opcodes] = true;
        if (style == REPLAY_GENERAL) step->execute = opcode->execute ? opcode->execute : isa_execute_lanes;
    }
}

bool replay_form(const Form *form, ReplayStyle style, FormColumn *results, bool *rows_used, Error *error) {
    AUTO_TEXT Text ptx = {0};
    text_add(&ptx, ".version 8.7\n.entry form() {\n");
    form_declare_registers(form, &ptx);
    text_format(&ptx, "%s}\n", form->body);
    PtxModule *module = ptx_parse(ptx.data, ptx.length, error);
    if (!module) return false;
    Warp warp = {.function = module->functions[0], .decoder = isa_decoder_new(module->functions[0])};
    bool fits = warp.function->instruction_count <= MAX_STEPS && isa_frame_size(warp.decoder) <= MAX_FRAME;
    if (fits) decode_steps(&warp, style, rows_used);
    bool ran =
        fits ? run_warps(&warp, form, style, results, error) : error_set(error, "the form is too long");
    isa_decoder_free(warp.decoder);
    ptx_free(module);
    return ran;
}

// Below the normal numbers, the error is measured against the least of them.
static bool is_near(const Form *form, const RealFormat *format, uint64_t result, uint64_t recorded) {
    if (result == recorded) return true;
    double ours = real_decode(format, result), theirs = real_decode(format, recorded);
    if (!isfinite(ours) || !isfinite(theirs)) return false;
    double scale = fmax(fmin(fabs(ours), fabs(theirs)), power_of_two(real_least_exponent(format)));
    return fabs(ours - theirs) <= fmax(form->relative_error * scale, form->absolute_error);
}

bool replay_agrees(const Form *form, PtxType type, uint64_t result, uint64_t recorded) {
    if (form->relative_error == 0) return result == recorded;
    const RealFormat *format = real_format(type);
    if (type != PTX_F16X2 && type != PTX_BF16X2) return is_near(form, format, result, recorded);
    return is_near(form, format, result >> 16, recorded >> 16) &&
           is_near(form, format, (uint16_t)result, (uint16_t)recorded);
}
