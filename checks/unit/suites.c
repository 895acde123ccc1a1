#include "unit/suites.h"

#include <stdlib.h>

// A backstop against hangs, far above what any test needs on a loaded machine.
enum { TEST_TIMEOUT_SECONDS = 300 };

static SRunner *runner;

void suites_register(const char *name, void (*add_tests)(TCase *)) {
    if (!runner) runner = srunner_create(NULL);
    Suite *suite = suite_create(name);
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TEST_TIMEOUT_SECONDS);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    srunner_add_suite(runner, suite);
}

// CK_RUN_SUITE=name runs one suite.
int main(void) {
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner), run = srunner_ntests_run(runner);
    srunner_free(runner);
    return failed == 0 && run > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
