#include "toolchain/build.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "toolchain/cache.h"
#include "toolchain/glue.h"

static const double BUILD_SECONDS = 600;
static const char OUTPUT[] = "cudalab-output", HEADER[] = "thrust_on_cpu.h",
                  NEIGHBOURS[] = "cudalab-neighbours";
enum { OBJECT_LIMIT = 1 << 30, MOST_INCLUDES = 64 };

// Everything that a build consists of. The key is a hash of just this, and of the toolkit.
typedef struct {
    Strings names, texts; // the files to write
    Strings argv;
    Strings included; // local headers, which stay where they are
    Text key;
} Plan;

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

static void plan_file(Plan *plan, const char *name, const char *text) {
    strings_add(&plan->names, name);
    strings_add(&plan->texts, text);
    cache_key_add(&plan->key, name);
    cache_key_add(&plan->key, text);
}

static bool plan_support_file(Plan *plan, const char *name, const char *as, Error *error) {
    AUTO_FREE char *text = build_support_text(name, error);
    if (text) plan_file(plan, as, text);
    return text != NULL;
}

// Follows #include "..." so that editing a header beside the source changes the key.
static void plan_includes(Plan *plan, const char *text, const char *folder) {
    for (const char *at = text; (at = strstr(at, "include")) && plan->included.count < MOST_INCLUDES;) {
        at += strlen("include");
        at += strspn(at, " \t");
        if (*at != '"') continue;
        AUTO_FREE char *name = alloc_substring(at + 1, strcspn(at + 1, "\"\n"));
        AUTO_FREE char *written = *name == '/' ? alloc_string(name) : path_join(folder, name);
        AUTO_FREE char *path = realpath(written, NULL);
        if (!path || strings_contain(&plan->included, path)) continue;
        Error unreadable = {0}; // the compiler will say so, with a line
        AUTO_FREE char *header = file_read_text(path, &unreadable), *header_folder = path_folder(path);
        error_clear(&unreadable);
        strings_add(&plan->included, path);
        cache_key_add(&plan->key, header);
        if (header) plan_includes(plan, header, header_folder);
    }
}

static void plan_nvcc(Plan *plan, const BuildRequest *request) {
    Strings *argv = &plan->argv;
    int ptx = request->ptx_architecture, real = request->real_architecture;
    STRINGS_ADD(argv, request->toolkit->nvcc, "-ccbin", request->toolkit->host_compiler, "-std=c++17", "-O2",
                "--extended-lambda", "--expt-relaxed-constexpr", "-lineinfo", "-Wno-deprecated-gpu-targets");
    // The worker supplies the runtime, real or simulated, so none is linked.
    STRINGS_ADD(argv, "-cudart", "none", "--no-device-link", "-shared", "-Xfatbin", "--compress=false");
    // Line tables and whole stacks lead from a host call back to the learner's line.
    STRINGS_ADD(argv, "-Xcompiler", "-fPIC,-g1,-fno-optimize-sibling-calls", "-Xlinker", "-Bsymbolic");
    strings_adopt(argv, alloc_format("-gencode=arch=compute_%d,code=compute_%d", ptx, ptx));
    if (real) strings_adopt(argv, alloc_format("-gencode=arch=compute_%d,code=sm_%d", ptx, real));
    if (request->for_debugger) STRINGS_ADD(argv, "-G", "-Xcompiler", "-g2,-O0");
    // Otherwise only a warning, and the call is silently dropped from the GPU's code.
    if (request->signature) STRINGS_ADD(argv, "--Werror", "cross-execution-space-call");
    if (plan->included.count) strings_adopt(argv, alloc_format("-Xcompiler=-iquote,%s", NEIGHBOURS));
}

static void plan_cpu(Plan *plan, const BuildRequest *request) {
    Strings *argv = &plan->argv;
    const Strings *folders = &request->toolkit->include_folders;
    STRINGS_ADD(argv, request->toolkit->host_compiler, "-std=c++17",
                request->kind == BUILD_CPU ? "-O2" : "-O0", "-w", "-fPIC",
                "-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP", "-D__host__=", "-D__device__=");
    for (size_t i = 0; i < folders->count; i++) STRINGS_ADD(argv, "-isystem", folders->items[i]);
    if (plan->included.count) STRINGS_ADD(argv, "-iquote", NEIGHBOURS);
    if (request->kind == BUILD_CPU_QUICK) STRINGS_ADD(argv, "-include", HEADER);
    if (request->kind == BUILD_CPU_HEADER)
        STRINGS_ADD(argv, "-x", "c++-header");
    else
        STRINGS_ADD(argv, "-shared", "-x", "c++");
}

static bool plan_build(Plan *plan, const BuildRequest *request, Error *error) {
    text_append(&plan->key, request->toolkit->identity.data, request->toolkit->identity.length);
    bool on_header = request->kind == BUILD_CPU_QUICK || request->kind == BUILD_CPU_HEADER;
    if (on_header && !plan_support_file(plan, HEADER, HEADER, error)) return false;
    if (request->source) plan_file(plan, request->name, request->source);
    if (request->source && request->folder) plan_includes(plan, request->source, request->folder);
    if (request->signature) {
        AUTO_FREE char *glue = glue_generate(request->signature, request->name);
        if (!plan_support_file(plan, "glue.h", "cudalab-glue.h", error)) return false;
        plan_file(plan, GLUE_UNIT, glue);
    }
    (request->kind == BUILD_CUDA ? plan_nvcc : plan_cpu)(plan, request);
    STRINGS_ADD(&plan->argv, plan->names.items[plan->names.count - 1], "-o", OUTPUT);
    for (size_t i = 0; i < plan->argv.count; i++) cache_key_add(&plan->key, plan->argv.items[i]);
    return true;
}

static void plan_free(Plan *plan) {
    strings_free(&plan->names);
    strings_free(&plan->texts);
    strings_free(&plan->argv);
    strings_free(&plan->included);
    text_free(&plan->key);
}

static bool link_in(const char *scratch, const char *name, const char *target, Error *error) {
    AUTO_FREE char *path = path_join(scratch, name);
    return symlink(target, path) == 0 || error_errno(error, "cannot write %s", path);
}

static bool link_header(const BuildRequest *request, const char *scratch, Error *error) {
    Build header = {0};
    AUTO_FREE char *name = alloc_format("%s.gch", HEADER);
    bool ok =
        build_run(&(BuildRequest){.toolkit = request->toolkit, .kind = BUILD_CPU_HEADER}, &header, error) &&
        (!header.succeeded || link_in(scratch, name, header.object, error));
    build_free(&header);
    return ok;
}

static bool lay_out(const Plan *plan, const BuildRequest *request, const char *scratch, Error *error) {
    for (size_t i = 0; i < plan->names.count; i++) {
        AUTO_FREE char *path = path_join(scratch, plan->names.items[i]);
        if (!file_write(path, plan->texts.items[i], strlen(plan->texts.items[i]), error)) return false;
    }
    AUTO_FREE char *folder = plan->included.count ? path_absolute(request->folder) : NULL;
    if (folder && !link_in(scratch, NEIGHBOURS, folder, error)) return false;
    return request->kind != BUILD_CPU_QUICK || link_header(request, scratch, error);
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

// The log is stored last: where it exists, the outcome is complete.
static bool compile_in(const char *scratch, const Plan *plan, const Build *build, Error *error) {
    AUTO_FREE char *temporary = alloc_format("TMPDIR=%s", scratch), *output = path_join(scratch, OUTPUT);
    const char *environment[] = {temporary, "LC_ALL=C", NULL};
    AUTO_TEXT Text log = {0}, object = {0};
    int status;
    Command command = {.argv = plan->argv.items, .folder = scratch, .environment = environment};
    if (!process_run(&command, BUILD_SECONDS, &log, &status, error)) return false;
    if (status != 0 && blame_machine(text_view(&log), status, error)) return false;
    if (status == 0 && !(file_read(output, OBJECT_LIMIT, &object, error) &&
                         file_replace(build->object, object.data, object.length, error)))
        return false;
    text_add(&log, status == 0 ? "The build succeeded.\n" : "The build failed.\n");
    return file_replace(build->log_path, log.data, log.length, error);
}

static bool compile(const Plan *plan, const BuildRequest *request, const Build *build, Error *error) {
    AUTO_FREE char *scratch = file_make_scratch_folder(error);
    if (!scratch) return false;
    bool ok = lay_out(plan, request, scratch, error) && compile_in(scratch, plan, build, error);
    file_remove_tree(scratch);
    cache_trim();
    return ok;
}

static bool recall(Build *build) {
    AUTO_TEXT Text log = {0};
    Error missing = {0};
    bool found = cache_has(build->log_path) && file_read(build->log_path, OBJECT_LIMIT, &log, &missing);
    error_clear(&missing);
    for (size_t i = 0; i < log.length; i++)
        if (!log.data[i]) log.data[i] = ' ';
    build->succeeded = string_ends_with(text_view(&log), "The build succeeded.\n");
    if (!found || (build->succeeded && !cache_has(build->object))) return false;
    build->log = text_take(&log);
    return true;
}

static bool locate(Plan *plan, const BuildRequest *request, Build *build, Error *error) {
    *build = (Build){0};
    AUTO_FREE char *entry = plan_build(plan, request, error) ? cache_entry(&plan->key, error) : NULL;
    if (!entry) return false;
    build->object = alloc_format("%s.%s", entry, request->kind == BUILD_CPU_HEADER ? "gch" : "so");
    build->log_path = alloc_format("%s.log", entry);
    return true;
}

// Under a lock, so that two runners who want the same object share one compile.
static bool compile_once(const Plan *plan, const BuildRequest *request, Build *build, Error *error) {
    AUTO_FREE char *lock_path = alloc_format("%s.lock", build->object);
    int lock = file_lock(lock_path, error);
    if (lock < 0) return false;
    bool ok = recall(build) || (compile(plan, request, build, error) &&
                                (recall(build) || error_set(error, "cannot read %s", build->log_path)));
    unlink(lock_path);
    close(lock);
    return ok;
}

bool build_run(const BuildRequest *request, Build *build, Error *error) {
    Plan plan = {0};
    bool ok =
        locate(&plan, request, build, error) && (recall(build) || compile_once(&plan, request, build, error));
    plan_free(&plan);
    return ok;
}

bool build_is_cached(const BuildRequest *request) {
    Plan plan = {0};
    Build build;
    Error ignored = {0};
    bool cached = locate(&plan, request, &build, &ignored) && recall(&build);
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
