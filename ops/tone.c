#include "ops/tone.h"

#include <float.h>
#include <math.h>

static double clamp_unit(double value)
{
    return fmin(fmax(value, 0), 1);
}

bool layer_tone(struct planner *planner, struct layer *layer, double brightness, double contrast,
                double gamma)
{
    if (brightness == 1 && contrast == 1 && gamma == 1)
        return true;
    if (layer_is_deep(layer)) {
        struct map_stage *stage = layer_stage(planner, layer, STAGE_TONE);
        if (stage)
            stage->tone = (struct tone){(float)brightness, (float)contrast, (float)(1 / gamma)};
        return stage != NULL;
    }
    uint8_t *table = layer_table_stage(planner, layer, STAGE_TABLE, 256);
    for (int level = 0; table && level < 256; level++) {
        const double lit = clamp_unit(level / 255.0 * brightness);
        const double contrasted = clamp_unit((lit - 0.5) * contrast + 0.5);
        table[level] =
            (uint8_t)lround(255 * (gamma == 1 ? contrasted : pow(contrasted, 1 / gamma)));
    }
    return table != NULL;
}

bool layer_threshold(struct planner *planner, struct layer *layer, double level)
{
    if (layer_is_deep(layer)) {
        struct map_stage *stage = layer_stage(planner, layer, STAGE_THRESHOLD);
        /* A sample that equals the level must stay below it, however the two were rounded. */
        if (stage)
            stage->threshold = (float)(level / 255) * (1 + FLT_EPSILON);
        return stage != NULL;
    }
    uint8_t *table = layer_table_stage(planner, layer, STAGE_TABLE, 256);
    for (int i = 0; table && i < 256; i++)
        table[i] = i > level ? 255 : 0;
    return table != NULL;
}

bool layer_levels(struct planner *planner, struct layer *layer, struct levels levels)
{
    if (!layer_flush(planner, layer))
        return false;
    struct step *step = planner_step(planner, STEP_LEVELS, &layer->view, NULL);
    const bool by_luma = layer->channels >= 3 && levels.kind != LEVELS_STRETCH;
    if (!step || !layer_table_stage(planner, layer, by_luma ? STAGE_LUMA_TABLE : STAGE_TABLE,
                                    layer_is_deep(layer) ? sizeof(struct deep_table) : 256))
        return false;
    step->levels = levels;
    return steps_link(&planner->steps, (void *)&step->levels.table, layer->tables[0]);
}
