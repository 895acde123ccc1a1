#include "instructions/recording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define F64_INFINITY 0x7ff0000000000000
#define F64_NAN 0xfff8000000000000

static int digits_of(PtxType type) {
    return (int)(form_register_bits(type) + 3) / 4;
}

uint64_t recording_digest(const Form *form, FormColumn *results) {
    uint64_t digest = 0;
    for (unsigned output = 0; output < form->output_count; output++) {
        for (uint64_t *value = results[output]; value < results[output] + FORM_SAMPLES; value++) {
            if (form->output_types[output] == PTX_F64 && (*value & INT64_MAX) > F64_INFINITY)
                *value = F64_NAN;
            digest = inputs_random(digest ^ *value);
        }
    }
    return digest;
}

void recording_write(FILE *file, const Form *form, FormColumn *results, bool with_values) {
    fprintf(file, "%016" PRIx64 "\t%s%s", recording_digest(form, results), form->text,
            with_values ? "\t" : "");
    for (unsigned output = 0; with_values && output < form->output_count; output++)
        for (unsigned sample = 0; sample < FORM_SAMPLES; sample++)
            fprintf(file, "%0*" PRIx64, digits_of(form->output_types[output]), results[output][sample]);
    fputc('\n', file);
}

static int by_form(const void *a, const void *b) {
    return strcmp(((const Recorded *)a)->form, ((const Recorded *)b)->form);
}

bool recording_load(const char *path, Recording *recording, Error *error) {
    FILE *file = fopen(path, "r");
    if (!file) return error_errno(error, "cannot read %s", path);
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        if (line[0] == '#' || !strchr(line, '\t')) continue;
        char *rest = alloc_substring(line, strcspn(line, "\n"));
        Recorded *recorded = ARRAY_PUSH(recording->items, recording->count);
        recorded->line = strsep(&rest, "\t");
        recorded->digest = strtoull(recorded->line, NULL, 16);
        recorded->form = strsep(&rest, "\t");
        recorded->values = rest;
    }
    fclose(file);
    if (recording->count == 0) return error_set(error, "%s holds no results", path);
    qsort(recording->items, recording->count, sizeof *recording->items, by_form);
    return true;
}

void recording_free(Recording *recording) {
    for (size_t i = 0; i < recording->count; i++) free(recording->items[i].line);
    free(recording->items);
    *recording = (Recording){0};
}

const Recorded *recording_find(const Recording *recording, const Form *form) {
    Recorded key = {.form = form->text};
    return bsearch(&key, recording->items, recording->count, sizeof key, by_form);
}

bool recording_values(const Recorded *recorded, const Form *form, FormColumn *results) {
    const char *digit = recorded->values;
    if (!digit) return false;
    for (unsigned output = 0; output < form->output_count; output++) {
        for (uint64_t *value = results[output]; value < results[output] + FORM_SAMPLES; value++) {
            *value = 0;
            for (int left = digits_of(form->output_types[output]); left > 0; left--, digit++) {
                if (!*digit) return false;
                *value = *value << 4 | (*digit <= '9' ? *digit - '0' : *digit - 'a' + 10);
            }
        }
    }
    return true;
}
