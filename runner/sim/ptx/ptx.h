// A parsed PTX module. Names are resolved, but instructions are not judged: an opcode that nobody knows
// parses like any other. The module owns everything reachable from it, and none of it changes after parsing.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// X(enumerator, name, bits, kind), where kind is b(its), u(nsigned), s(igned), f(loating) or p(redicate).
#define PTX_TYPES(X)                                                                                         \
    X(PTX_NO_TYPE, "", 0, 0)                                                                                 \
    X(PTX_PRED, "pred", 1, 'p')                                                                              \
    X(PTX_B8, "b8", 8, 'b')                                                                                  \
    X(PTX_B16, "b16", 16, 'b')                                                                               \
    X(PTX_B32, "b32", 32, 'b')                                                                               \
    X(PTX_B64, "b64", 64, 'b')                                                                               \
    X(PTX_B128, "b128", 128, 'b')                                                                            \
    X(PTX_U8, "u8", 8, 'u')                                                                                  \
    X(PTX_U16, "u16", 16, 'u')                                                                               \
    X(PTX_U32, "u32", 32, 'u')                                                                               \
    X(PTX_U64, "u64", 64, 'u')                                                                               \
    X(PTX_S8, "s8", 8, 's')                                                                                  \
    X(PTX_S16, "s16", 16, 's')                                                                               \
    X(PTX_S32, "s32", 32, 's')                                                                               \
    X(PTX_S64, "s64", 64, 's')                                                                               \
    X(PTX_U16X2, "u16x2", 32, 'u')                                                                           \
    X(PTX_S16X2, "s16x2", 32, 's')                                                                           \
    X(PTX_F16, "f16", 16, 'f')                                                                               \
    X(PTX_F16X2, "f16x2", 32, 'f')                                                                           \
    X(PTX_BF16, "bf16", 16, 'f')                                                                             \
    X(PTX_BF16X2, "bf16x2", 32, 'f')                                                                         \
    X(PTX_E4M3X2, "e4m3x2", 16, 'f')                                                                         \
    X(PTX_E5M2X2, "e5m2x2", 16, 'f')                                                                         \
    X(PTX_TF32, "tf32", 32, 'f')                                                                             \
    X(PTX_F32, "f32", 32, 'f')                                                                               \
    X(PTX_F64, "f64", 64, 'f')

#define PTX_TYPE_ENUMERATOR(enumerator, name, bits, kind) enumerator,
typedef enum { PTX_TYPES(PTX_TYPE_ENUMERATOR) PTX_TYPE_COUNT } PtxType;
#undef PTX_TYPE_ENUMERATOR

unsigned ptx_type_bits(PtxType type);
char ptx_type_kind(PtxType type);
PtxType ptx_type_named(const char *name); // without the dot; PTX_NO_TYPE if it is none

typedef enum { PTX_GENERIC, PTX_GLOBAL, PTX_SHARED, PTX_LOCAL, PTX_CONST, PTX_PARAM } PtxSpace;

typedef struct PtxVariable PtxVariable;
typedef struct PtxFunction PtxFunction;

// Part of an initialiser that holds the address of a variable (plus `addend`) or of a function.
typedef struct {
    size_t offset;
    unsigned size;  // 8 or 4, or 1 for a single byte of the address
    unsigned shift; // the address is shifted right by this many bits first
    bool generic;   // a generic address, not one in the variable's own space
    int64_t addend;
    const PtxVariable *variable;
    const PtxFunction *function;
} PtxRelocation;

struct PtxVariable {
    const char *name;
    PtxSpace space;
    PtxType type; // of one element
    size_t size, alignment;
    bool external; // never defined here; dynamic shared memory is external, with size 0
    bool managed;
    const PtxFunction *owner; // NULL at module scope
    size_t index;             // in the `variables` of its owner, or of the module
    const uint8_t *initial;   // the first `initial_size` bytes; the rest are zero
    size_t initial_size;
    const PtxRelocation *relocations;
    size_t relocation_count;
};

typedef enum {
    PTX_REGISTER, // `reg`; `negated` for !p; `selector` for r.b0, r.h1 and the like
    PTX_SPECIAL,  // `name`, such as "%tid.x": any %name that was not declared
    PTX_INTEGER,  // `bits`
    PTX_FLOAT32,  // `bits` of a 0f literal
    PTX_FLOAT64,  // `bits` of a 0d or decimal literal
    PTX_VARIABLE, // the address of `variable`, plus `offset`
    PTX_FUNCTION, // `function`
    PTX_LABEL,    // `target` is the index of the instruction after the label (possibly instruction_count)
    PTX_NAME,     // `name` of a call prototype or a list of call targets
    PTX_SINK,     // _
    PTX_ADDRESS,  // [items[0] + offset], where items[0] is a register, a variable or an integer
    PTX_VECTOR,   // {items}
    PTX_LIST,     // (items) in a call; for brx.idx, the labels of its .branchtargets
    PTX_PAIR,     // items[0]|items[1]
} PtxOperandKind;

typedef struct PtxOperand {
    PtxOperandKind kind;
    bool negated;
    uint32_t count; // of items
    union {
        uint32_t reg; // index into the function's `registers`
        uint32_t target;
        uint64_t bits;
        const char *name;
        const PtxVariable *variable;
        const PtxFunction *function;
        const struct PtxOperand *items;
    };
    union {
        int64_t offset;
        const char *selector; // without the dot; usually NULL
    };
} PtxOperand;

// The bits of a PTX_INTEGER, PTX_FLOAT32 or PTX_FLOAT64 operand, taken as `type`.
uint64_t ptx_literal(const PtxOperand *literal, PtxType type);

// One .loc. Code that was inlined names the place of the call, and so on outwards.
typedef struct PtxLocation {
    uint32_t file, line, column;
    const struct PtxLocation *inlined_at;
} PtxLocation;

// "ld.global.nc.v4.f32", taken apart. Instructions with the same text share one.
typedef struct {
    const char *text;
    const char *opcode;           // "ld"
    const char *const *modifiers; // "global", "nc", "v4", "f32"
    unsigned modifier_count;
    PtxType types[4]; // the modifiers that are types, in order; the rest are PTX_NO_TYPE
    PtxSpace space;   // the first modifier that is a space ("shared::cta" counts), else PTX_GENERIC
    unsigned vector;  // 1, or 2, 4 or 8 from .v2, .v4 or .v8
} PtxMnemonic;

bool ptx_has(const PtxMnemonic *mnemonic, const char *modifier);

typedef struct {
    const PtxMnemonic *mnemonic;
    const PtxOperand *guard; // the register of @p or @!p, or NULL
    const PtxOperand *operands;
    uint32_t operand_count;
    uint32_t line;               // in the PTX text
    const PtxLocation *location; // NULL before the function's first .loc
} PtxInstruction;

typedef struct {
    const char *name;
    PtxType type;
} PtxRegister;

struct PtxFunction {
    const char *name;
    size_t index; // in the module's `functions`
    bool kernel;
    bool defined; // false for vprintf and its kin
    // Every variable that it declares, in any scope: first its results, then its parameters, then the rest
    // (.local, .shared, and the .param variables of its calls).
    const PtxVariable *const *variables;
    size_t result_count, parameter_count, variable_count;
    // Only the registers that instructions use. Those of inner scopes are distinct entries.
    const PtxRegister *registers;
    size_t register_count;
    const PtxInstruction *instructions;
    size_t instruction_count;
    uint32_t max_threads[3], required_threads[3], cluster[3]; // .maxntid, .reqntid, .reqnctapercluster, or 0
    uint32_t file_base;    // what ptx_link added to the file numbers of its text; DWARF's own lack that
    uint32_t version_line; // of its text's .version
    uint32_t min_blocks, max_registers; // .minnctapersm, .maxnreg, or 0
};

typedef struct {
    uint32_t number;
    const char *path;
} PtxFile;

// The DWARF of a build with -G. Its addresses are made up, since PTX has none: an instruction's is
// ptx_code_address, and ptx_variable_at reads a variable's.
enum { PTX_DEBUG_INFO, PTX_DEBUG_ABBREV, PTX_DEBUG_LOC, PTX_DEBUG_RANGES, PTX_SECTION_COUNT };
extern const char *const PTX_SECTION_NAMES[PTX_SECTION_COUNT];

typedef struct {
    const uint8_t *bytes;
    size_t size;
} PtxSection;

static inline uint64_t ptx_code_address(size_t function, size_t instruction) {
    return (uint64_t)(function + 1) << 32 | instruction;
}

typedef struct {
    unsigned version; // 90 for 9.0
    unsigned target;  // 80 for sm_80
    bool is_debug;    // it was built with -G
    const PtxVariable *const *variables;
    size_t variable_count;
    const PtxFunction *const *functions;
    size_t function_count;
    const PtxFile *files;
    size_t file_count;
    PtxSection sections[PTX_SECTION_COUNT];
    struct PtxArena *arena;
} PtxModule;

typedef struct {
    const char *text;
    size_t length;
} PtxText;

// The text need not end in a NUL (one ends it early) or outlive the call. An error names the line.
PtxModule *ptx_parse(const char *text, size_t length, Error *error);
// Makes one module of several texts. A name that is .visible, .weak or .extern means the same thing in all.
PtxModule *ptx_link(const PtxText *texts, size_t count, Error *error);
void ptx_free(PtxModule *module);

// Each returns NULL if there is none.
const PtxFunction *ptx_find_function(const PtxModule *module, const char *name);
const PtxVariable *ptx_variable_at(const PtxModule *module, uint64_t address);
const char *ptx_file_path(const PtxModule *module, uint32_t number);
