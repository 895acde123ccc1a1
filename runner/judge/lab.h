// This machine's compiler and card, and what they let us run.
#pragma once

#include "course/exercise.h"
#include "toolchain/build.h"
#include "worker/gpu.h"

typedef enum { BACKEND_AUTO, BACKEND_GPU, BACKEND_SIM, BACKEND_CPU } Backend;

typedef struct {
    Toolkit toolkit;
    Gpu gpu;
} Lab;

const char *backend_name(Backend backend);

// For BACKEND_SIM the card is left alone. Free the lab even after a failure.
bool lab_open(Lab *lab, Backend backend, Error *error);
void lab_free(Lab *lab);

// Why code for this least architecture (0: any) cannot run on a card here; NULL if it can.
char *lab_gpu_obstacle(const Lab *lab, int architecture);
char *lab_missing_library(const Lab *lab, const Exercise *exercise);   // what to install; NULL if nothing
char *lab_exercise_obstacle(const Lab *lab, const Exercise *exercise); // either of those
// A CUDA build for the simulator and, if it can run there, for the card.
BuildRequest lab_build_request(const Lab *lab, int architecture);
