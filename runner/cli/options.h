// The command line's options: one table gives the parser and the help.
#pragma once

#include "base/text.h"
#include "judge/lab.h"

// X(name, flag, its value's name or NULL, help)
#define OPTIONS(X)                                                                                           \
    X(FILE, "file", "FILE", "check this file instead of the workspace's, and record no progress")            \
    X(BACKEND, "backend", "auto|gpu|sim",                                                                    \
      "where the code runs; auto is the simulator, and the GPU too if there is one")                         \
    X(SEED, "seed", "N", "repeat the random inputs of an earlier check")                                     \
    X(TIMEOUT, "timeout", "SECONDS",                                                                         \
      "the time limit for one call of solve, or for a program; 20 by default")                               \
    X(JSON, "json", NULL, "print one JSON object")                                                           \
    X(NO_TIMING, "no-timing", NULL, "stop at the verdict")                                                   \
    X(ALL, "all", NULL, "check every exercise that you have edited")                                         \
    X(YES, "yes", NULL, "do not ask first")                                                                  \
    X(TOOL, "tool", "NAME", "sanitize: memcheck, racecheck, initcheck or synccheck; profile: ncu or nsys")   \
    X(TRACK, "track", "NAME", "from now on follow this track of the course, or `all` of it")                 \
    X(JOBS, "jobs", "N", "how many answers to verify at once; one for each core by default")                 \
    X(ONLY_SOLUTIONS, "only-solutions", NULL,                                                                \
      "verify each lesson and its solution, but not its other answers")                                      \
    X(COURSE, "course", "DIR", "use the course in this folder")                                              \
    X(HELP, "help", NULL, "explain the command")                                                             \
    X(VERSION, "version", NULL, "print cudalab's version")

#define OPTION_ENUMERATOR(name, flag, value, help) OPTION_##name,
typedef enum { OPTIONS(OPTION_ENUMERATOR) OPTION_COUNT } Option;
#undef OPTION_ENUMERATOR

#define TAKES(name) (1u << OPTION_##name)

typedef struct {
    const char *flag, *value, *help;
} OptionInfo;

extern const OptionInfo OPTION_INFO[OPTION_COUNT];

typedef struct {
    const char *given[OPTION_COUNT]; // its value, "" if it takes none, NULL if it is absent
    Strings words;                   // all that is not an option; the caller frees it
    Backend backend;
    uint64_t seed; // random unless given
    double seconds;
    long jobs;
} Options;

// Reads the whole line even after a mistake, so that --json is known either way.
bool options_parse(Options *options, int argc, char **argv, Error *error);
