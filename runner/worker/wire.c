#include "worker/wire.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

static const uint64_t MAGIC = 0x62616C61647563, MOST_JSON = 1u << 30, MOST_PAYLOAD = UINT64_C(1) << 32;
// A short message goes in one piece, so that a signal's report cannot land in the middle of it.
enum { WHOLE_BYTES = 2048 };

void wire_encode(Text *bytes, const json_t *message, const void *payload, size_t payload_bytes) {
    AUTO_FREE char *json = json_dumps(message, JSON_COMPACT);
    WireHeader header = {MAGIC, json ? strlen(json) : 0, payload_bytes};
    text_append(bytes, &header, sizeof header);
    text_append(bytes, json, header.json_bytes);
    text_append(bytes, payload, payload_bytes);
}

WireState wire_decode(const Text *bytes, json_t **message, Text *payload) {
    WireHeader header;
    if (bytes->length < sizeof header) return WIRE_PARTIAL;
    memcpy(&header, bytes->data, sizeof header);
    if (header.magic != MAGIC || header.json_bytes > MOST_JSON || header.payload_bytes > MOST_PAYLOAD)
        return WIRE_GARBLED;
    if (bytes->length < sizeof header + header.json_bytes + header.payload_bytes) return WIRE_PARTIAL;
    *message = json_loadb(bytes->data + sizeof header, header.json_bytes, 0, NULL);
    if (!*message) return WIRE_GARBLED;
    text_append(payload, bytes->data + sizeof header + header.json_bytes, header.payload_bytes);
    return WIRE_COMPLETE;
}

void wire_drop(Text *bytes) {
    WireHeader header;
    memcpy(&header, bytes->data, sizeof header);
    size_t length = sizeof header + header.json_bytes + header.payload_bytes;
    bytes->length -= length;
    memmove(bytes->data, bytes->data + length, bytes->length + 1);
}

static bool send_all(int fd, const void *bytes, size_t length) {
    for (size_t sent = 0; sent < length;) {
        ssize_t step = send(fd, (const char *)bytes + sent, length - sent, MSG_NOSIGNAL);
        if (step < 0 && errno != EINTR) return false;
        if (step > 0) sent += step;
    }
    return true;
}

bool wire_send_text(int fd, const char *json, const void *payload, size_t payload_bytes) {
    WireHeader header = {MAGIC, strlen(json), payload_bytes};
    char start[WHOLE_BYTES];
    size_t taken = MIN(header.json_bytes, sizeof start - sizeof header);
    memcpy(mempcpy(start, &header, sizeof header), json, taken);
    return send_all(fd, start, sizeof header + taken) &&
           send_all(fd, json + taken, header.json_bytes - taken) && send_all(fd, payload, payload_bytes);
}

bool wire_send(int fd, const json_t *message, const void *payload, size_t payload_bytes) {
    AUTO_FREE char *json = json_dumps(message, JSON_COMPACT);
    return wire_send_text(fd, json ? json : "", payload, payload_bytes);
}

static bool read_exactly(int fd, Text *bytes, size_t count) {
    while (count) {
        char block[1 << 16];
        ssize_t got = read(fd, block, count < sizeof block ? count : sizeof block);
        if (got == 0 || (got < 0 && errno != EINTR)) return false;
        if (got > 0) text_append(bytes, block, got), count -= got;
    }
    return true;
}

json_t *wire_receive(int fd, Text *payload) {
    AUTO_TEXT Text bytes = {0};
    json_t *message = NULL;
    WireHeader header;
    if (!read_exactly(fd, &bytes, sizeof header)) return NULL;
    memcpy(&header, text_view(&bytes), sizeof header);
    if (header.magic == MAGIC && read_exactly(fd, &bytes, header.json_bytes + header.payload_bytes))
        wire_decode(&bytes, &message, payload);
    return message;
}
