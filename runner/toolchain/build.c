#include "toolchain/build.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/task.h"
#include "toolchain/cache.h"
#include "toolchain/lean.h"
#include "toolchain/plan.h"

static const char SUCCESS[] = "The build succeeded.\n";
static const double BUILD_SECONDS = 600, YIELD_POLL_SECONDS = 0.01;
enum { OBJECT_LIMIT = 1 << 30, CORES_FOR_ALL_AT_ONCE = 4 };

// A compile under way.
typedef struct {
    const BuildRequest *request;
    const Plan *plan;
    const Build *build;
    Build headers;
    char *scratch;
    Phases phases;
    _Atomic bool host_is_done;
} Job;

char *build_safe_name(const char *path) {
    const char *name = path_name(path);
    char *safe =
        alloc_format("%.100s%s", name, string_ends_with(name, ".cu") && strlen(name) <= 100 ? "" : ".cu");
    for (char *c = safe; *c; c++)
        if ((unsigned char)*c > 127 || (!isalnum((unsigned char)*c) && (c == safe || !strchr(".-", *c))))
            *c = '_';
    return safe;
}

char *build_support_text(const char *name, Error *error) {
    AUTO_FREE char *folder = path_beside_program("share/support");
    AUTO_FREE char *path = path_join(folder, name);
    return file_read_text(path, error);
}

BuildRequest build_headers_for(const BuildRequest *request) {
    BuildRequest headers = {
        .toolkit = request->toolkit, .kind = BUILD_CPU_HEADER, .urgency = request->urgency};
    if (!build_is_lean(request->kind)) return headers;
    headers.kind = BUILD_LEAN_HEADERS;
    headers.source = request->source;
    headers.ptx_architecture = request->ptx_architecture;
    return headers;
}

static bool link_in(const char *scratch, const char *name, const char *target, Error *error) {
    AUTO_FREE char *path = path_join(scratch, name);
    return symlink(target, path) == 0 || error_errno(error, "cannot write %s", path);
}

// g++ can do without its precompiled header, but a lean build has nothing else.
static bool provide_headers(Job *job, Error *error) {
    BuildKind kind = job->request->kind;
    if (kind != BUILD_CPU_QUICK && !build_is_lean(kind)) return true;
    BuildRequest request = build_headers_for(job->request);
    if (!build_run(&request, &job->headers, error)) return false;
    if (!job->headers.succeeded)
        return kind == BUILD_CPU_QUICK || error_set(error, "the headers do not compile");
    return kind != BUILD_CPU_QUICK ||
           link_in(job->scratch, PLAN_CPU_HEADER ".gch", job->headers.object, error);
}

static bool lay_out(Job *job, Error *error) {
    const Plan *plan = job->plan;
    for (size_t i = 0; i < plan->names.count; i++) {
        AUTO_FREE char *path = path_join(job->scratch, plan->names.items[i]);
        if (!file_write(path, plan->texts.items[i], strlen(plan->texts.items[i]), error)) return false;
    }
    AUTO_FREE char *folder = plan->included.count ? path_absolute(job->request->folder) : NULL;
    return (!folder || link_in(job->scratch, PLAN_NEIGHBOURS, folder, error)) && provide_headers(job, error);
}

// Failures that are no fault of the source, and so must not be remembered.
static bool blame_machine(const char *log, int status, Error *error) {
    static const char *const SIGNS[] = {"No space left on device",
                                        "Disk quota exceeded",
                                        "File size limit exceeded",
                                        "File too large",
                                        "Cannot allocate memory",
                                        "out of memory",
                                        "died due to signal",
                                        "Killed signal",
                                        "nvcc fatal",
                                        "Could not open output file",
                                        "error while writing",
                                        "Read-only file system"};
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++) {
        const char *sign = strstr(log, SIGNS[i]), *line = sign;
        while (line && line > log && line[-1] != '\n') line--;
        bool quotes_source = line && *line == ' ';
        if (line && !quotes_source)
            return !error_set(error, "the compiler could not do its work: %.*s", (int)strcspn(line, "\n"),
                              line);
    }
    if (WIFEXITED(status) && strcasestr(log, "error")) return false;
    return !error_set(error, "the compiler stopped without saying why: %.300s", log);
}

bool build_cores_are_few(void) {
    return task_usable_cores() < CORES_FOR_ALL_AT_ONCE;
}

// With few cores, the device's side lets a first look go ahead of it, until the host's side frees a core.
static bool run_side(void *context, Side side, Transcript *transcript, Error *error) {
    Job *job = context;
    const _Atomic bool *looking =
        side == SIDE_DEVICE && build_cores_are_few() ? job->request->look_is_building : NULL;
    while (looking && *looking && !job->host_is_done)
        if (task_poll(NULL, 0, clock_seconds() + YIELD_POLL_SECONDS) == POLL_CANCELLED)
            return error_interrupted(error);
    bool ok = phases_run_from(&job->phases, &job->phases.sides[side], 0, transcript, error);
    if (side == SIDE_HOST) job->host_is_done = true;
    return ok;
}

// A script may give its nvcc surroundings that the list of phases does not show, such as a container.
static bool is_script(const char *program) {
    char start[2] = "";
    FILE *file = fopen(program, "rbe");
    bool unreadable = !file || fread(start, sizeof start, 1, file) != 1;
    if (file) fclose(file);
    return unreadable || memcmp(start, "#!", sizeof start) == 0;
}

static bool run_nvcc(Job *job, Transcript *transcript, Error *error) {
    Phases *phases = &job->phases;
    if (!is_script(job->request->toolkit->nvcc) && !phases_find(phases, &job->plan->argv, transcript, error))
        return false;
    if (!phases->are_known) return phases_run_program(phases, job->plan->argv.items, transcript, error);
    return phases_run_sides(run_side, job, transcript, error) &&
           phases_run_from(phases, &phases->rest, 0, transcript, error);
}

static bool run_lean(Job *job, const char *output, Transcript *transcript, Error *error) {
    const BuildRequest *request = job->request;
    if (!phases_find(&job->phases, &job->plan->argv, transcript, error)) return false;
    if (!job->phases.are_known) return error_set(error, "this nvcc works in an unknown way");
    if (request->kind == BUILD_LEAN_HEADERS)
        return lean_store_headers(&job->phases, output, transcript, error);
    LeanBuild lean = {job->headers.object, request->source, request->toolkit->host_compiler, PLAN_OBJECT,
                      request->kind == BUILD_LEAN ? PLAN_OUTPUT : NULL};
    return lean_compile(&job->phases, &lean, transcript, error) &&
           (lean.output || file_write(output, "", 0, error));
}

// A failure holds only until a library that the source includes is installed or replaced.
static char *failure_line(const BuildRequest *request) {
    return alloc_format("The build failed (installed headers: %016" PRIx64 ").\n",
                        plan_installed_headers(request));
}

// The log is stored last: where it exists, the outcome is complete.
static bool store(const Job *job, const char *output, Transcript *transcript, Error *error) {
    const Build *build = job->build;
    AUTO_TEXT Text object = {0};
    Text *log = &transcript->log;
    if (transcript->status ? blame_machine(text_view(log), transcript->status, error)
                           : !(file_read(output, OBJECT_LIMIT, &object, error) &&
                               file_replace(build->object, object.data, object.length, error)))
        return false;
    AUTO_FREE char *failure = transcript->status ? failure_line(job->request) : NULL;
    text_add(log, failure ? failure : SUCCESS);
    return file_replace(build->log_path, log->data, log->length, error);
}

static bool run_compilers(void *context, Error *error) {
    Job *job = context;
    BuildKind kind = job->request->kind;
    AUTO_FREE char *output = path_join(job->scratch, PLAN_OUTPUT);
    Transcript transcript = {0};
    job->phases = (Phases){.folder = job->scratch, .deadline = clock_seconds() + BUILD_SECONDS};
    bool ran = build_is_for_cpu(kind)
                   ? phases_run_program(&job->phases, job->plan->argv.items, &transcript, error)
               : kind == BUILD_CUDA ? run_nvcc(job, &transcript, error)
                                    : run_lean(job, output, &transcript, error);
    bool ok = ran && store(job, output, &transcript, error);
    phases_free(&job->phases);
    text_free(&transcript.log);
    return ok;
}

static bool compile(const Plan *plan, const BuildRequest *request, const Build *build, Error *error) {
    Job job = {request, plan, build, .scratch = file_make_scratch_folder(error)};
    if (!job.scratch) return false;
    bool ok = lay_out(&job, error) &&
              compile_turn_run(&(CompileTurn){request->urgency, request->place, run_compilers, &job}, error);
    file_remove_tree(job.scratch);
    free(job.scratch);
    build_free(&job.headers);
    if (request->urgency != COMPILE_IF_FREE)
        cache_trim(); // a first look is in a hurry, and a build follows it
    return ok;
}

static bool recall(const BuildRequest *request, Build *build) {
    AUTO_TEXT Text log = {0};
    Error missing = {0};
    bool found = cache_has(build->log_path) && file_read(build->log_path, OBJECT_LIMIT, &log, &missing);
    error_clear(&missing);
    for (size_t i = 0; i < log.length; i++)
        if (!log.data[i]) log.data[i] = ' ';
    build->succeeded = string_ends_with(text_view(&log), SUCCESS);
    if (!found || (build->succeeded && !cache_has(build->object))) return false;
    if (!build->succeeded && !cache_is_shared(build->log_path)) {
        AUTO_FREE char *failure = failure_line(request);
        if (!string_ends_with(text_view(&log), failure)) return false;
    }
    build->log = text_take(&log);
    return true;
}

static bool locate(Plan *plan, const BuildRequest *request, Build *build, Error *error) {
    *build = (Build){0};
    AUTO_FREE char *entry = plan_build(plan, request, error) ? cache_entry(&plan->key, error) : NULL;
    if (!entry) return false;
    build->object = alloc_format("%s.%s", entry,
                                 request->kind == BUILD_CPU_HEADER     ? "gch"
                                 : request->kind == BUILD_LEAN_HEADERS ? "headers"
                                                                       : "so");
    build->log_path = alloc_format("%s.log", entry);
    return true;
}

static bool compile_and_recall(const Plan *plan, const BuildRequest *request, Build *build, Error *error) {
    return compile(plan, request, build, error) &&
           (recall(request, build) || error_set(error, "cannot read %s", build->log_path));
}

// Where a class shares one login, somebody's Ctrl-Z must not keep the others from a solution or a baseline.
static bool holder_is_suspended(int lock) {
    pid_t holder;
    return pread(lock, &holder, sizeof holder, 0) == sizeof holder && process_is_suspended(holder);
}

// Under a lock, so that two runners who want the same object share one compile. A first look must not wait
// for a lock, and nobody may wait behind a build that runs at low priority, so those two take none.
static bool compile_once(const Plan *plan, const BuildRequest *request, Build *build, Error *error) {
    if (request->urgency != COMPILE_IN_TURN) return compile_and_recall(plan, request, build, error);
    AUTO_FREE char *lock_path = alloc_format("%s.lock", build->object);
    int lock = file_lock_unless(lock_path, holder_is_suspended, error);
    if (lock < 0) return false;
    bool ok = (pwrite(lock, &(pid_t){getpid()}, sizeof(pid_t), 0) >= 0 ||
               error_errno(error, "cannot write %s", lock_path)) &&
              (recall(request, build) || compile_and_recall(plan, request, build, error));
    unlink(lock_path);
    close(lock);
    return ok;
}

bool build_run(const BuildRequest *request, Build *build, Error *error) {
    Plan plan = {0};
    bool ok = locate(&plan, request, build, error) &&
              (recall(request, build) || compile_once(&plan, request, build, error));
    plan_free(&plan);
    return ok;
}

bool build_is_cached(const BuildRequest *request) {
    Plan plan = {0};
    Build build;
    Error ignored = {0};
    bool cached = locate(&plan, request, &build, &ignored) && recall(request, &build);
    error_clear(&ignored);
    build_free(&build);
    plan_free(&plan);
    return cached;
}

void build_free(Build *build) {
    free(build->object);
    free(build->log_path);
    free(build->log);
    *build = (Build){0};
}
