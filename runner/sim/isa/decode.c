// Fits an instruction to a row of the opcode table, and binds its operands.
#include <string.h>

#include "sim/isa/form.h"

enum { MAX_OPERANDS = 40, MAX_MOVE_BITS = 128 };

// An instruction on its way to being decoded.
typedef struct {
    IsaDecoder *decoder;
    const PtxInstruction *source;
    IsaForm form;
    IsaFlow flow;
    IsaOperand operands[MAX_OPERANDS]; // destinations first
    unsigned count, destination_count;
    bool irregular; // some register's row is not as wide as its type's
} Draft;

// A vector or a pair is its items, and anything else is itself.
static const PtxOperand *items_of(const PtxOperand *operand, unsigned *count) {
    bool group = operand->kind == PTX_VECTOR || operand->kind == PTX_PAIR;
    *count = group ? operand->count : 1;
    return group ? operand->items : operand;
}

static bool is_video(const Draft *draft) {
    return draft->form.opcode->name[0] == 'v' && draft->form.opcode->lane;
}

static bool bind(Draft *draft, const PtxOperand *operand, PtxType type) {
    if (draft->count == MAX_OPERANDS || type == PTX_NO_TYPE) return false;
    bool is_destination = draft->count < draft->destination_count;
    IsaOperand *bound = &draft->operands[draft->count++];
    if (!isa_operand(draft->decoder, operand, type, bound)) return false;
    if (is_destination ? bound->constant != NULL : operand->kind == PTX_SINK) return false;
    bool decorated =
        operand->kind == PTX_REGISTER && (operand->selector || (operand->negated && type != PTX_PRED));
    if (decorated && !is_video(draft)) return false;
    unsigned bits = ptx_type_bits(type);
    draft->irregular |= isa_row_size(bound->bits) != isa_row_size(bits);
    return bound->bits >= bits && (bound->bits == 1) == (bits == 1);
}

static bool bind_all(Draft *draft, const PtxOperand *operand, unsigned expected, PtxType type) {
    unsigned count;
    const PtxOperand *items = items_of(operand, &count);
    for (unsigned i = 0; i < count; i++)
        if (!bind(draft, &items[i], type)) return false;
    return count == expected;
}

static PtxType piece_type(PtxType whole, unsigned pieces) {
    if (pieces == 1) return whole;
    if (pieces != 2 && pieces != 4) return PTX_NO_TYPE;
    for (PtxType type = PTX_B8; type <= PTX_B64; type++)
        if (ptx_type_bits(type) * pieces == ptx_type_bits(whole)) return type;
    return PTX_NO_TYPE;
}

// Either side of a mov may be a vector of pieces.
static bool bind_move(Draft *draft) {
    const PtxInstruction *source = draft->source;
    if (source->operand_count != 2) return false;
    PtxType type = source->mnemonic->types[0];
    unsigned vector = source->mnemonic->vector, to, from;
    items_of(&source->operands[0], &to);
    items_of(&source->operands[1], &from);
    draft->destination_count = to;
    draft->form.bits *= vector;
    if (to > 1 || from > 1) draft->flow = ISA_FLOW_BITWISE;
    return draft->form.bits <= MAX_MOVE_BITS && to % vector == 0 && from % vector == 0 &&
           bind_all(draft, &source->operands[0], to, piece_type(type, to / vector)) &&
           bind_all(draft, &source->operands[1], from, piece_type(type, from / vector));
}

static bool bind_matrices(Draft *draft) {
    const PtxInstruction *source = draft->source;
    unsigned counts[4];
    if (source->operand_count != 4 ||
        !isa_product_decode(draft->decoder, source->mnemonic, &draft->form, counts))
        return false;
    draft->destination_count = counts[0];
    PtxType type = draft->form.types[0] == PTX_F64 ? PTX_F64 : PTX_B32;
    for (unsigned i = 0; i < 4; i++)
        if (!bind_all(draft, &source->operands[i], counts[i], type)) return false;
    return !draft->irregular;
}

static PtxType type_for(const PtxMnemonic *mnemonic, char code) {
    static const PtxType widened[PTX_TYPE_COUNT] = {
        [PTX_S16] = PTX_S32, [PTX_U16] = PTX_U32, [PTX_S32] = PTX_S64, [PTX_U32] = PTX_U64};
    if (code == 'w') return widened[mnemonic->types[0]];
    if (code == 'u') return PTX_U32;
    return code == 'p' ? PTX_PRED : mnemonic->types[code - '0'];
}

// Binds one side of a row's `operands`.
static bool bind_side(Draft *draft, const char *codes, const PtxOperand *operands, unsigned count) {
    for (unsigned i = 0; i < count; i++, codes++) {
        if (*codes == '?') codes++;
        if (*codes == '=' || *codes == '\0') return false;
        PtxType type = type_for(draft->source->mnemonic, *codes);
        if (draft->count >= draft->destination_count) draft->form.source_types[i] = type;
        if (!bind(draft, &operands[i], type)) return false;
    }
    return *codes == '=' || *codes == '?' || *codes == '\0';
}

static bool bind_plain(Draft *draft) {
    const PtxInstruction *source = draft->source;
    const char *codes = draft->form.opcode->operands;
    if (source->operand_count == 0) return false;
    const PtxOperand *destinations = items_of(&source->operands[0], &draft->destination_count);
    return bind_side(draft, codes, destinations, draft->destination_count) &&
           bind_side(draft, strchr(codes, '=') + 1, source->operands + 1, source->operand_count - 1);
}

static bool read_selector(const char *text, IsaSelector *selector) {
    size_t count = text[0] ? strlen(text + 1) : 0;
    if ((text[0] != 'b' && text[0] != 'h') || count == 0 || count > 4) return false;
    *selector = (IsaSelector){.bits = text[0] == 'b' ? 8 : 16, .count = count};
    for (size_t i = 0; i < count; i++) selector->parts[i] = text[count - i] - '0';
    return strspn(text + 1, text[0] == 'b' ? "01234567" : "0123") == count;
}

static bool read_selectors(Draft *draft) {
    for (unsigned i = 0; i < draft->source->operand_count; i++) {
        const PtxOperand *operand = &draft->source->operands[i];
        if (operand->kind != PTX_REGISTER) continue;
        if (i > 0) draft->form.negated[i - 1] = operand->negated;
        if (operand->selector && (i > 2 || !read_selector(operand->selector, &draft->form.selectors[i])))
            return false;
    }
    return video_is_supported(&draft->form);
}

static PtxType half_of(PtxType type) {
    static const PtxType halves[PTX_TYPE_COUNT] = {
        [PTX_F16X2] = PTX_F16, [PTX_BF16X2] = PTX_BF16, [PTX_S16X2] = PTX_S16, [PTX_U16X2] = PTX_U16};
    return halves[type] ? halves[type] : type;
}

// A packed form is its scalar form, applied to each half. Moves and conversions see the whole register.
static void set_types(IsaForm *form, const PtxMnemonic *mnemonic) {
    bool whole = form->opcode->category == ISA_MOVE || form->opcode->category == ISA_CONVERT;
    for (size_t i = 0; i < COUNT_OF(form->types); i++) {
        form->types[i] = whole ? mnemonic->types[i] : half_of(mnemonic->types[i]);
        form->packed |= form->types[i] != mnemonic->types[i];
    }
    form->bits = ptx_type_bits(form->types[0]);
    form->is_signed = type_is_signed(form->types[0]);
}

static bool fit(Draft *draft) {
    const PtxMnemonic *mnemonic = draft->source->mnemonic;
    const char *operands = draft->form.opcode->operands;
    if (mnemonic->types[0] == PTX_NO_TYPE || !isa_read_modifiers(mnemonic, &draft->form)) return false;
    set_types(&draft->form, mnemonic);
    if (strcmp(operands, "move") == 0) return bind_move(draft);
    if (strcmp(operands, "matrix") == 0) return bind_matrices(draft);
    return bind_plain(draft) && (!is_video(draft) || read_selectors(draft));
}

static IsaClass category_of(const IsaForm *form) {
    if (form->opcode->category != ISA_FLOAT) return form->opcode->category;
    PtxType type = form->source_types[0];
    if (type == PTX_F64) return ISA_DOUBLE;
    return ptx_type_bits(half_of(type)) == 16 ? ISA_HALF : ISA_FLOAT;
}

static void *keep(IsaDecoder *decoder, const void *bytes, size_t size) {
    return memcpy(isa_decoder_take(decoder, size), bytes, size);
}

static IsaInstruction finish(const Draft *draft) {
    const IsaOpcode *opcode = draft->form.opcode;
    const IsaOperand *operands = keep(draft->decoder, draft->operands, draft->count * sizeof *operands);
    IsaInstruction result = {
        .execute = opcode->execute ? opcode->execute : isa_execute_lanes,
        .destinations = operands,
        .sources = operands + draft->destination_count,
        .destination_count = draft->destination_count,
        .source_count = draft->count - draft->destination_count,
        .category = category_of(&draft->form),
        .flow = draft->flow,
        .form = keep(draft->decoder, &draft->form, sizeof draft->form),
    };
    if (result.category == ISA_SHUFFLE || result.category == ISA_VOTE)
        result.member_mask = &operands[draft->count - 1];
    IsaExecute *fast = draft->irregular ? NULL : isa_fast_path(draft->source->mnemonic, &result);
    if (fast) result.execute = fast;
    return result;
}

bool isa_decode(IsaDecoder *decoder, const PtxInstruction *instruction, IsaInstruction *result) {
    const char *name = instruction->mnemonic->opcode;
    size_t length = strlen(name);
    for (const IsaOpcode *opcode = isa_opcodes; opcode < isa_opcodes + isa_opcode_count; opcode++) {
        if (opcode->name[0] != name[0] || strncmp(opcode->name, name, length) != 0) continue;
        if (opcode->name[length] != '.' && opcode->name[length] != '\0') continue;
        Draft draft = {
            .decoder = decoder, .source = instruction, .form.opcode = opcode, .flow = opcode->flow};
        if (!fit(&draft)) continue;
        *result = finish(&draft);
        return true;
    }
    return false;
}
