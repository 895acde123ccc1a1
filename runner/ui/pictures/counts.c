#include "ui/picture.h"

static json_t *gather(const Inquiry *inquiry, Error *error) {
    (void)inquiry;
    error_set(error, "this picture is not written yet");
    return NULL;
}

const Picture PICTURE_COUNTS = {"counts", .summary = "", .gather = gather};
