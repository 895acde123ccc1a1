// One output of one case, as judge/output_map.h marks it, in the forms that the `output` picture gives it.
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/fields.h"
#include "ui/page.h"

static inline size_t output_item_count(const json_t *output) {
    return json_string_length(json_object_get(output, "marks"));
}

static inline size_t output_bad_count(const json_t *output) {
    return field_integer(output, "wrong") + field_integer(output, "untouched");
}

// At most `height` rows of marks, between a ruler and a legend.
void output_draw_grid(Page *page, const json_t *output, int height);
bool output_save_grid(const json_t *output, const char *path, Error *error);

void output_say_tally(Page *page, const json_t *output);
const char *output_untouched_words(const json_t *output);
