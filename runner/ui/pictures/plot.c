#include "ui/pictures/plot.h"

#include <stdlib.h>
#include <wchar.h>

Plot plot_new(int width, int height) {
    Plot plot = {width, height, alloc_zeroed((size_t)width * height, sizeof *plot.cells)};
    for (int i = 0; i < width * height; i++) plot.cells[i].code = ' ';
    return plot;
}

static bool is_inside(const Plot *plot, int x, int y) {
    return x >= 0 && x < plot->width && y >= 0 && y < plot->height;
}

void plot_put(Plot *plot, int x, int y, Cell cell) {
    if (is_inside(plot, x, y)) plot->cells[y * plot->width + x] = cell;
}

int plot_text(Plot *plot, int x, int y, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = alloc_vformat(format, arguments);
    va_end(arguments);
    Line line = {0};
    line_add(&line, style, text);
    for (size_t i = 0; i < line.count; i++) {
        if (abs(wcwidth((wchar_t)line.cells[i].code)) != 1) line.cells[i].code = '?';
        plot_put(plot, x++, y, line.cells[i]);
    }
    line_free(&line);
    return x;
}

bool plot_is_free(const Plot *plot, int x, int y, int length) {
    for (int at = x; at < x + length; at++)
        if (!is_inside(plot, at, y) || plot->cells[y * plot->width + at].code != ' ') return false;
    return true;
}

void plot_finish(Plot *plot, Page *page) {
    for (size_t y = 0; y < (size_t)plot->height; y++) {
        Line line = {0};
        line_join(&line, &(Line){plot->cells + y * plot->width, plot->width});
        page_add(page, &line);
    }
    free(plot->cells);
    *plot = (Plot){0};
}

int plot_room(const Page *page, int reserved, int least, int most) {
    int room = page->height ? page->height - (int)page->count - reserved : most;
    return room < least ? least : room > most ? most : room;
}

void plot_append_page(Page *page, Page *more) {
    for (size_t i = 0; i < more->count; i++) page_add(page, &more->lines[i]);
    page_clear(more);
}

Page plot_blank_page(const Page *like) {
    return (Page){
        .width = like->width, .coloured = like->coloured, .paints = like->paints, .unicode = like->unicode};
}
