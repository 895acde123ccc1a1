#include "judge/session.h"

#include "base/fields.h"
#include "base/file.h"

// For the worker's own steps, on a machine that a whole class may be loading.
static const double HOUSEKEEPING_SECONDS = 120;

json_t *session_require(Session *session, json_t *request, const char *text, Error *error) {
    return worker_require(&session->worker,
                          (Request){request, text, text ? strlen(text) : 0, HOUSEKEEPING_SECONDS}, error);
}

bool session_open(Session *session, const Submission *submission, Backend backend, const BuildRequest *built,
                  Error *error) {
    *session = (Session){.backend = backend, .submission = submission};
    if (!worker_start(&session->worker, error)) return false;
    AUTO_FREE char *simulator = path_beside_program("libcudalab-sim.so");
    json_t *request =
        json_pack("{sssssssisi}", "op", "start", "backend", backend_name(backend), "source_name", built->name,
                  "runtime_version", built->toolkit->version, "architecture", built->ptx_architecture);
    json_auto_t *reply = session_require(session, request,
                                         backend == BACKEND_SIM ? simulator : built->toolkit->runtime, error);
    session->free_bytes = field_integer(reply, "free_bytes");
    return reply != NULL;
}

void session_finish(Session *session) {
    if (session->worker.process.pid) process_stop(&session->worker.process, 0);
}

void session_close(Session *session) {
    worker_stop(&session->worker);
}

static json_t *run_request(Session *session, Request request, const Subject *subject, Outcome *outcome,
                           Error *error) {
    Reply reply;
    bool ok = worker_ask(&session->worker, request, &reply, error);
    if (ok) outcome_read_run(outcome, &reply, subject);
    json_t *message = !ok ? NULL : reply.message ? json_incref(reply.message) : json_object();
    reply_free(&reply);
    return message;
}

json_t *session_run(Session *session, json_t *request, const Subject *subject, Outcome *outcome,
                    Error *error) {
    return run_request(session, (Request){.message = request, .seconds = subject->seconds}, subject, outcome,
                       error);
}

// Loading runs the constructors of the learner's global variables, so it too can crash or hang.
json_t *session_load(Session *session, const Subject *subject, Outcome *outcome, Error *error) {
    enum { LOADING_SECONDS = 10 };
    Request request = {json_pack("{sssb}", "op", "load", "traced", subject->traced), subject->object,
                       strlen(subject->object), subject->seconds + LOADING_SECONDS};
    json_t *reply = run_request(session, request, subject, outcome, error);
    outcome_read_load(outcome, reply, session->backend == BACKEND_SIM);
    return reply;
}

json_t *session_stage_request(const Signature *signature, const Case *staged, Text *inputs) {
    json_t *arguments = json_array();
    for (size_t i = 0; i < signature->count; i++) {
        const CaseValue *value = &staged->values[i];
        text_append(inputs, value->input.data, array_bytes(&value->input));
        // Copies, because two threads stage the same case and jansson marks what it is printing.
        json_array_append_new(arguments, json_pack("{sosIsIso*}", "argument",
                                                   json_deep_copy(signature->arguments[i].description),
                                                   "count", (json_int_t)value->count, "input_bytes",
                                                   (json_int_t)array_bytes(&value->input), "fill",
                                                   json_deep_copy(value->fill)));
    }
    return json_pack("{ssso}", "op", "stage", "arguments", arguments);
}

bool session_stage(Session *session, const Signature *signature, const Case *staged, Error *error) {
    AUTO_TEXT Text inputs = {0};
    json_t *message = session_stage_request(signature, staged, &inputs);
    Request request = {message, inputs.data, inputs.length, HOUSEKEEPING_SECONDS};
    json_auto_t *reply = worker_require(&session->worker, request, error);
    return reply != NULL;
}

bool session_fetch(Session *session, Slice slice, Array *numbers, Outcome *outcome, Error *error) {
    json_t *request = json_pack("{sssIsIsIsI}", "op", "fetch", "argument", (json_int_t)slice.argument,
                                "start", (json_int_t)slice.start, "stride", (json_int_t)slice.stride, "count",
                                (json_int_t)slice.count);
    Reply reply;
    bool ok = worker_ask(&session->worker, (Request){.message = request, .seconds = HOUSEKEEPING_SECONDS},
                         &reply, error);
    if (ok) outcome_read_run(outcome, &reply, &(Subject){.seconds = HOUSEKEEPING_SECONDS});
    numbers->count = reply.payload.length / element_size(numbers->element);
    numbers->data = text_take(&reply.payload);
    reply_free(&reply);
    return ok;
}
