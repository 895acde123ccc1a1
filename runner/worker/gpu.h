// The card that a worker would use. The runner itself never loads the driver.
#pragma once

#include <jansson.h>

#include "base/error.h"

typedef struct {
    bool present;
    char *name;
    char *absence;      // why there is none, for a machine that has a driver; else NULL
    int architecture;   // such as 90
    int driver_version; // the newest CUDA that it supports, such as 13000; 0 without a driver
    size_t memory_bytes;
} Gpu;

bool gpu_probe(Gpu *gpu, Error *error);
void gpu_free(Gpu *gpu);

json_t *gpu_describe(void); // inside the worker
