// Pixels, for a terminal or a PNG file.
#pragma once

#include "base/error.h"
#include "ui/pictures/plot.h"

enum { UPPER_HALF = 0x2580, LOWER_HALF = 0x2584, FULL_BLOCK = 0x2588 };

typedef struct {
    uint8_t red, green, blue;
    uint8_t level; // what is left of it without colour
    bool unfit;    // it stands for no usable number
} Pixel;

typedef enum {
    GRAIN_SMOOTH, // shrinks by averaging
    GRAIN_POINTS, // shrinks to the brightest, so that no point is lost
    GRAIN_CELLS,  // as points, each on or off, and grows only by whole steps
} Grain;

typedef struct {
    int width, height;
    Grain grain;
    Pixel *pixels; // owned
} Raster;

Raster raster_new(int width, int height, Grain grain);
Raster raster_fit(const Raster *raster, int width, int height); // as large as fits, in the same shape
void raster_paste(Raster *onto, const Raster *raster, int left, int top);
void raster_free(Raster *raster);

// Two rows of pixels make one of the plot. `page` says what the terminal can show.
void raster_draw(const Raster *raster, Plot *plot, int left, int top, const Page *page);
bool raster_save_png(const Raster *raster, const char *path, Error *error);
