// Whether numbers are the ones expected.
#pragma once

#include "base/array.h"

typedef struct {
    double absolute, relative;
    bool ignore_unwritten; // where the expected value is itself poison, as in a solution's unused tail
} Tolerance;

typedef struct {
    size_t count, wrong, first, last;
    size_t unwritten, nans, zeros; // among the wrong
} Miss;

// Compares as many numbers as both have. NaN never passes.
Miss compare_arrays(const Array *got, const Array *expected, Tolerance tolerance);

// "sum[7]", "out[2][5]" or "the result". The caller frees these.
char *compare_place(const char *name, bool is_array, size_t columns, long long index);
// "is 3.5, but should be 4", or "was never written; it should be 4".
char *compare_describe(const Array *got, const Array *expected, size_t index);
json_t *miss_to_json(const Miss *miss);
