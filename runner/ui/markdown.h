// Lessons and hints: CommonMark with tables. A fenced block is highlighted if it names cpp or cuda.
#pragma once

#include "ui/page.h"

void markdown_draw(Page *page, int indent, const char *markdown);
