#include "judge/lab.h"

#include <stdlib.h>

#include "base/fields.h"
#include "judge/remote_card.h"

enum { OLDEST_ARCHITECTURE = 75, USUAL_ARCHITECTURE = 80 };

const char *backend_name(Backend backend) {
    static const char *const NAMES[] = {"auto", "gpu", "sim", "cpu"};
    return NAMES[backend];
}

bool lab_open(Lab *lab, Backend backend, Error *error) {
    *lab = (Lab){0};
    return toolkit_find(&lab->toolkit, error) &&
           (backend == BACKEND_SIM ||
            (worker_is_launched(false) ? remote_card_probe : gpu_probe)(&lab->gpu, error));
}

void lab_free(Lab *lab) {
    toolkit_free(&lab->toolkit);
    gpu_free(&lab->gpu);
}

char *lab_gpu_obstacle(const Lab *lab, int architecture) {
    const Gpu *gpu = &lab->gpu;
    const Toolkit *toolkit = &lab->toolkit;
    if (architecture < OLDEST_ARCHITECTURE) architecture = OLDEST_ARCHITECTURE;
    if (gpu->absence) return alloc_format("the NVIDIA driver offers no GPU (%s)", gpu->absence);
    if (!gpu->present) return alloc_string("this machine has no NVIDIA GPU with a driver");
    if (gpu->driver_version / 1000 < toolkit->version / 1000)
        return alloc_format(
            "the NVIDIA driver is too old: it supports CUDA %d.%d, and nvcc is %s. Update the "
            "driver, or install a toolkit that it supports and point CUDALAB_NVCC at its nvcc",
            gpu->driver_version / 1000, gpu->driver_version % 1000 / 10, toolkit->release);
    if (gpu->architecture < architecture)
        return alloc_format("this needs a card of sm_%d or later, and the %s is sm_%d", architecture,
                            gpu->name, gpu->architecture);
    if (!toolkit->runtime)
        return alloc_format("the toolkit of %s has no libcudart.so. Install its CUDA runtime package",
                            toolkit->nvcc);
    return NULL;
}

char *lab_missing_library(const Lab *lab, const Exercise *exercise) {
    for (size_t i = 0; i < json_array_size(exercise->libraries); i++) {
        const json_t *library = json_array_get(exercise->libraries, i);
        AUTO_FREE char *path = toolkit_find_header(&lab->toolkit, field_string(library, "header"));
        if (!path)
            return alloc_format("%s is not installed. %s", field_string(library, "name"),
                                field_string(library, "install"));
    }
    return NULL;
}

char *lab_exercise_obstacle(const Lab *lab, const Exercise *exercise) {
    char *obstacle = lab_gpu_obstacle(lab, exercise->architecture);
    return obstacle ? obstacle : lab_missing_library(lab, exercise);
}

BuildRequest lab_build_request(const Lab *lab, int architecture) {
    AUTO_FREE char *obstacle = lab_gpu_obstacle(lab, architecture);
    int card = obstacle ? 0 : lab->gpu.architecture;
    int ptx = architecture > USUAL_ARCHITECTURE ? architecture : USUAL_ARCHITECTURE;
    return (BuildRequest){
        .toolkit = &lab->toolkit,
        .kind = BUILD_CUDA,
        .ptx_architecture = card && card < ptx ? OLDEST_ARCHITECTURE : ptx,
        // For a card newer than the toolkit, the driver compiles the PTX.
        .real_architecture = toolkit_has_architecture(&lab->toolkit, card) ? card : 0,
    };
}
