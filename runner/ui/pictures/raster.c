#include "ui/pictures/raster.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

static const Pixel UNFIT = {215, 0, 215, 0, true};

Raster raster_new(int width, int height, Grain grain) {
    return (Raster){width, height, grain, alloc_zeroed((size_t)width * height, sizeof(Pixel))};
}

void raster_free(Raster *raster) {
    free(raster->pixels);
    *raster = (Raster){0};
}

static Pixel *pixel_at(const Raster *raster, int x, int y) {
    return &raster->pixels[(size_t)y * raster->width + x];
}

// One pixel for a rectangle of them, of which it takes at least the first.
static Pixel merge(const Raster *raster, int left, int top, int right, int bottom) {
    Pixel brightest = *pixel_at(raster, left, top);
    unsigned red = 0, green = 0, blue = 0, level = 0, count = 0;
    for (int y = top; y == top || y < bottom; y++)
        for (int x = left; x == left || x < right; x++, count++) {
            Pixel pixel = *pixel_at(raster, x, y);
            if (pixel.unfit) return UNFIT;
            if (pixel.level > brightest.level) brightest = pixel;
            red += pixel.red, green += pixel.green, blue += pixel.blue, level += pixel.level;
        }
    if (raster->grain != GRAIN_SMOOTH || count < 2) return brightest;
    return (Pixel){red / count, green / count, blue / count, level / count, false};
}

Raster raster_fit(const Raster *raster, int width, int height) {
    double scale = fmin((double)width / raster->width, (double)height / raster->height);
    if (raster->grain == GRAIN_CELLS && scale > 1) scale = floor(scale);
    Raster fitted = raster_new((int)fmax(1, round(scale * raster->width)),
                               (int)fmax(1, round(scale * raster->height)), raster->grain);
    for (int y = 0; y < fitted.height; y++)
        for (int x = 0; x < fitted.width; x++)
            *pixel_at(&fitted, x, y) =
                merge(raster, x * raster->width / fitted.width, y * raster->height / fitted.height,
                      (x + 1) * raster->width / fitted.width, (y + 1) * raster->height / fitted.height);
    return fitted;
}

void raster_paste(Raster *onto, const Raster *raster, int left, int top) {
    for (int y = 0; y < raster->height; y++)
        memcpy(pixel_at(onto, left, top + y), pixel_at(raster, 0, y), raster->width * sizeof(Pixel));
}

// xterm has a cube of 6 x 6 x 6 colours from number 16, and 24 greys from 232.
static uint8_t nearest_colour(Pixel pixel) {
    enum { FAINTEST_TINT = 20 };
    int channels[] = {pixel.red, pixel.green, pixel.blue}, cube = 0;
    double mean = (pixel.red + pixel.green + pixel.blue) / 3.0;
    bool is_grey = true;
    for (int i = 0; i < 3; i++) {
        cube = 6 * cube + (channels[i] < 48 ? 0 : channels[i] < 115 ? 1 : (channels[i] - 35) / 40);
        is_grey &= fabs(channels[i] - mean) < FAINTEST_TINT;
    }
    return is_grey && mean < 247 ? 232 + (int)fmin(23, fmax(0, (mean - 3) / 10)) : 16 + cube;
}

static uint32_t shade_for(Grain grain, Pixel upper, Pixel lower, Pixel both, bool unicode) {
    static const uint32_t HALVES[2][4] = {{' ', '"', 'o', '8'}, {' ', UPPER_HALF, LOWER_HALF, FULL_BLOCK}};
    static const char SMOOTH[] = " .:-=+*#%@", POINTS[] = " .+*@";
    if (grain == GRAIN_CELLS) return HALVES[unicode][(upper.level > 127) + 2 * (lower.level > 127)];
    const char *ramp = grain == GRAIN_POINTS ? POINTS : SMOOTH;
    return ramp[both.level * strlen(ramp) / 256];
}

static Cell cell_for(const Raster *raster, int x, int y, const Page *page) {
    bool is_pair = y + 1 < raster->height;
    Pixel upper = *pixel_at(raster, x, y), lower = is_pair ? *pixel_at(raster, x, y + 1) : (Pixel){0};
    Pixel both = merge(raster, x, y, x + 1, y + 1 + is_pair);
    if (both.unfit) return (Cell){'?', STYLE_BAD, 0, 0};
    if (page->paints && page->unicode)
        return (Cell){UPPER_HALF, STYLE_PAINT, nearest_colour(upper), is_pair ? nearest_colour(lower) : 0};
    if (page->paints && raster->grain == GRAIN_SMOOTH)
        return (Cell){' ', STYLE_PAINT, 0, nearest_colour(both)};
    return (Cell){shade_for(raster->grain, upper, lower, both, page->unicode), STYLE_PLAIN, 0, 0};
}

void raster_draw(const Raster *raster, Plot *plot, int left, int top, const Page *page) {
    for (int y = 0; y < raster->height; y += 2)
        for (int x = 0; x < raster->width; x++)
            plot_put(plot, left + x, top + y / 2, cell_for(raster, x, y, page));
}

bool raster_save_png(const Raster *raster, const char *path, Error *error) {
    size_t count = (size_t)raster->width * raster->height;
    AUTO_FREE uint8_t *rgb = alloc_zeroed(count, 3);
    for (size_t i = 0; i < count; i++) {
        Pixel pixel = raster->pixels[i].unfit ? UNFIT : raster->pixels[i];
        memcpy(rgb + 3 * i, (uint8_t[]){pixel.red, pixel.green, pixel.blue}, 3);
    }
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = raster->width,
                       .height = raster->height,
                       .format = PNG_FORMAT_RGB};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    AUTO_FREE void *bytes = alloc_zeroed(size, 1);
    if (!png_image_write_to_memory(&image, bytes, &size, false, rgb, 0, NULL))
        return error_set(error, "cannot make a PNG: %s", image.message);
    return file_write(path, bytes, size, error);
}
