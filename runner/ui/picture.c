#include "ui/picture.h"

#include <string.h>

#include "base/utf8.h"

extern const Picture PICTURE_OUTPUT, PICTURE_RESULT, PICTURE_COUNTS, PICTURE_LANES, PICTURE_STEPS,
    PICTURE_PTX, PICTURE_TIMELINE, PICTURE_TIMING, PICTURE_ROOFLINE, PICTURE_HISTORY;

const Picture *const PICTURES[] = {&PICTURE_OUTPUT,
                                   &PICTURE_RESULT,
                                   &PICTURE_COUNTS,
                                   &PICTURE_LANES,
                                   &PICTURE_STEPS,
                                   &PICTURE_PTX,
                                   &PICTURE_TIMELINE,
                                   &PICTURE_TIMING,
                                   &PICTURE_ROOFLINE,
                                   &PICTURE_HISTORY,
                                   NULL};

size_t picture_count(void) {
    return COUNT_OF(PICTURES) - 1;
}

size_t picture_find(const char *name) {
    size_t index = 0;
    while (PICTURES[index] && strcmp(PICTURES[index]->name, name) != 0) index++;
    return index;
}

static json_t *explain_absence(bool wrong_focus, const char *format, va_list arguments) {
    AUTO_FREE char *why = alloc_vformat(format, arguments);
    return json_pack("{sosb}", "absent", utf8_json(why), "wrong_focus", wrong_focus);
}

json_t *picture_absent(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_t *evidence = explain_absence(false, format, arguments);
    va_end(arguments);
    return evidence;
}

json_t *picture_refusal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_t *evidence = explain_absence(true, format, arguments);
    va_end(arguments);
    return evidence;
}
