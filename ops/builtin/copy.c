#include "ops/operation.h"

const struct operation copy_operation = {
    .name = "copy",
    .alias = "convert",
    .help = "Leaves the pixels as they are. Use it to change the format or the quality, or to "
            "strip metadata.",
    .ignores_pixel_aspect = true,
};
