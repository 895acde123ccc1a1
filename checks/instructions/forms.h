// The forms of checks/instructions/forms.txt, which the GPU and the simulator both run on the same inputs.
#pragma once

#include "base/text.h"
#include "sim/ptx/ptx.h"

#define FORMS_PATH "checks/instructions/forms.txt"

// Each sample is one thread's. A warp also has a tile of memory, in which each lane has a cell.
enum { FORM_SAMPLES = 2048, FORM_WARPS = FORM_SAMPLES / 32, FORM_MAX_INPUTS = 24, FORM_MAX_OUTPUTS = 8 };
enum { FORM_TILE_BYTES = 2048, FORM_CELL_BYTES = 16 };

typedef struct InputKind InputKind;

typedef struct {
    char *text; // one choice of the line's alternatives
    char *body; // PTX, with registers in0, in1... and out0, out1...
    const InputKind *inputs[FORM_MAX_INPUTS];
    PtxType input_types[FORM_MAX_INPUTS], output_types[FORM_MAX_OUTPUTS];
    unsigned input_count, output_count;
    double relative_error, absolute_error; // both 0 for an exact form
} Form;

typedef struct {
    Form *items;
    size_t count;
} Forms;

// The values of each input or output register, zero-extended.
typedef uint64_t FormColumn[FORM_SAMPLES];

bool forms_load(Forms *forms, Error *error);
void forms_free(Forms *forms);

// The width of the register that holds a type: 1, 16, 32 or 64.
unsigned form_register_bits(PtxType type);
void form_declare_registers(const Form *form, Text *ptx);

// inputs.c
bool input_kind_named(const char *name, const InputKind **kind, PtxType *type);
void inputs_fill(const Form *form, FormColumn *columns);
void inputs_fill_tiles(uint8_t tiles[FORM_WARPS * FORM_TILE_BYTES]);
uint64_t inputs_random(uint64_t seed);
