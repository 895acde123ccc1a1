// What a timeline adds up to, in sentences.
#include <stdlib.h>

#include "base/alloc.h"
#include "base/fields.h"
#include "ui/pictures/timeline.h"
#include "ui/timing_view.h"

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

static void say_order(Page *page, const Spans *spans, const char *unmeasured) {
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

void timeline_say_title(Page *page, const Stretch *stretch, const json_t *evidence) {
    AUTO_FREE char *part =
        stretch->part ? alloc_format(" (part %d of %d)", stretch->part, stretch->parts) : alloc_string("");
    page_say(page, 0, STYLE_STRONG, "%s%s, with %s%s",
             stretch->is_measured ? "Real times on the " : "Order only, from the simulator",
             stretch->is_measured ? field_string(evidence, "gpu") : "", field_string(evidence, "case"), part);
}

void timeline_say_summary(Page *page, const Stretch *stretch, const json_t *evidence) {
    if (field_string(evidence, "trouble"))
        page_say(page, 0, STYLE_WARNING, "%s", field_string(evidence, "trouble"));
    if (field_flag(evidence, "truncated") || stretch->spans.lane_count > TIMELINE_MOST_LANES)
        page_say(page, 0, STYLE_WARNING, "There was more than can be shown, so some is left out.");
    if (stretch->is_measured)
        say_measures(page, &stretch->spans, field_flag(evidence, "managed"));
    else
        say_order(page, &stretch->spans, field_string(evidence, "unmeasured"));
}
