// Runs a form through the simulator's instruction set.
#pragma once

#include "instructions/forms.h"
#include "sim/isa/form.h"

typedef enum {
    REPLAY_AS_DECODED,
    REPLAY_GENERAL,   // without the fast paths
    REPLAY_DIVERGENT, // some lanes first and the others next; fails if an idle lane changes
    REPLAY_STYLE_COUNT,
} ReplayStyle;

// Sets `rows_used[i]` for each row of the opcode table that the form needs, unless it is NULL.
bool replay_form(const Form *form, ReplayStyle style, FormColumn *results, bool *rows_used, Error *error);

// Whether a result is as near to the GPU's as the form demands.
bool replay_agrees(const Form *form, PtxType type, uint64_t result, uint64_t recorded);
