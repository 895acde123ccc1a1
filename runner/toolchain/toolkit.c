#include "toolchain/toolkit.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/fields.h"
#include "base/file.h"
#include "base/process.h"
#include "base/task.h"
#include "site/site.h"
#include "toolchain/cache.h"

static const double PROBE_SECONDS = 120;

// In order of preference. The last two are conda-forge's names for the compiler that it installs with nvcc.
static const char *const HOST_COMPILERS[] = {"g++",
                                             "g++-15",
                                             "g++-14",
                                             "g++-13",
                                             "g++-12",
                                             "g++-11",
                                             "g++-10",
                                             "g++-9",
                                             "clang++",
                                             "x86_64-conda-linux-gnu-g++",
                                             "aarch64-conda-linux-gnu-g++"};

char *toolkit_remedy(void) {
    AUTO_FREE char *setup = path_beside_program("share/tools/setup");
    const char *quote = strchr(setup, ' ') ? "'" : "";
    return alloc_format("`%s%s%s toolkit` installs one in your home folder, without root.", quote, setup,
                        quote);
}

static char *named_nvcc(const char *name, const char *named_by, Error *error) {
    char *path = path_search(name);
    if (!path) error_set(error, "%s names %s, but there is no nvcc to run there", named_by, name);
    return path;
}

static char *find_nvcc(Error *error) {
    const char *chosen = getenv("CUDALAB_NVCC"), *cuda_home = getenv("CUDA_HOME");
    if (chosen && *chosen) return named_nvcc(chosen, "CUDALAB_NVCC", error);
    if (site_get()->nvcc) return named_nvcc(site_get()->nvcc, site_get()->path, error);
    AUTO_FREE char *data = path_from_environment("XDG_DATA_HOME", ".local/share");
    AUTO_FREE char *ours = path_join(data, "cudalab/toolkit/bin/nvcc");
    AUTO_FREE char *at_home = cuda_home ? path_join(cuda_home, "bin/nvcc") : NULL;
    // Ours comes first: it is installed only when the machine's own is missing or too old.
    const char *const places[] = {ours, "nvcc", at_home, "/usr/local/cuda/bin/nvcc"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *path = places[i] ? path_search(places[i]) : NULL;
        if (path) return path;
    }
    AUTO_FREE char *remedy = toolkit_remedy();
    error_set(error,
              "nvcc, the CUDA compiler, was not found. If you have a toolkit of CUDA 12.8 or later, put its "
              "bin folder on your PATH. If not, %s",
              remedy);
    return NULL;
}

static bool ask_nvcc(const char *nvcc, const char *const *arguments, Text *output, Error *error) {
    AUTO_STRINGS Strings argv = {0};
    strings_add(&argv, nvcc);
    strings_add_all(&argv, arguments);
    AUTO_FREE char *scratch = file_make_scratch_folder(error);
    if (!scratch) return false;
    AUTO_FREE char *temporary = alloc_format("TMPDIR=%s", scratch);
    Command command = {
        .argv = argv.items, .folder = scratch, .environment = (const char *[]){temporary, "LC_ALL=C", NULL}};
    int status;
    bool ran = process_run(&command, PROBE_SECONDS, output, &status, error);
    file_remove_tree(scratch);
    return ran && (status == 0 || error_set(error, "%s failed: %.400s", nvcc, text_view(output)));
}

// Accounts share a cache even if one has /bin on its PATH and another /usr/bin. The file's own name stays,
// since g++ may be a link to ccache.
static char *in_real_folder(const char *path) {
    AUTO_FREE char *folder = path_folder(path), *real = realpath(folder, NULL);
    return path_join(real ? real : folder, path_name(path));
}

static Strings candidate_compilers(const char *nvcc) {
    Strings found = {0};
    AUTO_FREE char *beside = path_folder(nvcc);
    const char *chosen = getenv("NVCC_CCBIN");
    if (chosen && *chosen)
        strings_adopt(&found, file_is_folder(chosen) ? path_join(chosen, "g++") : alloc_string(chosen));
    for (size_t i = 0; i < COUNT_OF(HOST_COMPILERS); i++) {
        AUTO_FREE char *neighbour = path_join(beside, HOST_COMPILERS[i]);
        AUTO_FREE char *path = path_search(HOST_COMPILERS[i]);
        if (!path) path = path_search(neighbour);
        if (path) strings_adopt(&found, in_real_folder(path));
    }
    return found;
}

// nvcc's headers hold its rule on compiler versions, so preprocessing nothing is the whole test.
static const char *accepted_compiler(const char *nvcc, const Strings *candidates, Error *error) {
    AUTO_TEXT Text refusal = {0};
    for (size_t i = 0; i < candidates->count; i++) {
        AUTO_TEXT Text output = {0};
        const char *arguments[] = {"-ccbin", candidates->items[i], "-E", "-x", "cu", "/dev/null",
                                   "-o",     "empty.ii",           NULL};
        if (ask_nvcc(nvcc, arguments, &output, error)) return candidates->items[i];
        if (error->fault == FAULT_INTERRUPTED || !output.length) return NULL;
        const char *reason = strstr(output.data, "error") ? strstr(output.data, "error") : output.data;
        if (i == 0)
            text_format(&refusal, "%s: %.*s", candidates->items[i], (int)strcspn(reason, "\n"), reason);
    }
    if (!candidates->count)
        error_set(error, "nvcc needs a C++ compiler, and there is none. Install one: sudo apt install g++");
    else
        error_set(error,
                  "nvcc accepts none of the C++ compilers here (%.300s). Install an older one beside yours, "
                  "such as `sudo apt install g++-13`, and cudalab will find it.",
                  refusal.data);
    return NULL;
}

// A dry run prints lines such as:  #$ INCLUDES="-I/usr/local/cuda/include"
static void collect_folders(const char *dry_run, const char *variable, json_t *folders) {
    const char *line = strstr(dry_run, variable);
    if (!line) return;
    AUTO_FREE char *value = alloc_substring(line, strcspn(line, "\n"));
    AUTO_STRINGS Strings words = strings_split(value, '"');
    for (size_t i = 1; i < words.count; i += 2) {
        const char *path = strchr(words.items[i], '/');
        if (path && !string_ends_with(path, "/stubs")) json_array_append_new(folders, json_string(path));
    }
}

static json_t *probe(const char *nvcc, const Strings *compilers, Error *error) {
    AUTO_TEXT Text banner = {0}, dry_run = {0}, codes = {0};
    if (!ask_nvcc(nvcc, (const char *[]){"--version", NULL}, &banner, error)) return NULL;
    const char *release = strstr(text_view(&banner), ", V");
    if (!release) {
        error_set(error, "%s does not look like nvcc: its --version names no release", nvcc);
        return NULL;
    }
    const char *compiler = accepted_compiler(nvcc, compilers, error);
    const char *dry[] = {"-ccbin", compiler, "--dryrun", "-c", "-x", "cu", "/dev/null", NULL};
    if (!compiler || !ask_nvcc(nvcc, dry, &dry_run, error) ||
        !ask_nvcc(nvcc, (const char *[]){"--list-gpu-code", NULL}, &codes, error))
        return NULL;
    json_t *includes = json_array(), *libraries = json_array();
    collect_folders(text_view(&dry_run), "#$ INCLUDES=", includes);
    collect_folders(text_view(&dry_run), "#$ SYSTEM_INCLUDES=", includes);
    collect_folders(text_view(&dry_run), "#$ LIBRARIES=", libraries);
    json_t *facts =
        json_pack("{ss#sssososs}", "release", release + 3, (int)strcspn(release + 3, "\n"), "compiler",
                  compiler, "includes", includes, "libraries", libraries, "codes", text_view(&codes));
    if (!facts) error_set(error, "the path of %s is not valid UTF-8", compiler);
    return facts;
}

static json_t *recall_or_probe(const Toolkit *toolkit, const Strings *compilers, Error *error) {
    AUTO_TEXT Text key = {0};
    text_append(&key, toolkit->identity.data, toolkit->identity.length);
    for (size_t i = 0; i < compilers->count; i++) cache_key_add_file_identity(&key, compilers->items[i]);
    AUTO_FREE char *entry = cache_entry(&key, error);
    if (!entry) return NULL;
    AUTO_FREE char *path = alloc_format("%s.toolkit", entry);
    json_t *facts = cache_has(path) ? json_load_file(path, 0, NULL) : NULL;
    if (field_string(facts, "release") && field_string(facts, "compiler") && field_string(facts, "codes"))
        return facts;
    json_decref(facts);
    facts = probe(toolkit->nvcc, compilers, error);
    AUTO_FREE char *text = facts ? json_dumps(facts, 0) : NULL;
    if (text && file_replace(path, text, strlen(text), error)) return facts;
    json_decref(facts);
    return NULL;
}

static void adopt_facts(Toolkit *toolkit, const json_t *facts) {
    toolkit->release = alloc_string(field_string(facts, "release"));
    char *minor;
    toolkit->version = 1000 * (int)strtol(toolkit->release, &minor, 10);
    toolkit->version += *minor ? 10 * (int)strtol(minor + 1, NULL, 10) : 0;
    toolkit->host_compiler = alloc_string(field_string(facts, "compiler"));
    toolkit->real_architectures = strings_split(field_string(facts, "codes"), '\n');
    size_t i;
    json_t *folder;
    json_array_foreach(json_object_get(facts, "includes"), i, folder)
        strings_add(&toolkit->include_folders, json_string_value(folder));
    json_array_foreach(json_object_get(facts, "libraries"), i, folder) {
        AUTO_FREE char *path = alloc_format("%s/libcudart.so.%d%s", json_string_value(folder),
                                            toolkit->version / 1000, toolkit->version < 12000 ? ".0" : "");
        if (!toolkit->runtime && file_exists(path)) toolkit->runtime = alloc_string(path);
    }
    cache_key_add_file_identity(&toolkit->identity, toolkit->host_compiler);
}

// A wrapper script stays the same when the toolkit behind it changes. A real nvcc has its profile beside it.
static bool identify_wrapped(Toolkit *toolkit, Error *error) {
    AUTO_FREE char *profile = alloc_format("%s.profile", toolkit->nvcc);
    return file_exists(profile) ||
           ask_nvcc(toolkit->nvcc, (const char *[]){"--version", NULL}, &toolkit->identity, error);
}

bool toolkit_find(Toolkit *toolkit, Error *error) {
    *toolkit = (Toolkit){.nvcc = find_nvcc(error)};
    if (!toolkit->nvcc) return false;
    // nvcc looks for its other half beside the name it was called by, which a link would hide.
    char *target = realpath(toolkit->nvcc, NULL);
    if (target && strcmp(path_name(target), "nvcc") == 0) {
        free(toolkit->nvcc);
        toolkit->nvcc = alloc_string(target);
    }
    free(target);
    cache_key_add_file_identity(&toolkit->identity, toolkit->nvcc);
    if (!identify_wrapped(toolkit, error)) return false;
    cache_key_add(&toolkit->identity, getenv("NVCC_PREPEND_FLAGS"));
    cache_key_add(&toolkit->identity, getenv("NVCC_APPEND_FLAGS"));
    AUTO_STRINGS Strings compilers = candidate_compilers(toolkit->nvcc);
    json_auto_t *facts = recall_or_probe(toolkit, &compilers, error);
    if (facts) adopt_facts(toolkit, facts);
    return facts != NULL;
}

void toolkit_free(Toolkit *toolkit) {
    free(toolkit->nvcc);
    free(toolkit->release);
    free(toolkit->host_compiler);
    free(toolkit->runtime);
    strings_free(&toolkit->include_folders);
    strings_free(&toolkit->real_architectures);
    text_free(&toolkit->identity);
    *toolkit = (Toolkit){0};
}

bool toolkit_has_architecture(const Toolkit *toolkit, int architecture) {
    AUTO_FREE char *name = alloc_format("sm_%d", architecture);
    return strings_contain(&toolkit->real_architectures, name);
}

char *toolkit_find_header(const Toolkit *toolkit, const char *header) {
    AUTO_STRINGS Strings folders = strings_split(getenv("CPATH") ? getenv("CPATH") : "", ':');
    strings_add_all(&folders, (const char *const *)toolkit->include_folders.items);
    STRINGS_ADD(&folders, "/usr/local/include", "/usr/include", "/usr/include/x86_64-linux-gnu",
                "/usr/include/aarch64-linux-gnu");
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_FREE char *path = path_join(folders.items[i], header);
        if (file_exists(path)) return alloc_string(path);
    }
    return NULL;
}
