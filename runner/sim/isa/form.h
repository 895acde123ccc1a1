// What the parts of the instruction set share: a row of the opcode table, and one decoded form of it.
#pragma once

#include "sim/isa/isa.h"
#include "sim/isa/real.h"
#include "sim/lanes.h"

enum { ISA_CARRY_OFFSET = 0, ISA_SINK_OFFSET = 32, ISA_MAX_LANE_SOURCES = 4 };

typedef enum {
    FLAG_FTZ = 1 << 0,
    FLAG_SAT = 1 << 1,
    FLAG_SATFINITE = 1 << 2,
    FLAG_RELU = 1 << 3,
    FLAG_NAN = 1 << 4,
    FLAG_XORSIGN = 1 << 5,
    FLAG_HI = 1 << 6,
    FLAG_CARRY_OUT = 1 << 7,
    FLAG_CLAMP = 1 << 8,
    FLAG_LEFT = 1 << 9,
    FLAG_SHIFTAMT = 1 << 10,
    FLAG_INTEGRAL = 1 << 11, // rni, rzi, rmi or rpi
    FLAG_PLUS_ONE = 1 << 12,
    FLAG_SHR7 = 1 << 13,
    FLAG_SHR15 = 1 << 14,
} IsaFlag;

// A comparison is the set of orders in which it holds.
typedef enum { ORDER_LESS = 1, ORDER_EQUAL = 2, ORDER_GREATER = 4, ORDER_NONE = 8 } IsaOrder;

// The modifier that picks among an opcode's variants.
typedef enum {
    MODE_NONE,
    MODE_AND,
    MODE_OR,
    MODE_XOR,
    MODE_ADD,
    MODE_MIN,
    MODE_MAX,
    MODE_F4E,
    MODE_B4E,
    MODE_RC8,
    MODE_ECL,
    MODE_ECR,
    MODE_RC16,
    MODE_FINITE,
    MODE_INFINITE,
    MODE_NUMBER,
    MODE_NOT_A_NUMBER,
    MODE_NORMAL,
    MODE_SUBNORMAL,
    MODE_UP,
    MODE_DOWN,
    MODE_BFLY,
    MODE_IDX,
    MODE_ALL,
    MODE_ANY,
    MODE_UNI,
} IsaMode;

// The .b3210 or .h1 after an operand of a video instruction.
typedef struct {
    uint8_t bits; // of one part; 0 if there is no selector
    uint8_t count;
    uint8_t parts[4]; // lowest first
} IsaSelector;

typedef struct IsaForm IsaForm;

// One lane's sources, each extended to 64 bits as its type says. An absent one is 0.
typedef struct {
    uint64_t a, b, c, d;
    bool carry; // read and written in place
} IsaLane;

typedef uint64_t IsaLaneFunction(const IsaForm *form, IsaLane *in);

typedef struct {
    const char *name;    // the opcode, and any modifiers that must be present
    const char *types;   // those that may appear, parted by blanks
    const char *options; // the other modifiers that may appear
    // Destinations, "=", sources. A digit stands for that type of the mnemonic, w for the first at twice its
    // width, u for .u32 and p for .pred. What follows a "?" on either side may be left out.
    // "move" and "matrix" have rules of their own.
    const char *operands;
    IsaClass category; // ISA_FLOAT becomes ISA_DOUBLE or ISA_HALF according to the type
    IsaFlow flow;
    IsaLaneFunction *lane; // if lanes are independent
    IsaExecute *execute;   // if not
    const char *meaning;
} IsaOpcode;

struct IsaForm {
    const IsaOpcode *opcode;
    PtxType types[3]; // the mnemonic's; for a packed form, the type of one half
    PtxType source_types[ISA_MAX_LANE_SOURCES];
    unsigned bits; // of types[0]
    bool is_signed, packed;
    unsigned flags, comparison;
    RealRounding rounding;
    IsaMode mode;
    union {
        struct {
            IsaSelector selectors[3]; // of d, a and b
            bool negated[3];          // a, b and c
        };
        const struct IsaProduct *product;
    };
};

extern const IsaOpcode isa_opcodes[];
extern const size_t isa_opcode_count;

// decoder.c
void *isa_decoder_take(IsaDecoder *decoder, size_t size); // zeroed; lasts as long as the decoder
size_t isa_row_size(unsigned bits);

// modifiers.c
bool isa_word_in(const char *word, const char *list, char separator);
bool isa_read_modifiers(const PtxMnemonic *mnemonic, IsaForm *form); // false if form->opcode forbids one

// lanes.c: runs form->opcode->lane in each lane. It serves every form, slowly.
IsaExecute isa_execute_lanes;

// fast.c: a quicker function for a common form, or NULL. Its operands' rows must be as wide as their types.
IsaExecute *isa_fast_path(const PtxMnemonic *mnemonic, const IsaInstruction *instruction);

// video.c
bool video_is_supported(const IsaForm *form);

// tensor.c: sets form->product, and tells how many registers d, a, b and c take.
bool isa_product_decode(IsaDecoder *decoder, const PtxMnemonic *mnemonic, IsaForm *form, unsigned counts[4]);

// The low `bits` bits, for 0 to 64.
static inline uint64_t bits_mask(unsigned bits) {
    return bits >= 64 ? UINT64_MAX : ((uint64_t)1 << bits) - 1;
}

// Keeps the low `bits` bits (1 to 64), and fills the rest with zeros or with the sign.
static inline uint64_t bits_extend(uint64_t value, unsigned bits, bool is_signed) {
    unsigned spare = (64 - bits) & 63;
    return is_signed ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}

// The nearest value that an integer of `bits` bits can hold.
static inline uint64_t bits_saturate(__int128 value, unsigned bits, bool is_signed) {
    __int128 most = bits_mask(bits - is_signed), least = is_signed ? -most - 1 : 0;
    return (uint64_t)(value < least ? least : value > most ? most : value);
}

static inline bool type_is_signed(PtxType type) {
    return ptx_type_kind(type) == 's';
}

static inline __int128 integer_value(uint64_t extended, bool is_signed) {
    return is_signed ? (__int128)(int64_t)extended : (__int128)extended;
}

static inline IsaOrder integer_order(__int128 a, __int128 b) {
    return a < b ? ORDER_LESS : a == b ? ORDER_EQUAL : ORDER_GREATER;
}
