// A picture of what a learner's code did, as the workbook and `cudalab explain` both show it. Gathering may
// be slow and run their code, so it happens apart from drawing; what it finds is JSON, which can cross from
// a child process.
#pragma once

#include "course/course.h"
#include "judge/submission.h"
#include "ui/page.h"
#include "workspace/workspace.h"

enum { FOCUS_ANY = -1 };

// What the learner has chosen to look at. For FOCUS_ANY the picture takes what is most telling.
typedef struct {
    int launch, line, step; // from 1
    int block, warp;        // from 0
    int argument;           // which output
} Focus;

#define FOCUS_UNCHOSEN ((Focus){FOCUS_ANY, FOCUS_ANY, FOCUS_ANY, FOCUS_ANY, FOCUS_ANY, FOCUS_ANY})

typedef struct {
    const Submission *submission;
    Course *course;
    const Exercise *exercise;
    Workspace *workspace; // NULL for a file outside it
    Focus focus;
} Inquiry;

typedef enum {
    MOVE_UP,
    MOVE_DOWN,
    MOVE_LEFT,
    MOVE_RIGHT,
    MOVE_WARP_BACK,
    MOVE_WARP_ON,
    MOVE_BLOCK_BACK,
    MOVE_BLOCK_ON,
    MOVE_OTHER, // the next launch, or the next output
    MOVE_TICK,  // an animation's next frame
} Move;

typedef enum { REACTION_NONE, REACTION_REDRAW, REACTION_GATHER } Reaction;

typedef struct {
    const char *name, *summary;
    // A new reference; NULL if the machine failed. With nothing to show it is {"absent": why}, in a sentence
    // for the learner, and the other functions are not called. Pictures with one `gather` share evidence.
    json_t *(*gather)(const Inquiry *inquiry, Error *error);
    // Takes milliseconds, and fits the page's width.
    void (*draw)(Page *page, const json_t *evidence, const Focus *focus);
    // The rest may be NULL. Up and down scroll the page where a picture has no reaction to them.
    Reaction (*move)(const json_t *evidence, Focus *focus, Move move);
    const char *move_names[MOVE_TICK]; // a word for each pair of moves, at the first of the pair: "line"
    bool (*save_png)(const json_t *evidence, const Focus *focus, const char *path, Error *error);
    bool (*is_telling)(const json_t *evidence); // worth showing unasked
    // Why the line or the step that was asked for is not there, and what is; NULL if all is well. The caller
    // frees it. This is for a command line: `draw` makes the best of any focus.
    char *(*objection)(const json_t *evidence, const Focus *focus);
} Picture;

// In the order in which they are offered, until NULL.
extern const Picture *const PICTURES[];
size_t picture_count(void);
size_t picture_find(const char *name); // picture_count if there is none

// Evidence of nothing to show. A refusal also has "wrong_focus": true. It says that the focus names what does
// not exist, and lists what does; a screen should forget its focus and gather again.
json_t *picture_absent(const char *format, ...) PRINTF_LIKE(1);
json_t *picture_refusal(const char *format, ...) PRINTF_LIKE(1);
