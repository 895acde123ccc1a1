#include "ui/pictures/request.h"

#include <stdlib.h>

#include "base/fields.h"

MemoryRequest request_read(const json_t *description, const json_t *buffers) {
    MemoryRequest request = {
        .kind = field_is(description, "kind", "load")    ? REQUEST_LOAD
                : field_is(description, "kind", "store") ? REQUEST_STORE
                                                         : REQUEST_ATOMIC,
        .space = field_string(description, "space"),
        .instruction = field_string(description, "instruction"),
        .size = (int)field_integer(description, "size"),
        .lanes = (uint32_t)field_integer(description, "lanes"),
        .faulty = (uint32_t)field_integer(description, "faulty"),
        .fewest_passes = (int)field_integer(description, "fewest_passes"),
    };
    bool has_sectors = field_is(description, "space", "global") && request.kind != REQUEST_ATOMIC;
    request.cost = has_sectors                                ? COST_SECTORS
                   : request.fewest_passes && !request.faulty ? COST_BANKS
                                                              : COST_ADDRESSES;
    FOR_LANES(lane, request.lanes) {
        const json_t *number = json_array_get(json_object_get(description, "buffers"), lane);
        if (!json_is_integer(number)) continue;
        request.placed |= lane_bit(lane);
        request.buffers[lane] = json_array_get(buffers, json_integer_value(number));
        request.offsets[lane] =
            json_integer_value(json_array_get(json_object_get(description, "offsets"), lane));
        request.passes[lane] =
            (int)json_integer_value(json_array_get(json_object_get(description, "passes"), lane));
    }
    return request;
}

static json_int_t round_down(json_int_t offset, json_int_t unit) {
    return offset - (offset % unit + unit) % unit;
}

static int by_address(const void *left, const void *right) {
    const Spot *a = left, *b = right;
    json_int_t apart = a->buffer == b->buffer
                           ? a->offset - b->offset
                           : field_integer(a->buffer, "address") - field_integer(b->buffer, "address");
    return (apart > 0) - (apart < 0);
}

size_t request_spots(const MemoryRequest *request, uint32_t lanes, int unit, Spot spots[LANES]) {
    size_t count = 0;
    FOR_LANES(lane, lanes & request->placed) {
        Spot spot = {request->buffers[lane], round_down(request->offsets[lane], unit), 0};
        size_t i = 0;
        while (i < count && (spots[i].buffer != spot.buffer || spots[i].offset != spot.offset)) i++;
        if (i == count) spots[count++] = spot;
        spots[i].lanes |= lane_bit(lane);
    }
    qsort(spots, count, sizeof *spots, by_address);
    return count;
}

int request_needed(const MemoryRequest *request) {
    Spot spots[LANES];
    size_t count =
        request_spots(request, ~request->faulty, request->cost == COST_SECTORS ? SECTOR_BYTES : 1, spots);
    int most = 0;
    if (request->cost == COST_BANKS) {
        FOR_LANES(lane, request->lanes) most = request->passes[lane] > most ? request->passes[lane] : most;
        return most;
    }
    if (request->kind != REQUEST_ATOMIC) return (int)count;
    for (size_t i = 0; i < count; i++)
        if ((int)lanes_count(spots[i].lanes) > most) most = (int)lanes_count(spots[i].lanes);
    return most;
}

int request_fewest(const MemoryRequest *request) {
    if (request->cost != COST_SECTORS) return request->cost == COST_BANKS ? request->fewest_passes : 1;
    Spot spots[LANES];
    int bytes = (int)request_spots(request, ~request->faulty, 1, spots) * request->size;
    return (bytes + SECTOR_BYTES - 1) / SECTOR_BYTES;
}

char *request_place(const MemoryRequest *request, const json_t *buffer, json_int_t offset) {
    const char *name = field_string(buffer, "name");
    json_int_t item = field_integer(buffer, "item_bytes");
    if (!item) item = request->size;
    if (!name) return alloc_format("byte %lld", offset);
    if (offset % item)
        return alloc_format("%s[%lld]+%lld", name, round_down(offset, item) / item,
                            offset - round_down(offset, item));
    return alloc_format("%s[%lld]", name, offset / item);
}

char *request_name(const MemoryRequest *request) {
    static const char *const VERBS[] = {"load from", "store to", "atomic update of"};
    const json_t *buffer = request->placed ? request->buffers[lanes_first(request->placed)] : NULL;
    const char *verb = VERBS[request->kind], *name = field_string(buffer, "name");
    if (!buffer) return alloc_format("%s a bad address", verb);
    if (!name) return alloc_format("%s a buffer of %lld bytes", verb, field_integer(buffer, "bytes"));
    if (strcmp(request->space, "global") == 0) return alloc_format("%s `%s`", verb, name);
    return alloc_format("%s %s `%s`", verb, request->space, name);
}
