#include "worker/libraries.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

#include "base/text.h"

// The first match wins. A prefix counts only before a capital, so that a learner's `cube` is theirs.
static const struct {
    const char *prefix, *name;
} OWNERS[] = {
    {"cublasLt", "cublasLt"}, {"cublas", "cublas"}, {"cufft", "cufft"}, {"cusparse", "cusparse"},
    {"cusolver", "cusolver"}, {"curand", "curand"}, {"cudnn", "cudnn"}, {"nccl", "nccl"},
    {"nvrtc", "nvrtc"},       {"cupti", "cupti"},   {"cuda", "cudart"}, {"__cuda", "cudart"},
    {"cu", "cuda"},
};

const char *libraries_owner(const char *symbol) {
    for (size_t i = 0; i < COUNT_OF(OWNERS); i++)
        if (string_starts_with(symbol, OWNERS[i].prefix) &&
            isupper((unsigned char)symbol[strlen(OWNERS[i].prefix)]))
            return OWNERS[i].name;
    return NULL;
}

void *libraries_open(const char *folder, const char *name) {
    AUTO_FREE char *file = alloc_format("lib%s.so%s", name, strcmp(name, "cuda") == 0 ? ".1" : "");
    AUTO_FREE char *path = alloc_format("%s/%s", folder, file);
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    return library ? library : dlopen(file, RTLD_NOW | RTLD_GLOBAL);
}
