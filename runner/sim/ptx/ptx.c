// Questions about a parsed module.
#include "sim/ptx/ptx.h"

#include <string.h>

#define TYPE_ENTRY(enumerator, name, bits, kind) {name, bits, kind},
static const struct {
    const char *name;
    unsigned bits;
    char kind;
} types[] = {PTX_TYPES(TYPE_ENTRY)};

unsigned ptx_type_bits(PtxType type) {
    return types[type].bits;
}

char ptx_type_kind(PtxType type) {
    return types[type].kind;
}

PtxType ptx_type_named(const char *name) {
    for (PtxType type = PTX_PRED; type < PTX_TYPE_COUNT; type++)
        if (strcmp(types[type].name, name) == 0) return type;
    return PTX_NO_TYPE;
}

bool ptx_has(const PtxMnemonic *mnemonic, const char *modifier) {
    for (unsigned i = 0; i < mnemonic->modifier_count; i++)
        if (strcmp(mnemonic->modifiers[i], modifier) == 0) return true;
    return false;
}

uint64_t ptx_literal(const PtxOperand *literal, PtxType type) {
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)literal->bits};
    union {
        uint64_t bits;
        double value;
    } wide = {literal->bits};
    if (type == PTX_PRED) return literal->bits != 0;
    if (type == PTX_F64) {
        if (literal->kind == PTX_INTEGER) wide.value = (double)(int64_t)literal->bits;
        return wide.bits; // like ptxas, this leaves the bits of a 0f literal as they are
    }
    if (type == PTX_F32 && literal->kind == PTX_INTEGER)
        narrow.value = (float)(int64_t)literal->bits;
    else if (ptx_type_bits(type) == 32 && literal->kind == PTX_FLOAT64)
        narrow.value = (float)wide.value;
    else
        return literal->bits;
    return narrow.bits;
}

const PtxFunction *ptx_find_function(const PtxModule *module, const char *name) {
    for (size_t i = 0; i < module->function_count; i++)
        if (strcmp(module->functions[i]->name, name) == 0) return module->functions[i];
    return NULL;
}

const char *ptx_file_path(const PtxModule *module, uint32_t number) {
    for (size_t i = 0; i < module->file_count; i++)
        if (module->files[i].number == number) return module->files[i].path;
    return NULL;
}
