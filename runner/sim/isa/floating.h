// The steps that floating-point instructions share.
#pragma once

#include "sim/isa/operations.h"

// A source's value, after .ftz.
double floating_source(const IsaForm *form, PtxType type, uint64_t bits);

// Rounds to `type`, and applies .ftz, .sat, .relu and .satfinite.
uint64_t floating_result(const IsaForm *form, PtxType type, double value);

// a * b + c on .f64 values, in any rounding mode.
double floating_fused(RealRounding rounding, double a, double b, double c);
