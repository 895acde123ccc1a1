// A Report's timings, as a bar chart.
#pragma once

#include "judge/report.h"
#include "ui/page.h"

void timing_view(Page *page, const Report *report);
