#include "worker/trunk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/process.h"
#include "base/task.h"

static const double PULSE_SECONDS = 0.2;
// The magic holds the bytes that a terminal or a text filter would change.
enum { MAGIC = 0x0D0A00C1, MOST_BYTES = 1 << 16 };
enum { WATCHED_INPUT, WATCHED_OUTPUT, WATCHED_LINES };

typedef enum { FRAME_PULSE, FRAME_OPEN, FRAME_DATA, FRAME_CLOSE } FrameKind;

typedef struct {
    uint32_t magic, kind, id, length;
} Frame;

// srun holds output back until a line ends, so each frame ends one.
static void post(Trunk *trunk, FrameKind kind, uint32_t id, const Text *data) {
    Frame frame = {MAGIC, kind, id, data ? data->length : 0};
    text_append(&trunk->outbox.bytes, &frame, sizeof frame);
    if (data) text_append(&trunk->outbox.bytes, data->data, data->length);
    text_add(&trunk->outbox.bytes, "\n");
    trunk->spoke = clock_seconds();
}

// What a reader that has gone will not take is dropped; its end of file tells the rest.
static void flush(Outbox *outbox, int fd) {
    ssize_t step = write(fd, outbox->bytes.data + outbox->sent, outbox->bytes.length - outbox->sent);
    if (step < 0 && (errno == EAGAIN || errno == EINTR)) return;
    outbox->sent = step < 0 ? outbox->bytes.length : outbox->sent + step;
    if (outbox->sent < outbox->bytes.length) return;
    text_free(&outbox->bytes);
    outbox->sent = 0;
}

static void never_block(int fd) {
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

static void add_line(Trunk *trunk, uint32_t id, int fd) {
    never_block(fd);
    *ARRAY_PUSH(trunk->lines, trunk->line_count) = (TrunkLine){.id = id, .fd = fd};
}

void trunk_open_line(Trunk *trunk, int fd) {
    add_line(trunk, ++trunk->last_id, fd);
    post(trunk, FRAME_OPEN, trunk->last_id, NULL);
}

static void drop_line(Trunk *trunk, TrunkLine *line) {
    if (line->fd >= 0) close(line->fd);
    if (trunk->closed) trunk->closed(trunk->context, line->id);
    text_free(&line->outbox.bytes);
    *line = trunk->lines[--trunk->line_count];
}

static void deliver(Trunk *trunk, const Frame *frame, const char *data) {
    if (frame->kind == FRAME_OPEN && trunk->open) {
        int fd = trunk->open(trunk->context, frame->id);
        if (fd >= 0)
            add_line(trunk, frame->id, fd);
        else
            post(trunk, FRAME_CLOSE, frame->id, NULL);
    }
    for (size_t i = 0; i < trunk->line_count; i++) {
        if (trunk->lines[i].id != frame->id) continue;
        if (frame->kind == FRAME_DATA) text_append(&trunk->lines[i].outbox.bytes, data, frame->length);
        if (frame->kind == FRAME_CLOSE) trunk->lines[i].closing = true;
    }
}

// False if the bytes are not frames.
static bool unpack(Trunk *trunk) {
    Text *incoming = &trunk->incoming;
    size_t used = 0;
    for (Frame frame; incoming->length - used >= sizeof frame; used += sizeof frame + frame.length + 1) {
        memcpy(&frame, incoming->data + used, sizeof frame);
        if (frame.magic != MAGIC || frame.length > MOST_BYTES) return false;
        if (incoming->length - used <= sizeof frame + frame.length) break;
        const char *data = incoming->data + used + sizeof frame;
        if (data[frame.length] != '\n') return false;
        deliver(trunk, &frame, data);
    }
    if (used) memmove(incoming->data, incoming->data + used, incoming->length - used + 1);
    incoming->length -= used;
    return true;
}

static void serve_line(Trunk *trunk, TrunkLine *line, short events) {
    if (events & POLLOUT) flush(&line->outbox, line->fd);
    AUTO_TEXT Text data = {0};
    if (events & ~POLLOUT && process_drain(&line->fd, &data, MOST_BYTES))
        post(trunk, FRAME_DATA, line->id, &data);
    if (line->fd < 0) post(trunk, FRAME_CLOSE, line->id, NULL);
    if (line->fd < 0 || (line->closing && !line->outbox.bytes.length)) drop_line(trunk, line);
}

static TrunkState receive(Trunk *trunk, bool readable) {
    if (readable && process_drain(&trunk->input, &trunk->incoming, SIZE_MAX)) trunk->heard = clock_seconds();
    if (!unpack(trunk)) return TRUNK_GARBLED;
    return trunk->input < 0 ? TRUNK_ENDED : TRUNK_UP;
}

TrunkState trunk_pump(Trunk *trunk, struct pollfd *others, size_t other_count) {
    double now = clock_seconds(); // read first, so that our own suspension is not taken for their silence
    if (trunk->heard == 0) never_block(trunk->output), trunk->heard = now;
    if (now > trunk->spoke + PULSE_SECONDS && !trunk->outbox.bytes.length) post(trunk, FRAME_PULSE, 0, NULL);
    size_t line_count = trunk->line_count, ours = WATCHED_LINES + line_count;
    AUTO_FREE struct pollfd *watched = alloc_zeroed(ours + other_count, sizeof *watched);
    watched[WATCHED_INPUT] = (struct pollfd){.fd = trunk->input, .events = POLLIN};
    watched[WATCHED_OUTPUT] =
        (struct pollfd){.fd = trunk->outbox.bytes.length ? trunk->output : -1, .events = POLLOUT};
    for (size_t i = 0; i < line_count; i++)
        watched[WATCHED_LINES + i] = (struct pollfd){
            .fd = trunk->lines[i].fd,
            .events =
                POLLIN | (trunk->lines[i].outbox.bytes.length || trunk->lines[i].closing ? POLLOUT : 0)};
    for (size_t i = 0; i < other_count; i++) watched[ours + i] = others[i];
    if (task_poll(watched, ours + other_count, now + PULSE_SECONDS) == POLL_CANCELLED) return TRUNK_CANCELLED;
    for (size_t i = 0; i < other_count; i++) others[i] = watched[ours + i];
    if (watched[WATCHED_OUTPUT].revents) flush(&trunk->outbox, trunk->output);
    // Backwards, because the last line takes the place of one that is dropped.
    for (size_t i = line_count; i-- > 0;)
        serve_line(trunk, &trunk->lines[i], watched[WATCHED_LINES + i].revents);
    TrunkState state = receive(trunk, watched[WATCHED_INPUT].revents);
    return state == TRUNK_UP && now > trunk->heard + trunk->patience ? TRUNK_SILENT : state;
}

void trunk_free(Trunk *trunk) {
    while (trunk->line_count) drop_line(trunk, trunk->lines);
    free(trunk->lines);
    text_free(&trunk->incoming);
    text_free(&trunk->outbox.bytes);
}
