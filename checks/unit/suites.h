// Each test file registers its own suite, so adding one touches no list.
#pragma once

#include <check.h>

void suites_register(const char *name, void (*add_tests)(TCase *));

// SUITE(name) { tcase_add_test(tests, ...); }
#define SUITE(name)                                                                                          \
    static void add_##name##_tests(TCase *tests);                                                            \
    __attribute__((constructor)) static void register_##name(void) {                                         \
        suites_register(#name, add_##name##_tests);                                                          \
    }                                                                                                        \
    static void add_##name##_tests(TCase *tests)
