// Reads where ptxas put each instruction of the PTX that it assembled.
#pragma once

#include "base/text.h"
#include "model/estimate.h"

// It is empty unless the cubin was assembled with -lineinfo. The cubin's bytes are changed.
MachineOrder machine_order_read(Text *cubin);
