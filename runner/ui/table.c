#include "ui/table.h"

#include <stdlib.h>

enum { GAP = 2, MOST_COLUMNS = 32 };

void table_row(Table *table) {
    (void)ARRAY_PUSH(table->rows, table->count);
}

Line *table_cell(Table *table) {
    Row *row = &table->rows[table->count - 1];
    return ARRAY_PUSH(row->cells, row->count);
}

void table_text(Table *table, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = alloc_vformat(format, arguments);
    va_end(arguments);
    line_add(table_cell(table), style, text);
}

static int widest_word(const Line *line) {
    int widest = 0;
    for (size_t start = 0, end; start < line->count; start = end + 1) {
        for (end = start; end < line->count && line->cells[end].code != ' ';) end++;
        int width = line_width(&(Line){line->cells + start, end - start});
        if (width > widest) widest = width;
    }
    return widest;
}

// Narrows the widest columns, but none below its longest word. Returns the width of the whole.
static int choose_widths(const Table *table, int room, int widths[MOST_COLUMNS]) {
    int least[MOST_COLUMNS] = {0};
    for (const Row *row = table->rows; row < table->rows + table->count; row++) {
        for (size_t i = 0; i < row->count && i < MOST_COLUMNS; i++) {
            if (line_width(&row->cells[i]) > widths[i]) widths[i] = line_width(&row->cells[i]);
            if (widest_word(&row->cells[i]) > least[i]) least[i] = widest_word(&row->cells[i]);
        }
    }
    for (;;) {
        int total = -GAP, *widest = NULL;
        for (int i = 0; i < MOST_COLUMNS; i++) {
            if (widths[i]) total += widths[i] + GAP;
            if (widths[i] > least[i] && (!widest || widths[i] > *widest)) widest = &widths[i];
        }
        if (total <= room || !widest) return total;
        --*widest;
    }
}

static void draw_row(const Table *table, Row *row, const int widths[MOST_COLUMNS], Page *page, int indent) {
    Page wrapped[MOST_COLUMNS] = {0};
    size_t height = 1, columns = row->count < MOST_COLUMNS ? row->count : MOST_COLUMNS;
    for (size_t i = 0; i < columns; i++) {
        wrapped[i].width = widths[i];
        page_wrap(&wrapped[i], &row->cells[i], 0);
        if (wrapped[i].count > height) height = wrapped[i].count;
    }
    for (size_t y = 0; y < height; y++) {
        Line line = {0};
        int left = indent;
        for (size_t i = 0; i < columns; left += widths[i] ? widths[i] + GAP : 0, i++) {
            if (y >= wrapped[i].count) continue;
            line_pad(&line,
                     left +
                         (table->right_aligned >> i & 1 ? widths[i] - line_width(&wrapped[i].lines[y]) : 0));
            line_join(&line, &wrapped[i].lines[y]);
        }
        page_add(page, &line);
    }
    for (size_t i = 0; i < columns; i++) page_clear(&wrapped[i]);
    for (size_t i = columns; i < row->count; i++) line_free(&row->cells[i]);
    free(row->cells);
}

void table_draw(Table *table, Page *page, int indent) {
    int widths[MOST_COLUMNS] = {0};
    int total = choose_widths(table, page->width - indent, widths);
    for (size_t i = 0; i < table->count; i++) {
        draw_row(table, &table->rows[i], widths, page, indent);
        if (i > 0 || !table->has_heading) continue;
        Line rule = {0};
        line_pad(&rule, indent);
        line_repeat(&rule, STYLE_QUIET, "─", total);
        page_add(page, &rule);
    }
    free(table->rows);
    *table = (Table){0};
}
