#include "ops/planner.h"

static bool plan(struct planner *planner, const struct value *values)
{
    (void)values;
    uint8_t *table = layer_table_stage(planner, &planner->image, STAGE_TABLE, 256);
    if (!table)
        return false;
    for (int level = 0; level < 256; level++)
        table[level] = (uint8_t)(255 - level);
    return true;
}

const struct operation invert_operation = {
    .name = "invert",
    .help = "Makes a negative. Alpha stays as it is.",
    .plan = plan,
};
