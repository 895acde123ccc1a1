// Finds the PTX in the container that nvcc embeds in an object.
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef struct {
    const char *text; // inside the container
    size_t length;
} FatbinPtx;

// `wrapper` is what the object passes to __cudaRegisterFatBinary. Of several PTX texts this takes the newest
// that the architecture can run, or else the oldest.
bool fatbin_find_ptx(const void *wrapper, unsigned architecture, FatbinPtx *ptx, Error *error);
