#include "bench/resources.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/pattern.h"
#include "debuginfo/machine_order.h"
#include "toolchain/cache.h"
#include "worker/kernel_code.h"

enum { LARGEST_OUTPUT = 256 << 20 };

static void resources_parse(const char *log, EstimateRequest *request) {
    AUTO_STRINGS Strings lines = strings_split(log, '\n');
    KernelResources *kernel = NULL;
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_STRINGS Strings found = {0};
        if (pattern_match(lines.items[i], "Compiling entry function '([^']+)'", &found)) {
            kernel = ARRAY_PUSH(request->kernels, request->kernel_count);
            kernel->symbol = alloc_string(found.items[1]);
            kernel->order = request->order_count;
        } else if (kernel &&
                   pattern_match(lines.items[i], "([0-9]+) bytes spill stores, ([0-9]+) bytes spill loads",
                                 &found)) {
            kernel->spilled_bytes =
                (unsigned)(strtoul(found.items[1], NULL, 10) + strtoul(found.items[2], NULL, 10));
        } else if (kernel && pattern_match(lines.items[i], "Used ([0-9]+) registers", &found)) {
            kernel->registers = (unsigned)strtoul(found.items[1], NULL, 10);
            kernel = NULL;
        }
    }
}

// Gives ptxas's log, a NUL, and the places of a MachineOrder. Code that calls into another file can be
// assembled only as relocatable.
static bool assemble(const Toolkit *toolkit, const char *ptx, const char *architecture, Text *output,
                     Error *error) {
    AUTO_FREE char *folder = file_make_scratch_folder(error);
    if (!folder) return false;
    AUTO_FREE char *path = path_join(folder, "kernels.ptx"), *cubin_path = path_join(folder, "kernels.cubin");
    bool is_whole = !pattern_match(ptx, "\\.extern \\.func[^;]*(_Z|cuda)|\\.extern \\.(global|const)", NULL);
    const char *const arguments[] = {"-cubin",
                                     architecture,
                                     "-Xptxas=-v",
                                     "-lineinfo",
                                     "-o",
                                     cubin_path,
                                     "-Wno-deprecated-gpu-targets",
                                     "-ccbin",
                                     toolkit->host_compiler,
                                     is_whole ? "-rdc=false" : "-rdc=true",
                                     path,
                                     NULL};
    AUTO_TEXT Text cubin = {0};
    bool ok = file_write(path, ptx, strlen(ptx), error) &&
              toolkit_ask_nvcc(toolkit->nvcc, arguments, output, error) &&
              file_read(cubin_path, LARGEST_OUTPUT, &cubin, error);
    MachineOrder order = ok ? machine_order_read(&cubin) : (MachineOrder){0};
    text_append(output, "", 1);
    if (order.count) text_append(output, order.places, order.count * sizeof *order.places);
    free(order.places);
    file_remove_tree(folder);
    return ok;
}

static bool add_kernels(const Toolkit *toolkit, const char *ptx, EstimateRequest *request, Error *error) {
    const char *suffix = pattern_match(ptx, "\n\\.target sm_[0-9]+a", NULL) ? "a" : "";
    AUTO_FREE char *architecture = alloc_format("-arch=sm_%d%s", request->card.architecture, suffix);
    AUTO_TEXT Text key = {0}, output = {0};
    text_append(&key, toolkit->identity.data, toolkit->identity.length);
    cache_key_add(&key, architecture);
    cache_key_add(&key, ptx);
    AUTO_FREE char *entry = cache_entry(&key, error), *path = entry ? alloc_format("%s.placed", entry) : NULL;
    bool ok = path && (cache_has(path) ? file_read(path, LARGEST_OUTPUT, &output, error)
                                       : assemble(toolkit, ptx, architecture, &output, error) &&
                                             file_replace(path, output.data, output.length, error));
    if (!ok) return false;
    size_t log_size = MIN(strlen(text_view(&output)) + 1, output.length),
           count = (output.length - log_size) / sizeof(unsigned);
    *ARRAY_PUSH(request->orders, request->order_count) =
        (MachineOrder){memcpy(alloc_zeroed(count, sizeof(unsigned)), text_view(&output) + log_size,
                              count * sizeof(unsigned)),
                       count};
    resources_parse(text_view(&output), request);
    return true;
}

bool resources_find(const Toolkit *toolkit, const char *object_path, EstimateRequest *request, Error *error) {
    AUTO_TEXT Text object = {0};
    const char *ptx;
    bool ok = kernel_code_find_ptx(object_path, &object, &ptx, error);
    for (; ok && ptx; ptx = kernel_code_next_ptx(&object, ptx + strlen(ptx)))
        ok = !strstr(ptx, ".entry") || add_kernels(toolkit, ptx, request, error);
    return ok;
}
