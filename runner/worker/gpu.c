#include "worker/gpu.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/fields.h"
#include "base/utf8.h"
#include "worker/worker.h"

static const double PROBE_SECONDS = 60;
enum { ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76, ERROR_STUB_LIBRARY = 34 };

json_t *gpu_describe(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) return json_object();
    int (*start)(unsigned) = dlsym(driver, "cuInit");
    int (*get_version)(int *) = dlsym(driver, "cuDriverGetVersion");
    int (*get_error_string)(int, const char **) = dlsym(driver, "cuGetErrorString");
    int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    int (*get_attribute)(int *, int, int) = dlsym(driver, "cuDeviceGetAttribute");
    int (*get_memory)(size_t *, int) = dlsym(driver, "cuDeviceTotalMem_v2");
    if (!start || !get_version || !get_error_string || !get_name || !get_attribute || !get_memory)
        return json_pack("{ss}", "absence", "libcuda.so.1 is not a complete NVIDIA driver");
    int version = 0, major = 0, minor = 0, status = start(0);
    char name[256] = "";
    size_t memory = 0;
    get_version(&version);
    if (status == ERROR_STUB_LIBRARY) return json_object();
    if (status == 0) status = get_name(name, sizeof name - 1, 0);
    if (status != 0) {
        const char *reason = NULL;
        get_error_string(status, &reason);
        return json_pack("{sssi}", "absence", reason ? reason : "the driver failed", "driver_version",
                         version);
    }
    get_attribute(&major, ATTRIBUTE_MAJOR, 0);
    get_attribute(&minor, ATTRIBUTE_MINOR, 0);
    get_memory(&memory, 0);
    return json_pack("{sosisisI}", "name", utf8_json(name), "architecture", 10 * major + minor,
                     "driver_version", version, "memory_bytes", (json_int_t)memory);
}

bool gpu_probe(Gpu *gpu, Error *error) {
    *gpu = (Gpu){0};
    Worker worker;
    if (!worker_start(&worker, error)) return false;
    Request request = {.message = json_pack("{ss}", "op", "probe"), .seconds = PROBE_SECONDS};
    json_auto_t *card = worker_require(&worker, request, error);
    worker_stop(&worker);
    if (!card && error->fault == FAULT_INTERRUPTED) return false;
    // A driver that hangs or crashes is one more way of having no GPU.
    gpu->absence = alloc_string(card ? field_string(card, "absence") : error->message);
    error_clear(error);
    gpu->name = alloc_string(field_string(card, "name"));
    gpu->present = gpu->name != NULL;
    gpu->architecture = (int)field_integer(card, "architecture");
    gpu->driver_version = (int)field_integer(card, "driver_version");
    gpu->memory_bytes = field_integer(card, "memory_bytes");
    return true;
}

void gpu_free(Gpu *gpu) {
    free(gpu->name);
    free(gpu->absence);
    *gpu = (Gpu){0};
}
