#include "ops/planner.h"

enum {
    LEVEL
};

static bool plan(struct planner *planner, const struct value *values)
{
    if (!values[LEVEL].given)
        return layer_levels(planner, &planner->image, false);
    uint8_t *table = layer_table_stage(planner, &planner->image, STAGE_TABLE, 256);
    if (!table)
        return false;
    for (int level = 0; level < 256; level++)
        table[level] = level > values[LEVEL].number ? 255 : 0;
    return true;
}

const struct operation threshold_operation = {
    .name = "threshold",
    .help = "Makes the image gray, then black and white.",
    .params =
        {
            [LEVEL] = {"level", PARAM_NUMBER, 0, 255,
                       .help =
                           "What lies above it becomes white. Without it, Otsu's method finds the "
                           "level that best parts dark from light."},
        },
    .wants_lossless = true,
    .ignores_color = true,
    .plan = plan,
};
