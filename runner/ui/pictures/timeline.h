// The two halves of the `timeline` picture: its chart, and the sentences under it.
#pragma once

#include "ui/page.h"
#include "ui/pictures/spans.h"

enum { TIMELINE_MOST_LANES = 64 };

// The stretch of a run that is in view.
typedef struct {
    Spans spans;
    bool is_measured; // or else time is in turns
    int part, parts;  // part 0 is the whole
    double from, length;
} Stretch;

// Leaves `reserved` rows of the page for what is to follow.
void timeline_draw_chart(Page *page, const Stretch *stretch, int reserved);
void timeline_draw_legend(Page *page, const Stretch *stretch);

void timeline_say_title(Page *page, const Stretch *stretch, const json_t *evidence);
void timeline_say_summary(Page *page, const Stretch *stretch, const json_t *evidence);
