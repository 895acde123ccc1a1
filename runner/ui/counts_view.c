#include "ui/counts_view.h"

#include "base/fields.h"
#include "ui/table.h"

enum { MOST_KERNELS = 12 };

static const struct {
    const char *heading, *amount, *instructions;
} COLUMNS[] = {
    {"load sectors", "global_load_sectors", "global_load_requests"},
    {"store sectors", "global_store_sectors", "global_store_requests"},
    {"shared load passes", "shared_load_wavefronts", "shared_load_requests"},
    {"shared store passes", "shared_store_wavefronts", "shared_store_requests"},
    {"active lanes", "active_lanes", "warp_instructions"},
};

// The first launch of each.
static size_t choose_kernels(const json_t *launches, const json_t *chosen[MOST_KERNELS]) {
    AUTO_STRINGS Strings names = {0};
    for (size_t i = 0; i < json_array_size(launches) && names.count < MOST_KERNELS; i++) {
        const json_t *launch = json_array_get(launches, i);
        const char *name = field_string(launch, "name");
        if (!name || field_flag(launch, "library") || strings_contain(&names, name)) continue;
        chosen[names.count] = launch;
        strings_add(&names, name);
    }
    return names.count;
}

static void add_row(Table *table, const json_t *launch, const bool used[]) {
    table_row(table);
    table_text(table, STYLE_CODE, "%s", field_string(launch, "name"));
    for (size_t c = 0; c < COUNT_OF(COLUMNS); c++) {
        double instructions = field_number(launch, COLUMNS[c].instructions);
        if (instructions > 0)
            table_text(table, STYLE_PLAIN, "%.1f", field_number(launch, COLUMNS[c].amount) / instructions);
        else if (used[c])
            table_text(table, STYLE_QUIET, "-");
    }
}

void counts_view(Page *page, const Report *report) {
    const json_t *kernels[MOST_KERNELS];
    size_t count = choose_kernels(report->launches, kernels);
    if (!count) return;
    Table table = {.has_heading = true, .right_aligned = ~1u};
    bool used[COUNT_OF(COLUMNS)] = {0};
    table_row(&table);
    table_text(&table, STYLE_QUIET, "kernel");
    for (size_t c = 0; c < COUNT_OF(COLUMNS); c++) {
        for (size_t k = 0; k < count; k++) used[c] |= field_number(kernels[k], COLUMNS[c].instructions) > 0;
        if (used[c]) table_text(&table, STYLE_QUIET, "%s", COLUMNS[c].heading);
    }
    for (size_t k = 0; k < count; k++) add_row(&table, kernels[k], used);
    page_blank(page);
    page_say(page, 0, STYLE_STRONG, "What a warp did, on average, in one instruction%s%s",
             report->observed_case ? ", with " : "", report->observed_case ? report->observed_case : "");
    table_draw(&table, page, 2);
}
