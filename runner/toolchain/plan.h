// Everything that a build consists of. Its key in the cache is a hash of just this, and of the toolkit.
#pragma once

#include <stdint.h>

#include "toolchain/build.h"

#define PLAN_OUTPUT "cudalab-output"
#define PLAN_OBJECT "cudalab-output.o" // a lean build's, before it is linked
#define PLAN_CPU_HEADER "thrust_on_cpu.h"
#define PLAN_NEIGHBOURS "cudalab-neighbours" // a link to the source's folder

// Starts as {0}. Free it even after a failure.
typedef struct {
    Strings names, texts; // the files to write
    Strings argv;
    Strings included; // local headers, which stay where they are
    Text key;
} Plan;

bool plan_build(Plan *plan, const BuildRequest *request, Error *error);
void plan_free(Plan *plan);
// A hash of where the source's #include <...> files are installed, and of their sizes and times. The key
// leaves them out, so that a system's updates do not empty the shared cache.
uint64_t plan_installed_headers(const BuildRequest *request);

// False only if the source surely has no lambda marked for the device, and uses nothing of the standard
// library that --extended-lambda happens to include.
bool plan_needs_lambda_flag(const char *source);
