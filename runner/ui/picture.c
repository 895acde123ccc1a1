#include "ui/picture.h"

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
