// A grid of cells that can be written in any order, for charts. What falls outside it is dropped.
#pragma once

#include "ui/page.h"

typedef struct {
    int width, height;
    Cell *cells;
} Plot;

Plot plot_new(int width, int height);
void plot_put(Plot *plot, int x, int y, Cell cell);
// Returns the column after the text. Each character takes one cell, so a wide one becomes '?'.
int plot_text(Plot *plot, int x, int y, Style style, const char *format, ...) PRINTF_LIKE(5);
bool plot_is_free(const Plot *plot, int x, int y, int length); // blank, and inside
void plot_finish(Plot *plot, Page *page);                      // adds its rows, and frees it

// The rows that are left for a chart when `reserved` more are to follow it, from `least` to `most`.
int plot_room(const Page *page, int reserved, int least, int most);
// Moves the lines of `more` to the end of the page.
void plot_append_page(Page *page, Page *more);
Page plot_blank_page(const Page *like);
