#include "ops/operation.h"

/* ops/builtin/NAME.c defines NAME_operation. This is the order of the reference. */
/* clang-format off */
#define EACH_OPERATION(X) \
    X(copy) \
    X(resize) \
    X(crop) \
    X(trim) \
    X(pad) \
    X(round) \
    X(flip) \
    X(rotate) \
    X(warp) \
    X(gray) \
    X(invert) \
    X(adjust) \
    X(normalize) \
    X(equalize) \
    X(threshold) \
    X(flatten) \
    X(blur) \
    X(sharpen) \
    X(bilateral) \
    X(median) \
    X(erode) \
    X(dilate) \
    X(convolve) \
    X(pixelate) \
    X(sobel) \
    X(canny) \
    X(blend) \
    X(text) \
    X(fps)
/* clang-format on */

#define DECLARE(name) extern const struct operation name##_operation;
#define ADDRESS(name) &name##_operation,

EACH_OPERATION(DECLARE)

const struct operation *const operations[] = {EACH_OPERATION(ADDRESS) NULL};
