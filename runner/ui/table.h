// Rows of cells in aligned columns.
#pragma once

#include "ui/page.h"

typedef struct {
    Line *cells;
    size_t count;
} Row;

// Starts as {0}.
typedef struct {
    Row *rows;
    size_t count;
    bool has_heading;
    uint32_t right_aligned; // a bit for each column
} Table;

void table_row(Table *table);
Line *table_cell(Table *table); // a new one in the last row, valid until the next
void table_text(Table *table, Style style, const char *format, ...) PRINTF_LIKE(3);
// Wraps the widest columns if the page is too narrow. It frees the table.
void table_draw(Table *table, Page *page, int indent);
