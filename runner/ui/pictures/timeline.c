// What the CPU and each stream did, from left to right. `step` 1 is the whole run, and later steps are its
// parts.
#include <math.h>
#include <stdlib.h>

#include "base/fields.h"
#include "judge/timeline.h"
#include "ui/picture.h"
#include "ui/pictures/plot.h"
#include "ui/pictures/spans.h"
#include "ui/timing_view.h"

enum {
    MARGIN = 10,
    WORK_IN_A_PART = 12,
    FEWEST_PARTS = 4,
    TURNS_IN_A_PART = 16,
    WIDEST_TURN = 20,
    MOST_LANES = 64
};

// Neighbours take the two papers by turns, so that the joins show.
static const struct {
    const char *name, *unicode, *ascii;
    Style style;
    uint8_t papers[2];
} KINDS[SPAN_KINDS] = {
    [SPAN_KERNEL] = {"kernel", "█", "#", STYLE_LITERAL, {114, 71}},
    [SPAN_UPLOAD] = {"upload", "↑", "^", STYLE_ACCENT, {117, 75}},
    [SPAN_DOWNLOAD] = {"download", "↓", "v", STYLE_KEYWORD, {219, 176}},
    [SPAN_COPY] = {"copy", "=", "=", STYLE_CODE, {116, 73}},
    [SPAN_SET] = {"memset", "0", "0", STYLE_CODE, {187, 144}},
    [SPAN_CALL] = {"call", "+", "+", STYLE_PLAIN, {250, 246}},
    [SPAN_WAIT] = {"wait", "·", ".", STYLE_WARNING, {222, 179}},
};

typedef struct {
    const Page *page;
    Spans spans;
    bool is_measured;  // or else time is in turns
    int part, parts;   // part 0 is the whole
    double from, cell; // the time at the left edge, and in one column
    int width;
} Chart;

static json_t *run_on(const Inquiry *inquiry, const char *cupti, Error *error) {
    Probe probe;
    json_t *evidence = NULL;
    bool opened =
        probe_open(&probe, inquiry->submission, inquiry->exercise, cupti ? BACKEND_GPU : BACKEND_SIM, error);
    if (opened && probe.obstacle)
        evidence = picture_absent("%s", probe.obstacle);
    else if (opened)
        evidence = cupti ? timeline_measure(&probe, cupti, error) : timeline_order(&probe, error);
    probe_close(&probe);
    return evidence;
}

static json_t *unless_empty(json_t *evidence) {
    Spans spans = spans_read(evidence);
    bool is_empty = evidence && !spans.work_count && !field_string(evidence, "absent");
    spans_free(&spans);
    if (!is_empty) return json_incref(evidence);
    const char *trouble = field_string(evidence, "trouble");
    return picture_absent("There is no timeline%s%s",
                          trouble ? ". " : ": `solve` gave the GPU nothing to do.", trouble ? trouble : "");
}

static json_t *gather(const Inquiry *inquiry, Error *error) {
    const Submission *submission = inquiry->submission;
    AUTO_FREE char *obstacle = lab_exercise_obstacle(submission->lab, inquiry->exercise);
    AUTO_FREE char *cupti = timeline_find_cupti(&submission->lab->toolkit);
    bool has_gpu = !obstacle && submission->backend != BACKEND_SIM;
    json_auto_t *measured =
        !has_gpu ? json_object()
        : cupti  ? run_on(inquiry, cupti, error)
                 : json_pack("{ss}", "trouble",
                             "This toolkit lacks CUPTI, which measures it (the package cuda-cupti).");
    const char *why_not = field_string(measured, "trouble");
    if (has_gpu && (!why_not || inquiry->exercise->needs_gpu || submission->backend == BACKEND_GPU))
        return unless_empty(measured);
    if (submission->backend == BACKEND_GPU && obstacle)
        return picture_absent("Real times need a GPU, but %s.", obstacle);
    json_auto_t *ordered = run_on(inquiry, NULL, error);
    if (why_not) json_object_set_new(ordered, "unmeasured", json_string(why_not));
    return unless_empty(ordered);
}

static int count_parts(const Spans *spans, bool is_measured) {
    if (is_measured) return (int)fmax(FEWEST_PARTS, ceil((double)spans->work_count / WORK_IN_A_PART));
    return spans->end > TURNS_IN_A_PART ? (int)ceil(spans->end / TURNS_IN_A_PART) : 0;
}

// Too many turns to tell apart say nothing as a whole.
static int part_in_view(const Spans *spans, bool is_measured, const Focus *focus) {
    if (focus->step < 1) return !is_measured && spans->end > 2 * TURNS_IN_A_PART;
    return (int)fmin(focus->step - 1, count_parts(spans, is_measured));
}

static Chart chart_of(const Page *page, const json_t *evidence, const Focus *focus) {
    Chart chart = {page, spans_read(evidence), field_string(evidence, "gpu"),
                   .width = page->width - MARGIN - 1};
    chart.parts = count_parts(&chart.spans, chart.is_measured);
    chart.part = part_in_view(&chart.spans, chart.is_measured, focus);
    double length = !chart.part         ? chart.spans.end
                    : chart.is_measured ? chart.spans.end / chart.parts
                                        : TURNS_IN_A_PART;
    chart.from = chart.part ? (chart.part - 1) * length : 0;
    if (!chart.is_measured && length <= chart.width)
        chart.width = (int)(length * fmin(WIDEST_TURN, floor(chart.width / length)));
    chart.cell = length / chart.width;
    return chart;
}

static double column_at(const Chart *chart, double time) {
    return round(1e6 * (time - chart->from) / chart->cell) / 1e6;
}

// NULL where it would be cut to nothing that can be read.
static const char *name_within(const Span *span, int room) {
    enum { SHORTEST_NAME = 7 };
    if (!span->name || (int)strlen(span->name) <= room) return span->name;
    if (room < SHORTEST_NAME) return NULL;
    return span->name +
           (span->lane == LANE_CPU && string_starts_with(span->name, "cuda") ? strlen("cuda") : 0);
}

static void draw_box(Plot *plot, const Page *page, int x, int y, int width, const Span *span, int nth) {
    enum { DARK_INK = 16 };
    Style style = KINDS[span->kind].style;
    const char *fill = page->paints && span->kind == SPAN_KERNEL ? " "
                       : page->unicode                           ? KINDS[span->kind].unicode
                                                                 : KINDS[span->kind].ascii;
    int edge = !page->paints && width >= 3, room = width - 2 * edge;
    for (int i = 0; i < width; i++)
        plot_text(plot, x + i, y, style, "%s", edge && i == 0 ? "[" : edge && i == width - 1 ? "]" : fill);
    if (name_within(span, room)) plot_text(plot, x + edge, y, style, "%.*s", room, name_within(span, room));
    for (Cell *cell = &plot->cells[y * plot->width + x]; page->paints && width-- > 0; cell++)
        *cell = (Cell){cell->code, STYLE_PAINT, DARK_INK, KINDS[span->kind].papers[nth % 2]};
}

// Each column goes to the span that covers most of it, however little that is.
static void draw_lane(Plot *plot, const Chart *chart, long long lane, int y) {
    AUTO_FREE const Span **owners = alloc_zeroed(chart->width + 1, sizeof *owners);
    AUTO_FREE double *shares = alloc_zeroed(chart->width, sizeof *shares);
    for (const Span *span = chart->spans.items; span < chart->spans.items + chart->spans.count; span++) {
        if (span->lane != lane) continue;
        double left = column_at(chart, span->start), right = column_at(chart, span->end);
        if (!chart->is_measured && right - left >= 2) left++; // leaves room for a wait's line
        for (int x = (int)fmax(0, left); x < right && x < chart->width; x++) {
            double share = fmin(right, x + 1) - fmax(left, x);
            bool is_only_grazed = share < 0.5 && (x != (int)fmax(0, (left + right) / 2) || left < 0);
            if (share > shares[x] && !is_only_grazed) shares[x] = share, owners[x] = span;
        }
    }
    for (int x = 0, nth = 0, end; x < chart->width; x = end) {
        for (end = x + 1; end < chart->width && owners[end] == owners[x];) end++;
        if (owners[x])
            draw_box(plot, chart->page, MARGIN + x, y, end - x, owners[x], chart->is_measured ? nth++ : 0);
    }
}

static void draw_load(Plot *plot, const Chart *chart, int y) {
    static const char *const LEVELS[2][9] = {{" ", ".", ".", ":", ":", "=", "=", "#", "#"},
                                             {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    plot_text(plot, 0, y, STYLE_PLAIN, "GPU busy");
    for (int x = 0; x < chart->width; x++) {
        double from = chart->from + x * chart->cell,
               share = spans_busy(&chart->spans, from, from + chart->cell, 1) / chart->cell;
        plot_text(plot, MARGIN + x, y, STYLE_QUIET, "%s",
                  LEVELS[chart->page->unicode][(int)fmin(8, ceil(8 * share - 1e-3))]);
    }
}

static void draw_waits(Plot *plot, const Chart *chart) {
    for (const Span *span = chart->spans.items; span < chart->spans.items + chart->spans.count; span++) {
        int x = (int)floor(column_at(chart, span->start));
        for (int y = 0; span->kind == SPAN_WAIT && x >= 0 && x <= chart->width && y < plot->height - 1; y++)
            if (plot_is_free(plot, MARGIN + x, y, 1)) plot_text(plot, MARGIN + x, y, STYLE_WARNING, "│");
    }
}

static void draw_axis(Plot *plot, const Chart *chart, int y) {
    double least = (chart->is_measured ? 12 : 6) * chart->cell, tick = pow(10, floor(log10(least)));
    tick *= least <= tick ? 1 : least <= 2 * tick ? 2 : least <= 5 * tick ? 5 : 10;
    if (!chart->is_measured) tick = fmax(1, tick);
    bool in_ms = chart->spans.end >= 1;
    plot_text(plot, 0, y, STYLE_QUIET, chart->is_measured ? (in_ms ? "ms" : "µs") : "turn");
    for (long long n = (long long)ceil(chart->from / tick); column_at(chart, (double)n * tick) < chart->width;
         n++) {
        double time = (double)n * tick;
        AUTO_FREE char *label = alloc_format("%s%g", chart->is_measured ? "└" : " ",
                                             chart->is_measured ? time * (in_ms ? 1 : 1000) : time + 1);
        int x = MARGIN + (int)column_at(chart, time);
        if (plot_is_free(plot, x, y, (int)strlen(label))) plot_text(plot, x, y, STYLE_QUIET, "%s", label);
    }
}

static void draw_lanes(Page *page, const Chart *chart, int reserved) {
    int lanes = (int)fmin(MOST_LANES, (double)chart->spans.lane_count), rows = lanes + 2 * chart->is_measured,
        y = 0;
    int pitch = 2 * rows <= plot_room(page, reserved, 0, 24) ? 2 : 1;
    Plot plot = plot_new(page->width, pitch * (rows - 1) + 2);
    if (chart->is_measured) {
        plot_text(&plot, 0, 0, STYLE_PLAIN, "CPU");
        for (int x = 0; x < chart->width && x + 0.5 < column_at(chart, chart->spans.returned); x++)
            plot_text(&plot, MARGIN + x, 0, STYLE_QUIET, "─");
        draw_lane(&plot, chart, LANE_CPU, 0);
        y += pitch;
    }
    for (int i = 0, streams = 0; i < lanes; i++, y += pitch) {
        long long lane = chart->spans.lanes[i];
        streams += lane > LANE_DEFAULT;
        plot_text(&plot, 0, y, STYLE_PLAIN, lane == LANE_DEFAULT ? "default" : "stream %d", streams);
        draw_lane(&plot, chart, lane, y);
    }
    if (chart->is_measured)
        draw_load(&plot, chart, y);
    else
        draw_waits(&plot, chart);
    draw_axis(&plot, chart, plot.height - 1);
    plot_finish(&plot, page);
}

static void make_room(Page *page, Line *legend) {
    enum { WIDEST_ENTRY = 16 };
    if (line_width(legend) + WIDEST_ENTRY > page->width) page_add(page, legend);
}

static void draw_legend(Page *page, const Chart *chart) {
    Line line = {0};
    for (SpanKind kind = 0; kind < SPAN_KINDS; kind++) {
        size_t count = 0;
        for (size_t i = 0; i < chart->spans.count; i++) count += chart->spans.items[i].kind == kind;
        if (!count) continue;
        Plot sample = plot_new(1, 1);
        if (kind == SPAN_WAIT && !chart->is_measured)
            plot_text(&sample, 0, 0, STYLE_WARNING, "│");
        else
            draw_box(&sample, page, 0, 0, 1, &(Span){.kind = kind}, 0);
        make_room(page, &line);
        line_join(&line, &(Line){sample.cells, 1});
        line_format(&line, STYLE_PLAIN, " %s ×%zu  ", KINDS[kind].name, count);
        free(sample.cells);
    }
    if (chart->is_measured) make_room(page, &line);
    if (chart->is_measured) line_add(&line, STYLE_QUIET, "─ other code");
    page_add(page, &line);
}

static void add_share(Text *text, double share) {
    text_format(text, share < 0.01 ? "under 1%%" : "%.0f%%", 100 * share);
}

static void add_cpu_times(Text *text, const Spans *spans) {
    enum { MOST_NAMED = 3 };
    json_auto_t *times = spans_cpu_times(spans);
    for (int named = 0; named < MOST_NAMED; named++) {
        const char *name, *longest = NULL;
        json_t *time;
        json_object_foreach(times, name, time)
            if (!longest || json_real_value(time) > field_number(times, longest)) longest = name;
        if (!longest || field_number(times, longest) < spans->end / 10) break;
        text_add(text, named ? ", " : " The CPU spent ");
        add_share(text, field_number(times, longest) / spans->end);
        text_format(text, *longest ? " in `%s`" : " in other code", longest);
        json_object_del(times, longest);
    }
    if (!string_ends_with(text->data, ".")) text_add(text, ".");
}

static void say_measures(Page *page, const Spans *spans, bool has_managed) {
    double busy = spans_busy(spans, 0, spans->end, 1) / spans->end,
           shared = spans_busy(spans, 0, spans->end, 2) / spans->end;
    AUTO_FREE char *length = timing_view_duration(spans->end);
    AUTO_TEXT Text text = {0};
    text_format(&text, "Of %s, the GPU was busy for ", length);
    add_share(&text, busy);
    if (spans->work_count > 1)
        text_add(&text, shared > 0 ? ", and work overlapped for " : ", with one thing at a time");
    if (shared > 0) add_share(&text, shared);
    text_add(&text, ".");
    if (busy < 0.75) add_cpu_times(&text, spans);
    page_say(page, 0, STYLE_PLAIN, "%s", text.data);
    page_say(page, 0, STYLE_QUIET, "Recording slows every call.%s",
             has_managed ? " Moves of managed pages are not drawn." : "");
}

static void say_order(Page *page, const Chart *chart, const char *unmeasured) {
    const Spans *spans = &chart->spans;
    if (spans->work_count > 1 && (double)spans->work_count > spans->end)
        page_say(page, 0, STYLE_PLAIN,
                 "%zu pieces of work fit in %.0f turns. Those in one column may run at once, if the card has "
                 "room for them.",
                 spans->work_count, spans->end);
    else if (spans->work_count > 1)
        page_say(page, 0, STYLE_PLAIN,
                 "Nothing can overlap: each of the %zu pieces of work follows the one before.",
                 spans->work_count);
    page_say(page, 0, STYLE_QUIET, "A box's width says nothing of how long it would take. %s%s",
             unmeasured ? "There are no real times. " : "A GPU shows that.", unmeasured ? unmeasured : "");
}

static void draw(Page *page, const json_t *evidence, const Focus *focus) {
    Chart chart = chart_of(page, evidence, focus);
    AUTO_FREE char *part =
        chart.part ? alloc_format(" (part %d of %d)", chart.part, chart.parts) : alloc_string("");
    page_say(page, 0, STYLE_STRONG, "%s%s, with %s%s",
             chart.is_measured ? "Real times on the " : "Order only, from the simulator",
             chart.is_measured ? field_string(evidence, "gpu") : "", field_string(evidence, "case"), part);
    page_blank(page);
    Page after = plot_blank_page(page);
    draw_legend(&after, &chart);
    page_blank(&after);
    if (field_string(evidence, "trouble"))
        page_say(&after, 0, STYLE_WARNING, "%s", field_string(evidence, "trouble"));
    if (field_flag(evidence, "truncated") || chart.spans.lane_count > MOST_LANES)
        page_say(&after, 0, STYLE_WARNING, "There was more than can be shown, so some is left out.");
    if (chart.is_measured)
        say_measures(&after, &chart.spans, field_flag(evidence, "managed"));
    else
        say_order(&after, &chart, field_string(evidence, "unmeasured"));
    draw_lanes(page, &chart, (int)after.count + 1);
    page_blank(page);
    plot_append_page(page, &after);
    spans_free(&chart.spans);
}

static Reaction move(const json_t *evidence, Focus *focus, Move move) {
    if (move != MOVE_LEFT && move != MOVE_RIGHT) return REACTION_NONE;
    Spans spans = spans_read(evidence);
    bool is_measured = field_string(evidence, "gpu");
    int part = part_in_view(&spans, is_measured, focus) + (move == MOVE_RIGHT ? 1 : -1),
        parts = count_parts(&spans, is_measured);
    spans_free(&spans);
    if (part < 0 || part > parts) return REACTION_NONE;
    focus->step = part + 1;
    return REACTION_REDRAW;
}

static char *objection(const json_t *evidence, const Focus *focus) {
    Spans spans = spans_read(evidence);
    int last = count_parts(&spans, field_string(evidence, "gpu")) + 1;
    spans_free(&spans);
    return focus->step > last
               ? alloc_format("Step 1 is the whole run and later steps are its parts; the last is %d.", last)
               : NULL;
}

const Picture PICTURE_TIMELINE = {"timeline",
                                  "what each stream did, and when the CPU waited",
                                  gather,
                                  draw,
                                  move,
                                  {[MOVE_LEFT] = "part"},
                                  .objection = objection};
