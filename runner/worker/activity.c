#include "worker/activity.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/fields.h"
#include "base/utf8.h"

// The runner builds without CUDA's headers. CUPTI revises its records by adding to their ends, so these
// leading fields hold for every version.
enum { RECORD_COPY = 1, RECORD_SET = 2, RECORD_DRIVER = 4, RECORD_RUNTIME = 5, RECORD_KERNEL = 10 };
enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST, HOST_TO_ARRAY, ARRAY_TO_HOST };
enum { DOMAIN_DRIVER = 1, DOMAIN_RUNTIME = 2, FLUSH_FORCED = 1 };

typedef union {
    uint32_t kind;
    struct {
        uint32_t kind, id;
        uint64_t start, end;
    } call;
    struct {
        uint32_t kind;
        uint8_t direction, unused[3];
        uint64_t bytes, start, end;
        uint32_t device, context, stream;
    } copy; // or a set
    struct {
        uint32_t kind, unused[3];
        uint64_t start, end, completed;
        uint32_t device, context, stream, shape[11];
        int64_t grid;
        const char *name;
    } kernel;
} Record;

typedef struct {
    const char *kind, *name;
    uint64_t start, end, bytes;
    int64_t stream; // negative for a call
} Span;

enum { BUFFER_BYTES = 4 << 20, MOST_SPANS = 50000 };

// CUPTI's callbacks take no context, and may come from a thread of its own.
static struct {
    void *library;
    const char *problem;
    bool recording;
    uint64_t marks[2];
    size_t mark_count;
    pthread_mutex_t lock;
    Span *spans;
    size_t count;
} activity = {.lock = PTHREAD_MUTEX_INITIALIZER};

// A function of CUPTI's, by its name and the types of its parameters.
#define CUPTI(name, ...) ((int (*)(__VA_ARGS__))dlsym(activity.library, "cupti" name))

static const char *copy_kind(uint8_t direction) {
    return direction == HOST_TO_DEVICE || direction == HOST_TO_ARRAY   ? "upload"
           : direction == DEVICE_TO_HOST || direction == ARRAY_TO_HOST ? "download"
                                                                       : "copy";
}

static const char *call_name(const Record *record) {
    const char *name = NULL;
    CUPTI("GetCallbackName", int, uint32_t, const char **)
    (record->kind == RECORD_DRIVER ? DOMAIN_DRIVER : DOMAIN_RUNTIME, record->call.id, &name);
    return name;
}

static Span span_of(const Record *record) {
    switch (record->kind) {
    case RECORD_DRIVER:
    case RECORD_RUNTIME:
        return (Span){"call", call_name(record), record->call.start, record->call.end, 0, -1};
    case RECORD_KERNEL:
        return (Span){"kernel", record->kernel.name,  record->kernel.start, record->kernel.end,
                      0,        record->kernel.stream};
    case RECORD_COPY:
    case RECORD_SET:
        return (Span){record->kind == RECORD_SET ? "set" : copy_kind(record->copy.direction),
                      NULL,
                      record->copy.start,
                      record->copy.end,
                      record->copy.bytes,
                      record->copy.stream};
    default: return (Span){0};
    }
}

static void provide_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = alloc_zeroed(*size = BUFFER_BYTES, 1);
    *most_records = 0;
}

static void read_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled) {
    (void)context, (void)stream, (void)size;
    int (*next)(uint8_t *, size_t, Record **) = CUPTI("ActivityGetNextRecord", uint8_t *, size_t, Record **);
    pthread_mutex_lock(&activity.lock);
    for (Record *record = NULL; activity.count < MOST_SPANS && next(buffer, filled, &record) == 0;) {
        Span span = span_of(record);
        if (span.kind && span.start && span.end >= span.start)
            *ARRAY_PUSH(activity.spans, activity.count) = span;
    }
    pthread_mutex_unlock(&activity.lock);
    free(buffer);
}

static const char *open_cupti(const char *path) {
    static const int WANTED[] = {RECORD_KERNEL, RECORD_COPY, RECORD_SET, RECORD_RUNTIME, RECORD_DRIVER};
    if (!(activity.library = dlopen(path, RTLD_NOW))) return dlerror();
    int status = CUPTI("ActivityRegisterCallbacks", void *, void *)(provide_buffer, read_buffer);
    for (size_t i = 0; !status && i < COUNT_OF(WANTED); i++) status = CUPTI("ActivityEnable", int)(WANTED[i]);
    const char *problem = "it gave no reason";
    if (status) CUPTI("GetResultString", int, const char **)(status, &problem);
    return status ? problem : NULL;
}

void activity_begin(const char *cupti_path) {
    if (!activity.library && !activity.problem) activity.problem = alloc_string(open_cupti(cupti_path));
    activity.recording = true;
    activity.mark_count = 0;
}

void activity_mark(void) {
    if (activity.recording && !activity.problem && activity.mark_count < COUNT_OF(activity.marks))
        CUPTI("GetTimestamp", uint64_t *)(&activity.marks[activity.mark_count++]);
}

static double since_start(uint64_t nanoseconds) {
    return (double)(nanoseconds - activity.marks[0]) / 1e6;
}

// CUPTI has its own numbers for streams. Before each run the runner clears the cache in the default one.
static int64_t default_stream(void) {
    const Span *latest = NULL;
    for (const Span *span = activity.spans; span < activity.spans + activity.count; span++)
        if (span->stream >= 0 && span->start < activity.marks[0] && (!latest || span->start > latest->start))
            latest = span;
    return latest ? latest->stream : -1;
}

static json_t *list_spans(void) {
    json_t *spans = json_array();
    int64_t usual = default_stream();
    for (const Span *span = activity.spans; span < activity.spans + activity.count; span++) {
        if (span->start < activity.marks[0] ||
            (strcmp(span->kind, "call") == 0 && span->start >= activity.marks[1]))
            continue;
        json_t *stream = span->stream < 0 ? NULL : json_integer(span->stream == usual ? 0 : span->stream + 1);
        json_array_append_new(spans, json_pack("{sssfsfsIsoso*}", "kind", span->kind, "start",
                                               since_start(span->start), "end", since_start(span->end),
                                               "bytes", (json_int_t)span->bytes, "name",
                                               utf8_json(span->name), "stream", stream));
    }
    return spans;
}

json_t *activity_end(void) {
    if (!activity.recording) return NULL;
    activity.recording = false;
    if (activity.problem) return json_pack("{so}", "problem", utf8_json(activity.problem));
    CUPTI("ActivityFlushAll", uint32_t)(FLUSH_FORCED);
    pthread_mutex_lock(&activity.lock);
    json_t *seen = json_pack("{sfsbso}", "returned", since_start(activity.marks[1]), "truncated",
                             activity.count == MOST_SPANS, "spans", list_spans());
    activity.count = 0;
    pthread_mutex_unlock(&activity.lock);
    return seen;
}
