#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/process.h"
#include "fill.h"
#include "unit/suites.h"
#include "worker/trunk.h"

enum { LINES = 3, LINE_BYTES = 1 << 20, MOST_PIECE = 70000 };

static int far_ends[LINES + 1];

static int connect_pair(int *other) {
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    *other = ends[1];
    return ends[0];
}

static int answer(void *context, uint32_t id) {
    (void)context;
    return connect_pair(&far_ends[id]);
}

// A descriptor that is always ready keeps the trunk from waiting.
static TrunkState pump_at_once(Trunk *trunk) {
    return trunk_pump(trunk, &(struct pollfd){.fd = trunk->output, .events = POLLOUT}, 1);
}

typedef struct {
    int near_end;
    Text meant, got;
    size_t sent;
    bool ended;
} Flow;

static void advance(Flow *flow, int *far_end, uint64_t chance) {
    size_t piece = chance % MOST_PIECE, left = LINE_BYTES - flow->sent;
    ssize_t step =
        left ? write(flow->near_end, flow->meant.data + flow->sent, piece < left ? piece : left) : 0;
    if (step > 0 && (flow->sent += step) == LINE_BYTES) shutdown(flow->near_end, SHUT_WR);
    if (*far_end > 0 && poll(&(struct pollfd){.fd = *far_end, .events = POLLIN}, 1, 0) > 0)
        process_drain(far_end, &flow->got, SIZE_MAX);
    flow->ended = *far_end < 0;
}

START_TEST(lines_keep_their_bytes_apart_and_end_after_the_last) {
    Trunk near = {.patience = INFINITY}, far = {.patience = INFINITY, .open = answer};
    near.input = near.output = connect_pair(&far.input);
    far.output = far.input;
    Flow flows[LINES] = {0};
    for (size_t i = 0; i < LINES; i++) {
        for (uint64_t k = 0; k < LINE_BYTES / sizeof k; k++)
            text_append(&flows[i].meant, &(uint64_t){fill_hash(i, k)}, sizeof k);
        trunk_open_line(&near, connect_pair(&flows[i].near_end));
    }
    for (uint64_t round = 0, ended = 0; ended < LINES; round++) {
        ck_assert(pump_at_once(&near) == TRUNK_UP && pump_at_once(&far) == TRUNK_UP);
        ended = 0;
        for (size_t i = 0; i < LINES; i++)
            advance(&flows[i], &far_ends[i + 1], fill_hash(round, i)), ended += flows[i].ended;
    }
    for (size_t i = 0; i < LINES; i++) {
        ck_assert_uint_eq(flows[i].got.length, LINE_BYTES);
        ck_assert(memcmp(flows[i].got.data, flows[i].meant.data, LINE_BYTES) == 0);
        text_free(&flows[i].meant), text_free(&flows[i].got);
    }
    trunk_free(&near), trunk_free(&far);
}

START_TEST(noise_silence_and_an_end_are_told_apart) {
    static const TrunkState EXPECTED[] = {TRUNK_GARBLED, TRUNK_SILENT, TRUNK_ENDED};
    int other;
    Trunk trunk = {.patience = 0.01};
    trunk.input = trunk.output = connect_pair(&other);
    if (EXPECTED[_i] == TRUNK_GARBLED) dprintf(other, "this is not a frame at all\n");
    if (EXPECTED[_i] == TRUNK_ENDED) shutdown(other, SHUT_WR);
    TrunkState state = TRUNK_UP;
    while (state == TRUNK_UP) state = trunk_pump(&trunk, NULL, 0);
    ck_assert_int_eq(state, EXPECTED[_i]);
    trunk_free(&trunk);
}

SUITE(trunk) {
    tcase_add_test(tests, lines_keep_their_bytes_apart_and_end_after_the_last);
    tcase_add_loop_test(tests, noise_silence_and_an_end_are_told_apart, 0, 3);
}
