// What a GPU made of each form. A line holds a digest of the results, a tab and the form; then, for a form
// that is not exact, a tab and the results themselves in hexadecimal.
#pragma once

#include <stdio.h>

#include "instructions/forms.h"

#define RECORDING_PATH "checks/instructions/recorded.txt"

typedef struct {
    char *line; // owns what the other two point to
    const char *form, *values;
    uint64_t digest;
} Recorded;

typedef struct {
    Recorded *items;
    size_t count;
} Recording;

// Makes all .f64 NaNs alike, since which operand's payload survives is up to ptxas, and returns the digest.
uint64_t recording_digest(const Form *form, FormColumn *results);

void recording_write(FILE *file, const Form *form, FormColumn *results, bool with_values);
bool recording_load(const char *path, Recording *recording, Error *error);
void recording_free(Recording *recording);

const Recorded *recording_find(const Recording *recording, const Form *form); // or NULL
bool recording_values(const Recorded *recorded, const Form *form,
                      FormColumn *results); // false if it has none
