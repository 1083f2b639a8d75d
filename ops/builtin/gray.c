#include "ops/operation.h"

const struct operation gray_operation = {
    .name = "gray",
    .help = "Turns colour into one channel of BT.601 luma. Alpha is kept.",
    .ignores_color = true,
    .ignores_pixel_aspect = true,
};
