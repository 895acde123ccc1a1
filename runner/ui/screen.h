// The whole terminal, through ncurses. There is one, so this module keeps its state to itself. However
// the program ends, short of SIGKILL, the terminal is left as it was found.
#pragma once

#include "base/task.h"
#include "ui/page.h"

// A key is a Unicode character, or one of these.
enum {
    PRESS_NONE = 0,
    PRESS_TAB = '\t',
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 0x1B,
    PRESS_ERASE = 0x7F,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_RESIZE, // draw again
};

bool screen_open(void); // false without a terminal that can place its cursor
void screen_close(void);

Page screen_page(void);       // empty, and of the screen's size
void screen_show(Page *page); // from the top left, cropped; it clears the page

// task_poll that also wakes for a key or a resize. A terminal that has gone away cancels it.
PollResult screen_poll(struct pollfd *watched, size_t count, double deadline);
int screen_key(void); // never waits. Pasted text is dropped, or it would act as commands

// Between these, another program may have the terminal.
void screen_lend(void);
void screen_reclaim(void);
