// The learner's source, and the rest of the layout that the pictures of it share.
#pragma once

#include <limits.h>

#include "ui/page.h"

// Highlighted. Line 0 stands for a library's own code.
Line listing_code(const Strings *source, int number);
// Adds "▶ 12 │ " to a margin. A negative number leaves its place empty.
void listing_gutter(Line *margin, const Strings *source, int number, bool chosen);
void listing_add_gap(Page *page, Line *margin, const Strings *source); // a row for lines left out
// Takes from `code` as much as fits in `room`, up to a space or a bracket if there is one, and indents what
// is left.
Line listing_take_row(Line *code, int room);
void listing_crop(Line *line, int width); // and shows that it has
// `wanted` has a flag for each line, from 1. It gains the short gaps, and some lines around the long ones.
void listing_add_context(const Strings *source, bool *wanted);

// An empty page with the same looks.
Page listing_draft(const Page *page, int width);
// The rows that are left once `reserved` more are set aside; INT_MAX on a page of any height.
int listing_room(const Page *page, size_t reserved);
// Moves at most `room` of the draft's rows to the page, those around its anchor, and clears it.
void listing_paste(Page *page, Page *draft, int room);
// As page_say, but never too wide to read, nor wider than the page.
void listing_say(Page *page, Style style, const char *format, ...) PRINTF_LIKE(3);

// Each returns a new string: "3, 5–8", and "lanes 0–15" or "lane 3".
char *listing_numbers(const int *ascending, size_t count);
char *listing_lanes(uint32_t lanes);
const char *listing_plural(double count);  // "s" or ""
const char *listing_dot(const Page *page); // an empty place
