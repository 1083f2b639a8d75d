#include "ops/source.h"

#include <math.h>
#include <string.h>

#include "ops/recolor.h"
#include "ops/scale.h"

extern const struct operation gray_operation;

/* Shrinking this much hides block edges as well as a decoder's deblocking filters would. */
#define ROUGH_SHRINKAGE 3.0

/* By EXIF orientation. */
static const struct turn upright[9] = {
    [2] = {.mirror_x = true},
    [3] = {.mirror_x = true, .mirror_y = true},
    [4] = {.mirror_y = true},
    [5] = {.transpose = true},
    [6] = {.transpose = true, .mirror_y = true},
    [7] = {.transpose = true, .mirror_x = true, .mirror_y = true},
    [8] = {.transpose = true, .mirror_x = true},
};

struct surplus chain_surplus(struct chain chain, struct shape shape)
{
    struct surplus surplus = {.shrinkage = 1};
    bool resized = false;
    for (int i = 0; i < chain.count; i++) {
        const struct call *call = &chain.calls[i];
        surplus.color |= call->operation->ignores_color;
        if (call->operation->shrinkage && !resized) {
            surplus.shrinkage = call->operation->shrinkage(call->values, shape);
            resized = true;
        } else if (call->operation != &gray_operation) {
            break;
        }
    }
    return surplus;
}

bool scale_suffices(double scale, double shrinkage)
{
    return scale * shrinkage >= 2;
}

/*
 * How much smaller the result must be before a decoder may shrink by `shrink`. The fewer samples
 * it makes of a block, the worse it filters. From these figures on, stripes of any period leave
 * moire of at most 8% of their contrast.
 */
static double least_shrinkage(int shrink)
{
    return shrink == 2 ? 4 : 2.5 * shrink;
}

struct reduction source_reduction(const struct plan_input *input)
{
    const struct source *source = &input->image;
    const struct shape shape = shape_upright(source->shape, source->orientation);

    struct surplus least = chain_surplus(input->trunk, shape);
    for (int i = 0; input->trunk.count == 0 && i < input->branch_count; i++) {
        const struct surplus surplus = chain_surplus(input->branches[i].chain, shape);
        least.shrinkage = i == 0 ? surplus.shrinkage : fmin(least.shrinkage, surplus.shrinkage);
        least.color = (i == 0 || least.color) && surplus.color;
    }

    struct reduction reduction = {
        .shrink = 1,
        .gray = least.color && source->most.gray && !source->space,
        .rough = source->most.rough && least.shrinkage >= ROUGH_SHRINKAGE,
    };
    while (reduction.shrink < source->most.shrink && source->pixel_aspect == 0 &&
           least.shrinkage >= least_shrinkage(2 * reduction.shrink))
        reduction.shrink *= 2;
    return reduction;
}

/* Operations compute in the depth that all outputs ask for. Any more is added at the end. */
static enum sample_type least_depth(const struct plan_input *input)
{
    enum sample_type least = SAMPLE_FLOAT;
    for (int i = 0; i < input->branch_count; i++)
        least = min_int(least, input->branches[i].depth.least);
    return least;
}

static bool convert_colors(struct planner *planner, const struct source *source,
                           struct layer *layer)
{
    struct srgb_tables *tables = layer_table_stage(planner, layer, STAGE_TO_SRGB, sizeof *tables);
    if (!tables)
        return false;
    tables->space = *source->space;
    memcpy(tables->from_linear, srgb_from_linear(), sizeof tables->from_linear);
    return !source->lossless || layer_flush(planner, layer);
}

static bool square_pixels(struct planner *planner, const struct source *source, struct layer *layer)
{
    const struct shape shape = layer_shape(layer);
    const struct shape square = shape_upright(
        shape_with_square_pixels(source->shape, source->pixel_aspect), source->orientation);
    return (square.width == shape.width && square.height == shape.height) ||
           (planner_check_size(planner, square.width, square.height) &&
            layer_scale(planner, layer, window_of(shape), square.width, square.height,
                        FILTER_BICUBIC));
}

bool source_layer(struct planner *planner, const struct source *source, struct reduction reduction,
                  enum area area, struct layer *layer)
{
    *layer = layer_of(view_at((struct place){area, 0}, shape_reduced(source->shape, reduction)));
    layer_turn(layer, upright[source->orientation]);
    if (reduction.shrink > 1) {
        layer->full.width = source->shape.width;
        layer->full.height = source->shape.height;
        layer->full.scale_x = layer->full.scale_y = 1.0 / reduction.shrink;
    }
    if (source->target)
        return layer_recolor(planner, layer, source->space, source->target) &&
               square_pixels(planner, source, layer);
    return layer_convert(planner, layer,
                         max_int(source->shape.sample, least_depth(planner->input))) &&
           (!source->space || convert_colors(planner, source, layer)) &&
           square_pixels(planner, source, layer);
}
