#include "ops/planner.h"

#include <assert.h>

struct layer layer_of(struct view view)
{
    return (struct layer){.view = view, .channels = view.shape.channels};
}

struct shape layer_shape(const struct layer *layer)
{
    const struct shape stored = layer->view.shape;
    const int width = layer->full.width ? layer->full.width : stored.width;
    const int height = layer->full.width ? layer->full.height : stored.height;
    const bool transpose = layer->pending.turn.transpose;
    return (struct shape){transpose ? height : width, transpose ? width : height, layer->channels,
                          stored.sample};
}

struct layer layer_standing_for(struct layer layer, struct shape shape)
{
    layer.full.width = layer.pending.turn.transpose ? shape.height : shape.width;
    layer.full.height = layer.pending.turn.transpose ? shape.width : shape.height;
    layer.full.scale_x = (double)layer.view.shape.width / layer.full.width;
    layer.full.scale_y = (double)layer.view.shape.height / layer.full.height;
    return layer;
}

void layer_turn(struct layer *layer, struct turn turn)
{
    struct turn *pending = &layer->pending.turn;
    pending->mirror_x ^= pending->transpose ? turn.mirror_y : turn.mirror_x;
    pending->mirror_y ^= pending->transpose ? turn.mirror_x : turn.mirror_y;
    pending->transpose ^= turn.transpose;
}

static struct view view_part(struct view view, struct rect rect)
{
    assert(rect.left >= 0 && rect.width > 0 && rect.left + rect.width <= view.shape.width);
    assert(rect.top >= 0 && rect.height > 0 && rect.top + rect.height <= view.shape.height);
    view.place.offset +=
        (size_t)rect.top * view.stride + (size_t)rect.left * shape_pixel_bytes(view.shape);
    view.shape.width = rect.width;
    view.shape.height = rect.height;
    return view;
}

void layer_crop(struct layer *layer, struct rect rect)
{
    assert(!layer->full.width);
    const struct turn turn = layer->pending.turn;
    if (turn.transpose)
        rect = (struct rect){rect.top, rect.left, rect.height, rect.width};
    if (turn.mirror_x)
        rect.left = layer->view.shape.width - rect.left - rect.width;
    if (turn.mirror_y)
        rect.top = layer->view.shape.height - rect.top - rect.height;
    layer->view = view_part(layer->view, rect);
    layer->cropped = true;
}

/* Adds the pass that carries out `map`, whose tables are the layer's. */
static bool add_map(struct planner *planner, const struct layer *layer, struct map map,
                    struct view target)
{
    if (!planner_start_time(planner, !planner->timesheet.waiting))
        return false;
    struct step *step = steps_add(&planner->steps, STEP_MAP, &layer->view, &target);
    if (!step)
        return false;
    step->map = map;
    for (int i = 0; i < map.stage_count; i++) {
        if (layer->tables[i].area == AREA_TABLES &&
            !steps_link(&planner->steps, (void *)&step->map.stages[i].table, layer->tables[i]))
            return false;
    }
    return true;
}

bool layer_blank(struct planner *planner, struct shape shape, struct rgba color,
                 struct layer *layer)
{
    struct view canvas;
    if (!planner_canvas(planner, shape, &canvas))
        return false;
    struct step *step = planner_step(planner, STEP_FILL, NULL, &canvas);
    if (step)
        step->fill = color;
    *layer = layer_of(canvas);
    return step != NULL;
}

bool layer_paste(struct planner *planner, const struct layer *layer, struct view canvas, int left,
                 int top)
{
    const struct shape shape = layer_shape(layer);
    return add_map(planner, layer, layer->pending,
                   view_part(canvas, (struct rect){left, top, shape.width, shape.height}));
}

/*
 * Flushes the stages of a shrunken copy, but not its turn. The copy's last row and column may stand
 * for less than a whole pixel, so mirroring it would shift the picture.
 */
static bool flush_reduced(struct planner *planner, struct layer *layer, enum sample_type sample)
{
    struct map stages = layer->pending;
    stages.turn = (struct turn){0};
    struct shape shape = layer->view.shape;
    shape.channels = layer->channels;
    shape.sample = sample;

    struct view target;
    if (!planner_canvas(planner, shape, &target) || !add_map(planner, layer, stages, target))
        return false;
    layer->view = target;
    layer->pending.stage_count = 0;
    return true;
}

static bool copy_as(struct planner *planner, struct layer *layer, int channels,
                    enum sample_type sample)
{
    struct shape shape = layer_shape(layer);
    shape.channels = channels;
    shape.sample = sample;
    struct view target;
    if (!planner_canvas(planner, shape, &target) || !layer_paste(planner, layer, target, 0, 0))
        return false;
    *layer = layer_of(target);
    return true;
}

bool layer_copy(struct planner *planner, struct layer *layer, int channels)
{
    return copy_as(planner, layer, channels, layer->view.shape.sample);
}

static bool flush_as(struct planner *planner, struct layer *layer, enum sample_type sample)
{
    return layer->full.width ? flush_reduced(planner, layer, sample)
                             : copy_as(planner, layer, layer->channels, sample);
}

bool layer_flush(struct planner *planner, struct layer *layer)
{
    const struct turn turn = layer->pending.turn;
    const bool turns = !layer->full.width && (turn.transpose || turn.mirror_x || turn.mirror_y);
    return (layer->pending.stage_count == 0 && !turns) ||
           flush_as(planner, layer, layer->view.shape.sample);
}

bool layer_convert(struct planner *planner, struct layer *layer, enum sample_type sample)
{
    if (sample == layer->view.shape.sample)
        return true;
    /* A deep step cannot read the tables of stages that were noted for 8 bits. */
    const bool has_byte_stages = !layer_is_deep(layer) && layer->pending.stage_count > 0;
    return (!has_byte_stages || layer_flush(planner, layer)) && flush_as(planner, layer, sample);
}

struct step *layer_step(struct planner *planner, struct layer *layer, enum step_kind kind,
                        struct shape target)
{
    assert(!layer->full.width);
    target.sample = layer->view.shape.sample;
    struct view view;
    if (!layer_flush(planner, layer) || !planner_canvas(planner, target, &view))
        return NULL;
    struct step *step = planner_step(planner, kind, &layer->view, &view);
    *layer = layer_of(view);
    return step;
}

struct map_stage *layer_stage(struct planner *planner, struct layer *layer, enum stage_kind kind)
{
    if (layer->pending.stage_count == MAX_STAGES && !layer_flush(planner, layer))
        return NULL;
    const int index = layer->pending.stage_count++;
    layer->tables[index] = (struct place){0};
    layer->pending.stages[index] = (struct map_stage){.kind = kind};
    return &layer->pending.stages[index];
}

void *layer_table_stage(struct planner *planner, struct layer *layer, enum stage_kind kind,
                        size_t size)
{
    if (!layer_stage(planner, layer, kind))
        return NULL;
    return steps_table(&planner->steps, size, &layer->tables[layer->pending.stage_count - 1]);
}

bool layer_gray(struct planner *planner, struct layer *layer)
{
    if (layer->channels < 3)
        return true;
    if (!layer_stage(planner, layer, STAGE_GRAY))
        return false;
    layer->channels -= 2;
    return true;
}

bool layer_flatten(struct planner *planner, struct layer *layer, struct rgba color)
{
    if (!channels_have_alpha(layer->channels))
        return true;
    struct map_stage *stage = layer_stage(planner, layer, STAGE_FLATTEN);
    if (!stage)
        return false;
    stage->background = color;
    layer->channels = layer->channels == 2 && rgba_is_gray(color) ? 1 : 3;
    return true;
}
