// Compiles one source into a shared object, or finds that the cache already holds the outcome.
#pragma once

#include "base/signature.h"
#include "toolchain/toolkit.h"

typedef enum {
    BUILD_CUDA,       // nvcc: native code for the card, and plain-text PTX for the simulator
    BUILD_CPU,        // g++ -O2, with Thrust on its CPU back end
    BUILD_CPU_QUICK,  // the same without optimisation, on a precompiled header
    BUILD_CPU_HEADER, // that header
} BuildKind;

typedef struct {
    const Toolkit *toolkit;
    BuildKind kind;
    const char *name;           // the source's file name, as build_safe_name gives it
    const char *source;         // its text
    const char *folder;         // where its #include "..." files are; may be NULL
    const Signature *signature; // NULL for a program with its own entry points
    int ptx_architecture;       // such as 80
    int real_architecture;      // 0: PTX only
    bool for_debugger;          // unoptimised, with variables visible
} BuildRequest;

typedef struct {
    bool succeeded;
    char *object, *log_path, *log;
} Build;

// False means that the machine failed. A source that does not compile is an outcome, not an error.
bool build_run(const BuildRequest *request, Build *build, Error *error);
bool build_is_cached(const BuildRequest *request);
void build_free(Build *build);

// The file's name with everything removed that a shell or an #include could trip over.
char *build_safe_name(const char *path);
// A file of the support/ folder; the caller frees it.
char *build_support_text(const char *name, Error *error);
