// Several two-way byte streams, called lines, over one pair of descriptors: all that a launcher passes on.
// Both ends run the same code. Only one thread may use a trunk.
#pragma once

#include <poll.h>
#include <stdint.h>

#include "base/text.h"

typedef struct {
    Text bytes;
    size_t sent;
} Outbox;

typedef struct {
    uint32_t id;
    int fd;
    Outbox outbox;
    bool closing; // the other end has closed: it goes once its outbox is empty
} TrunkLine;

typedef struct {
    int input, output; // the caller's to close, except that input is closed and set to -1 at its end
    double patience;   // seconds of silence after which the other end counts as gone
    // For the end that answers; else NULL. `open` returns a descriptor for the new line, or -1.
    int (*open)(void *context, uint32_t id);
    void (*closed)(void *context, uint32_t id);
    void *context;

    Text incoming;
    Outbox outbox;
    TrunkLine *lines;
    size_t line_count;
    uint32_t last_id;
    double heard, spoke;
} Trunk;

typedef enum { TRUNK_UP, TRUNK_ENDED, TRUNK_GARBLED, TRUNK_SILENT, TRUNK_CANCELLED } TrunkState;

// The trunk takes the descriptor. When either end of a line closes, so does the other.
void trunk_open_line(Trunk *trunk, int fd);
// Moves what can be moved, waiting a moment at most. It also watches `others` for the caller.
TrunkState trunk_pump(Trunk *trunk, struct pollfd *others, size_t other_count);
void trunk_free(Trunk *trunk); // closes its lines
