// A map of an output: which items are right, wrong or never written. `step` is the case, and `argument`
// counts outputs from 0.
#include <math.h>
#include <stdlib.h>

#include "base/fields.h"
#include "judge/output_map.h"
#include "ui/picture.h"
#include "ui/pictures/raster.h"

// Fewer items than this show no pattern.
enum { TELLING_ITEMS = 100, TELLING_SIDE = 4 };
enum { MARGIN = 9, WARP = 32, FEWEST_ROWS = 4, MOST_ROWS = 48, USUAL_ROWS = 24, IMAGE_SIDE = 1024 };

// The items as a table, and the rectangle of them that one cell stands for.
typedef struct {
    const char *marks;
    size_t count, columns, rows;
    bool is_wrapped; // the rows are only pieces of one long one
    size_t across, down;
    int cell_width;
} Map;

typedef enum { LOOK_RIGHT, LOOK_WRONG, LOOK_SOME_WRONG, LOOK_UNTOUCHED, LOOK_SOME_UNTOUCHED, LOOK_NONE } Look;

static const struct {
    const char *unicode, *ascii;
    Style style;
    Pixel pixel;
} LOOKS[] = {
    [LOOK_RIGHT] = {"·", ".", STYLE_LITERAL, {200, 230, 200, 0, false}},
    [LOOK_WRONG] = {"█", "X", STYLE_BAD, {170, 0, 20, 0, false}},
    [LOOK_SOME_WRONG] = {"▒", "x", STYLE_BAD, {170, 0, 20, 0, false}},
    [LOOK_UNTOUCHED] = {"○", "O", STYLE_WARNING, {235, 160, 0, 0, false}},
    [LOOK_SOME_UNTOUCHED] = {"◐", "o", STYLE_WARNING, {235, 160, 0, 0, false}},
    [LOOK_NONE] = {" ", " ", STYLE_PLAIN, {255, 255, 255, 0, false}},
};

static size_t item_count(const json_t *output) {
    return json_string_length(json_object_get(output, "marks"));
}

static size_t bad_count(const json_t *output) {
    return field_integer(output, "wrong") + field_integer(output, "untouched");
}

// 0 for a right output. More for one with room for a pattern, and with more right items than chance gives.
static int worth(const json_t *output) {
    size_t count = item_count(output), columns = field_integer(output, "columns");
    bool is_roomy =
        count >= TELLING_ITEMS && (!columns || (columns >= TELLING_SIDE && count / columns >= TELLING_SIDE));
    return !bad_count(output) ? 0 : 1 + 2 * (count - bad_count(output) > count / 32) + is_roomy;
}

static size_t most_telling_output(const json_t *tried) {
    const json_t *outputs = json_object_get(tried, "outputs");
    size_t best = 0;
    for (size_t i = 1; i < json_array_size(outputs); i++)
        if (worth(json_array_get(outputs, i)) > worth(json_array_get(outputs, best))) best = i;
    return best;
}

static int case_worth(const json_t *tried) {
    return field_flag(tried, "failed") +
           worth(json_array_get(json_object_get(tried, "outputs"), most_telling_output(tried)));
}

// The smallest of the most telling, or the largest if all is well.
static size_t case_in_view(const json_t *evidence, const Focus *focus) {
    const json_t *cases = json_object_get(evidence, "cases");
    size_t count = json_array_size(cases), best = 0;
    if (focus->step >= 1 && (size_t)focus->step <= count) return focus->step - 1;
    for (size_t i = 1; i < count; i++)
        if (case_worth(json_array_get(cases, i)) > case_worth(json_array_get(cases, best))) best = i;
    return case_worth(json_array_get(cases, best)) ? best : count - 1;
}

static const json_t *case_at(const json_t *evidence, size_t index) {
    return json_array_get(json_object_get(evidence, "cases"), index);
}

static size_t output_in_view(const json_t *tried, const Focus *focus) {
    size_t count = json_array_size(json_object_get(tried, "outputs"));
    return focus->argument >= 0 && count ? focus->argument % count : most_telling_output(tried);
}

static size_t first_failure(const json_t *evidence) {
    size_t index = 0;
    while (case_at(evidence, index) && !field_flag(case_at(evidence, index), "failed")) index++;
    return index;
}

static json_t *map_on(const Inquiry *inquiry, Backend preferred, Error *error) {
    Probe probe;
    json_t *evidence = NULL, *cases;
    bool opened = probe_open(&probe, inquiry->submission, inquiry->exercise, preferred, error);
    if (opened && probe.obstacle)
        evidence = picture_absent("%s", probe.obstacle);
    else if (opened && (cases = output_map_cases(&probe, error)))
        evidence = json_pack("{sosb}", "cases", cases, "on_gpu", probe.backend == BACKEND_GPU);
    probe_close(&probe);
    return evidence;
}

// The simulator's run is the same every time, and needs no turn on a card; but some cases are only for a GPU.
static json_t *gather(const Inquiry *inquiry, Error *error) {
    json_auto_t *evidence = map_on(inquiry, BACKEND_SIM, error);
    AUTO_FREE char *obstacle = lab_exercise_obstacle(inquiry->submission->lab, inquiry->exercise);
    bool gpu_is_left =
        !obstacle && inquiry->submission->backend == BACKEND_AUTO && !field_flag(evidence, "on_gpu");
    bool all_passed = case_at(evidence, 0) && !case_at(evidence, first_failure(evidence));
    return gpu_is_left && all_passed ? map_on(inquiry, BACKEND_GPU, error) : json_incref(evidence);
}

static size_t divide_up(size_t amount, size_t unit) {
    return (amount + unit - 1) / unit;
}

// Rows and cells hold powers of two, so that the edges of warps and blocks line up.
static void wrap(Map *map, int width, int height) {
    size_t cells = 8;
    while (2 * cells <= (size_t)width && (cells < WARP || cells * height < map->count)) cells *= 2;
    while (cells * map->across * height < map->count) map->across *= 2;
    map->columns = cells * map->across;
    map->rows = divide_up(map->count, map->columns);
}

static Map lay_out(const json_t *output, int width, int height) {
    Map map = {field_string(output, "marks"), item_count(output), field_integer(output, "columns"),
               .across = 1, .down = 1};
    map.is_wrapped = map.columns <= 1 || map.columns >= map.count;
    if (map.is_wrapped) wrap(&map, width, height);
    map.rows = divide_up(map.count, map.columns);
    while (divide_up(map.columns, map.across) > (size_t)width) map.across *= 2;
    while (divide_up(map.rows, map.down) > (size_t)height) map.down *= 2;
    map.cell_width = 2 * divide_up(map.columns, map.across) <= (size_t)width ? 2 : 1;
    return map;
}

// One bad item among many decides how a cell looks.
static Look look_at(const Map *map, size_t x, size_t y) {
    size_t all = 0, wrong = 0, untouched = 0;
    for (size_t row = y * map->down; row < (y + 1) * map->down; row++)
        for (size_t column = x * map->across; column < (x + 1) * map->across && column < map->columns;
             column++) {
            size_t at = row * map->columns + column;
            if (at >= map->count) break;
            all++;
            wrong += map->marks[at] == MARK_WRONG;
            untouched += map->marks[at] == MARK_UNTOUCHED;
        }
    if (wrong) return wrong == all ? LOOK_WRONG : LOOK_SOME_WRONG;
    if (untouched) return untouched == all ? LOOK_UNTOUCHED : LOOK_SOME_UNTOUCHED;
    return all ? LOOK_RIGHT : LOOK_NONE;
}

static const char *glyph(const Page *page, Look look) {
    return page->unicode ? LOOKS[look].unicode : LOOKS[look].ascii;
}

static const char *untouched_words(const json_t *output) {
    return field_flag(output, "updated") ? "left unchanged" : "never written";
}

static void draw_legend(Page *page, const json_t *output, const Map *map, const bool seen[LOOK_NONE + 1]) {
    Line line = {0};
    for (Look look = 0; look < LOOK_NONE; look++) {
        if (!seen[look]) continue;
        line_add(&line, LOOKS[look].style, glyph(page, look));
        line_format(&line, STYLE_PLAIN, " %s%s   ",
                    look == LOOK_SOME_WRONG || look == LOOK_SOME_UNTOUCHED ? "some " : "",
                    look == LOOK_RIGHT      ? "right"
                    : look < LOOK_UNTOUCHED ? "wrong"
                                            : untouched_words(output));
    }
    if (map->is_wrapped && map->across > 1)
        line_format(&line, STYLE_QUIET, "a mark is %zu items", map->across);
    else if (map->across * map->down > 1)
        line_format(&line, STYLE_QUIET, "a mark is %zu row%s × %zu column%s", map->down,
                    map->down > 1 ? "s" : "", map->across, map->across > 1 ? "s" : "");
    page_wrap(page, &line, 0);
}

static void draw_map(Page *page, const json_t *output, int height) {
    Map map = lay_out(output, page->width - MARGIN, height);
    int across = (int)divide_up(map.columns, map.across), down = (int)divide_up(map.rows, map.down);
    Plot plot = plot_new(page->width, 1 + down);
    bool seen[LOOK_NONE + 1] = {0};
    plot_text(&plot, 0, 0, STYLE_QUIET, "%*s", MARGIN - 1, map.is_wrapped ? "index" : "row\\col");
    for (int x = 0; x < across && x * map.across < map.count; x += 8 / map.cell_width) {
        AUTO_FREE char *label = alloc_format("%s%zu", map.is_wrapped ? "+" : "", x * map.across);
        if (plot_is_free(&plot, MARGIN + x * map.cell_width, 0, (int)strlen(label)))
            plot_text(&plot, MARGIN + x * map.cell_width, 0, STYLE_QUIET, "%s", label);
    }
    for (int y = 0; y < down; y++) {
        plot_text(&plot, 0, 1 + y, STYLE_QUIET, "%*zu", MARGIN - 1,
                  y * (map.is_wrapped ? map.columns : map.down));
        for (int x = 0; x < across; x++) {
            Look look = look_at(&map, x, y);
            seen[look] = true;
            plot_text(&plot, MARGIN + x * map.cell_width, 1 + y, LOOKS[look].style, "%s", glyph(page, look));
        }
    }
    plot_finish(&plot, page);
    draw_legend(page, output, &map, seen);
}

static void add_range(Text *text, const char *noun, size_t least, size_t most) {
    if (least == most)
        text_format(text, " %s %zu", noun, least);
    else
        text_format(text, " %ss %zu to %zu", noun, least, most);
}

static void add_extent(Text *text, const json_t *output) {
    const char *marks = field_string(output, "marks");
    size_t columns = field_integer(output, "columns"), first = SIZE_MAX, last = 0, left = SIZE_MAX, right = 0;
    for (size_t i = 0; marks[i]; i++) {
        if (marks[i] == MARK_RIGHT) continue;
        size_t column = columns ? i % columns : 0;
        first = first < i ? first : i, last = i;
        left = left < column ? left : column, right = right > column ? right : column;
    }
    text_add(text, ", within");
    add_range(text, columns ? "row" : "item", columns ? first / columns : first,
              columns ? last / columns : last);
    if (columns) text_add(text, " and");
    if (columns) add_range(text, "column", left, right);
}

static void draw_tally(Page *page, const json_t *output) {
    size_t count = item_count(output), wrong = field_integer(output, "wrong"),
           untouched = field_integer(output, "untouched");
    AUTO_TEXT Text text = {0};
    text_format(&text, "`%s`%s: ", field_string(output, "name"),
                field_flag(output, "sorted") ? ", sorted" : "");
    if (!bad_count(output)) text_format(&text, count == 1 ? "right" : "all %zu right", count);
    if (wrong) text_format(&text, "%zu of %zu wrong%s", wrong, count, untouched ? " and " : "");
    if (untouched) text_format(&text, wrong ? "%zu " : "%zu of %zu ", untouched, count);
    if (untouched) text_add(&text, untouched_words(output));
    if (bad_count(output) > 1 && bad_count(output) < count) add_extent(&text, output);
    page_say(page, 0, STYLE_PLAIN, "%s.", text_view(&text));
}

static void draw_output(Page *page, const json_t *output) {
    enum { RULER_AND_LEGEND = 2 };
    Page after = plot_blank_page(page);
    if (field_string(output, "first")) page_say(&after, 0, STYLE_PLAIN, "%s", field_string(output, "first"));
    page_blank(page);
    if (item_count(output) != 1 || !bad_count(output)) draw_tally(page, output);
    if (item_count(output) > 1)
        draw_map(page, output,
                 plot_room(page, (int)after.count + RULER_AND_LEGEND + 1, FEWEST_ROWS,
                           page->height ? MOST_ROWS : USUAL_ROWS));
    plot_append_page(page, &after);
}

static void draw_cases(Page *page, const json_t *evidence, size_t shown) {
    size_t count = json_array_size(json_object_get(evidence, "cases")), failure = first_failure(evidence);
    page_say(page, 0, STYLE_STRONG, "Case %zu of %zu, %s: %s", shown + 1, count,
             field_flag(evidence, "on_gpu") ? "on the GPU" : "simulated",
             field_string(case_at(evidence, shown), "label"));
    Line line = {0};
    line_add(&line, STYLE_QUIET, "small");
    for (size_t i = 0; i < count; i++) {
        bool failed = field_flag(case_at(evidence, i), "failed");
        line_add(&line, STYLE_PLAIN, i == shown ? "[" : i == shown + 1 ? "]" : " ");
        line_add(&line, failed ? STYLE_BAD : STYLE_GOOD, failed ? "✗" : "✓");
    }
    line_add(&line, STYLE_PLAIN, shown + 1 == count ? "]" : " ");
    line_add(&line, STYLE_QUIET, "large");
    if (failure < count && failure != shown)
        line_format(&line, STYLE_QUIET, "   first to fail: %s",
                    field_string(case_at(evidence, failure), "label"));
    page_wrap(page, &line, 0);
}

static void draw(Page *page, const json_t *evidence, const Focus *focus) {
    size_t shown = case_in_view(evidence, focus);
    const json_t *tried = case_at(evidence, shown), *outputs = json_object_get(tried, "outputs");
    draw_cases(page, evidence, shown);
    if (field_string(tried, "trouble"))
        page_say(page, 0, STYLE_WARNING, "%s", field_string(tried, "trouble"));
    if (!json_array_size(outputs))
        page_say(page, 0, STYLE_PLAIN, "The run ended there, and left no output to map.");
    for (size_t i = 0; i < json_array_size(outputs); i++)
        if (!page->height || i == output_in_view(tried, focus)) draw_output(page, json_array_get(outputs, i));
}

static Reaction move(const json_t *evidence, Focus *focus, Move move) {
    size_t shown = case_in_view(evidence, focus);
    const json_t *tried = case_at(evidence, shown);
    if (move == MOVE_LEFT && shown > 0)
        focus->step = (int)shown;
    else if (move == MOVE_RIGHT && case_at(evidence, shown + 1))
        focus->step = (int)shown + 2;
    else if (move == MOVE_OTHER && json_array_size(json_object_get(tried, "outputs")) > 1)
        focus->argument = (int)output_in_view(tried, focus) + 1;
    else
        return REACTION_NONE;
    return REACTION_REDRAW;
}

static bool save_png(const json_t *evidence, const Focus *focus, const char *path, Error *error) {
    const json_t *tried = case_at(evidence, case_in_view(evidence, focus));
    const json_t *output = json_array_get(json_object_get(tried, "outputs"), output_in_view(tried, focus));
    if (!item_count(output))
        return error_usage(error, "with %s, there is no output to draw", field_string(tried, "label"));
    int side = field_integer(output, "columns")
                   ? IMAGE_SIDE
                   : (int)fmin(IMAGE_SIDE, 2 * sqrt((double)item_count(output)) + 8);
    Map map = lay_out(output, side, side);
    Raster raster =
        raster_new((int)divide_up(map.columns, map.across), (int)divide_up(map.rows, map.down), GRAIN_CELLS);
    for (int i = 0; i < raster.width * raster.height; i++)
        raster.pixels[i] = LOOKS[look_at(&map, i % raster.width, i / raster.width)].pixel;
    Raster large = raster_fit(&raster, IMAGE_SIDE, IMAGE_SIDE);
    bool ok = raster_save_png(&large, path, error);
    raster_free(&raster);
    raster_free(&large);
    return ok;
}

static bool is_telling(const json_t *evidence) {
    return case_worth(case_at(evidence, case_in_view(evidence, &FOCUS_UNCHOSEN))) > 1;
}

static char *objection(const json_t *evidence, const Focus *focus) {
    int count = (int)json_array_size(json_object_get(evidence, "cases"));
    return focus->step > count ? alloc_format("A step here is a test case, and the last is number %d.", count)
                               : NULL;
}

const Picture PICTURE_OUTPUT = {
    "output", "a map of the output: right, wrong, never written", gather,   draw,
    move,     {[MOVE_LEFT] = "case", [MOVE_OTHER] = "output"},    save_png, is_telling,
    objection};
