// The messages between the runner and a worker, and the observations in them.
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "unit/suites.h"
#include "worker/messages.h"
#include "worker/wire.h"

// Takes JSON that is written with single quotes.
static json_t *parse(const char *text) {
    AUTO_FREE char *quoted = alloc_string(text);
    for (char *c = quoted; (c = strchr(c, '\''));) *c = '"';
    json_t *json = json_loads(quoted, 0, NULL);
    ck_assert_msg(json, "not JSON: %s", text);
    return json;
}

static const char *const DOCUMENTED[] = {
    "{'findings':[],'launches':[],'read_clock':false,'unfinished':true,'truncated':false,"
    "'order_matters':false,'trace':["
    "{'op':'launch','call':'a','launch':1,'stream':0,'in_graph':false},"
    "{'op':'allocate','call':'a','bytes':0,'memory':'device'},"
    "{'op':'free','call':'a','bytes':8,'memory':'pinned'},"
    "{'op':'copy','call':'a','bytes':8,'from':'pageable','to':'device','to_buffer':'x',"
    "'stream':0,'async':false},"
    "{'op':'set','call':'a','bytes':8,'stream':0},"
    "{'op':'prefetch','call':'a','bytes':8,'buffer':'x','stream':2,'to':'host'},"
    "{'op':'advise','call':'a','bytes':8},"
    "{'op':'wait','call':'a','scope':'device'},"
    "{'op':'wait','call':'a','scope':'stream','stream':0},"
    "{'op':'wait','call':'a','scope':'event','event':1,'sleeps':true},"
    "{'op':'record','call':'a','event':1,'stream':0},"
    "{'op':'stream_wait','call':'a','event':1,'stream':0},"
    "{'op':'graph_launch','call':'a','stream':0},"
    "{'op':'host_function','call':'a','stream':0},"
    "{'op':'stream_create','call':'a','stream':1,'non_blocking':false},"
    "{'op':'graph_instantiate','call':'a'}]}",

    "{'findings':[],'launches':[],'trace':[],'read_clock':true,'unfinished':false,'truncated':true,"
    "'order_matters':true,'unsupported':'textures','sample':{'read_back':false,'wrap_line':0,"
    "'buffers':{'x':{'bytes_read':4.0,'bytes_written':0.0,'read_end':4,'written_end':0}}}}",

    "{'trace':[{'op':'call','call':'cudaLaunchKernel','arguments':[1,-2,0,0,0,0],'launch':1},"
    "{'op':'call','call':'cudaCreateTextureObject','arguments':[0,0,0,0,0,0],'filter':'point'}],"
    "'launches':[{'name':'k','library':false,'grid':[2,1,1],'block':[32,1,1],'cluster':[1,1,1],"
    "'threads':64,'shared_bytes':0,'on_gpu':true}]}",

    "{'activity':{'returned':1.5,'truncated':false,'spans':["
    "{'kind':'call','start':0.0,'end':1.0,'bytes':0,'name':'cudaMemcpy_v3020'},"
    "{'kind':'upload','start':0.5,'end':1.0,'bytes':8,'name':null,'stream':0}]}}",

    "{'activity':{'problem':'no rights'}}",
};

START_TEST(an_observation_keeps_exactly_its_documented_keys) {
    json_auto_t *given = parse(DOCUMENTED[_i]);
    Observation decoded, copy;
    Error error = {0};
    ck_assert_msg(observation_from_json(given, &decoded, &error), "%s", error.message);
    codec_copy(&OBSERVATION_CODEC, &copy, &decoded);
    codec_free(&OBSERVATION_CODEC, &decoded);
    json_auto_t *encoded = observation_to_json(&copy);
    AUTO_FREE char *text = json_dumps(encoded, JSON_COMPACT);
    ck_assert_msg(json_equal(given, encoded), "%s", text);
    codec_free(&OBSERVATION_CODEC, &copy);
}
END_TEST

static const struct {
    const char *reply, *key;
} MALFORMED[] = {
    {"{'ended':'politely'}", "ended"},
    {"{'problem':'x','buffers':[{'overrun':'far'}]}", "overrun"},
    {"{'observation':{'findings':[{'kind':'new'}]}}", "kind"},
    {"{'observation':{'trace':[{'op':'call','arguments':[1,2,3,4,5,6,7]}]}}", "arguments"},
    {"{'observation':{'launches':{}}}", "launches"},
    {"{'observation':{'launches':[{'name':'k'},{'grid':3}]}}", "grid"},
    {"{'observation':{'sample':{'buffers':{'x':{'read_end':'y'}}}}}", "read_end"},
};

START_TEST(a_malformed_reply_is_an_error_that_names_the_key) {
    json_auto_t *given = parse(MALFORMED[_i].reply);
    ReplyBody body;
    Error error = {0};
    ck_assert(!reply_body_from_json(given, &body, &error));
    ck_assert_msg(strstr(error.message, MALFORMED[_i].key), "%s", error.message);
    ck_assert(!body.observation && !body.problem);
    error_clear(&error);
}
END_TEST

START_TEST(a_staged_argument_arrives_whole) {
    StagedArgument sent = {{.name = "x", .memory = MEMORY_MANAGED, .lanes = 4},
                           12,
                           .fill = {FILL_RAMP, -1, 0.5, 3, 9, 1, {7}, {-1e30}}};
    json_auto_t *json = codec_encode(
        &REQUEST_BODY_CODEC,
        &(RequestBody){WORKER_STAGE, {RUN_SAMPLED, .schedule = UINT64_MAX}, .stage = {&sent, 1}});
    RequestBody body;
    ck_assert(codec_decode(&REQUEST_BODY_CODEC, json, &body, &(Error){0}));
    ck_assert(body.op == WORKER_STAGE && body.mode.depth == RUN_SAMPLED && body.mode.schedule == UINT64_MAX);
    ck_assert_uint_eq(body.stage.argument_count, 1);
    const StagedArgument *got = body.stage.arguments;
    ck_assert_str_eq(got->argument.name, "x");
    ck_assert(got->argument.memory == MEMORY_MANAGED && got->argument.lanes == 4 && got->count == 12);
    ck_assert(got->fill.kind == FILL_RAMP && got->fill.a == -1 && got->fill.b == 0.5 &&
              got->fill.length == 3 && got->fill.steps == 9);
    ck_assert(got->fill.planted_count == 1 && got->fill.planted_at[0] == 7 && got->fill.planted[0] == -1e30);
    codec_free(&REQUEST_BODY_CODEC, &body);
}
END_TEST

// This kind of socket keeps each write apart.
START_TEST(a_short_message_is_sent_in_one_piece) {
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    ck_assert(wire_send_text(ends[0], "[1]", NULL, 0));
    char piece[100];
    ck_assert_int_eq(read(ends[1], piece, sizeof piece), sizeof(WireHeader) + 3);
    ck_assert_mem_eq(piece + sizeof(WireHeader), "[1]", 3);
    close(ends[0]);
    close(ends[1]);
}
END_TEST

SUITE(messages) {
    tcase_add_test(tests, a_short_message_is_sent_in_one_piece);
    tcase_add_loop_test(tests, an_observation_keeps_exactly_its_documented_keys, 0, COUNT_OF(DOCUMENTED));
    tcase_add_loop_test(tests, a_malformed_reply_is_an_error_that_names_the_key, 0, COUNT_OF(MALFORMED));
    tcase_add_test(tests, a_staged_argument_arrives_whole);
}
