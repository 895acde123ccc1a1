// Colours for CUDA C++, a line at a time.
#pragma once

#include "ui/page.h"

void highlight_line(Line *line, const char *code);
void highlight_page(Page *page, int indent, const char *code);
