// A worker on one back end, and the requests that the judge makes of it. False means that the machine
// failed; whatever the learner's code did goes into the Outcome.
#pragma once

#include "course/cases.h"
#include "judge/submission.h"

typedef struct {
    Worker worker;
    Backend backend;
    const Submission *submission;
    size_t free_bytes;
} Session;

typedef struct {
    size_t argument, start, stride, count;
} Slice;

bool session_open(Session *session, const Submission *submission, Backend backend, const BuildRequest *built,
                  Error *error);
// Lets the worker go, and with it the card. What it printed stays until the session is closed.
void session_finish(Session *session);
void session_close(Session *session); // also if it never opened

// Objects get slots from 0, in the order they are loaded. Returns a new reference to the reply, or NULL.
json_t *session_load(Session *session, const Subject *subject, Outcome *outcome, Error *error);
bool session_stage(Session *session, const Signature *signature, const Case *staged, Error *error);
json_t *session_stage_request(const Signature *signature, const Case *staged, Text *inputs);
// Takes the request's reference. Returns a new one to the reply ({} if there was none), or NULL.
json_t *session_run(Session *session, json_t *request, const Subject *subject, Outcome *outcome,
                    Error *error);
// The caller frees numbers->data.
bool session_fetch(Session *session, Slice slice, Array *numbers, Outcome *outcome, Error *error);
// Takes the request's reference; `text` may be NULL. Runs none of the learner's code.
json_t *session_require(Session *session, json_t *request, const char *text, Error *error);
