// The evidence that `counts`, `lanes` and `steps` share: one launch, with its most telling warps recorded.
//   source, case            the learner's text, and the label of the case that ran
//   launch                  as in docs/observations.md, with its `recording`
//   number, launch_count    which launch it is
//   launches                all of them, in words
//   trouble                 the run's first mistake, if it had one; also trouble_kind and trouble_line
//   faulty_line             where a lane of this launch used a bad address, if one did
//   asks_line, asks_warp    whether the focus named them
#pragma once

#include "ui/picture.h"

json_t *warps_gather(const Inquiry *inquiry, Error *error);

const json_t *warps_launch(const json_t *evidence);
const json_t *warps_recording(const json_t *evidence);
Strings warps_source(const json_t *evidence);
// Of the lines that `holder` has, the one that tells most; -1 if it has none.
int warps_telling_line(const json_t *evidence, const json_t *holder);
char *warps_list_lines(const json_t *holder); // "lines 3, 5–8"; the caller frees it
char *warps_object_to_line(const json_t *evidence, const Focus *focus); // one that did not run

// Names the launch and, unless `warp` is NULL, the warp whose "block" and "warp" it holds.
void warps_title(Page *page, const json_t *evidence, const json_t *warp);

// From `line` to the one before or after it among those of `holder`.
Reaction warps_move_line(const json_t *holder, int line, Focus *focus, Move move);
// From `step` to its neighbour among `count`.
Reaction warps_move_step(int step, size_t count, Focus *focus, bool back);
// To another launch or, unless `warp` is NULL, from that warp to another. What the focus has already chosen
// comes before what the evidence shows.
Reaction warps_move_warp(const json_t *evidence, const json_t *warp, Focus *focus, Move move);
