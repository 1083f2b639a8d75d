#include "ops/scale.h"

#include <math.h>

struct window window_of(struct shape shape)
{
    return (struct window){0, 0, shape.width, shape.height};
}

bool filter_is_smooth(enum filter filter)
{
    return filter == FILTER_LANCZOS3 || filter == FILTER_BICUBIC || filter == FILTER_BILINEAR;
}

double scaled_side(int other, int from, int to)
{
    return fmax(floor((double)other * to / from + 0.5), 1);
}

double open_side_bound(double stated)
{
    return fmin(fmax(4 * stated, 4096), 16000);
}

/* Adds a STEP_PICK, and returns its two tables to be filled. */
static bool add_pick(struct planner *planner, struct layer *layer, int width, int height,
                     int32_t **columns, int32_t **rows)
{
    struct step *step =
        layer_step(planner, layer, STEP_PICK, (struct shape){width, height, layer->channels});
    if (!step)
        return false;
    *columns =
        planner_table(planner, (void *)&step->pick.columns, (size_t)width * sizeof **columns);
    *rows = planner_table(planner, (void *)&step->pick.rows, (size_t)height * sizeof **rows);
    return *columns && *rows;
}

bool layer_repeat(struct planner *planner, struct layer *layer, int width, int height, int size,
                  int first_column, int first_row)
{
    const struct shape shape = layer_shape(layer);
    int32_t *columns, *rows;
    if (!add_pick(planner, layer, width, height, &columns, &rows))
        return false;
    for (int x = 0; x < width; x++)
        columns[x] = (first_column + x / size) % shape.width;
    for (int y = 0; y < height; y++)
        rows[y] = (first_row + y / size) % shape.height;
    return true;
}

bool layer_unfold(struct planner *planner, struct layer *layer, int width, int height)
{
    const struct shape corner = layer_shape(layer);
    int32_t *columns, *rows;
    if (!add_pick(planner, layer, width, height, &columns, &rows))
        return false;
    for (int x = 0; x < width; x++)
        columns[x] = min_int(min_int(x, width - 1 - x), corner.width - 1);
    for (int y = 0; y < height; y++)
        rows[y] = min_int(min_int(y, height - 1 - y), corner.height - 1);
    return true;
}

/* Adds up the steps as Pillow does, so that ties fall on the same side. */
static void pick_nearest(struct span span, int32_t *indices)
{
    const double step = (span.last - span.first) / span.outputs;
    double position = span.first + step / 2;
    for (int i = 0; i < span.outputs; i++) {
        indices[i] = min_int((int)position, span.inputs - 1);
        position += step;
    }
}

static bool scale_nearest(struct planner *planner, struct layer *layer, struct span across,
                          struct span down)
{
    int32_t *columns, *rows;
    if (!add_pick(planner, layer, across.outputs, down.outputs, &columns, &rows))
        return false;
    pick_nearest(across, columns);
    pick_nearest(down, rows);
    return true;
}

/* Narrows a span to the inputs that it depends on, and returns the first of those. */
static int span_narrow(enum filter filter, struct span *span)
{
    int first, end;
    weights_reach(filter, *span, &first, &end);
    *span = (struct span){span->first - first, span->last - first, end - first, span->outputs};
    return first;
}

/* Resamples the layer's view. Its pending turn and stages stay pending. */
static bool resample(struct planner *planner, struct layer *layer, struct span across,
                     struct span down, enum filter filter)
{
    struct layer stored = layer_of(layer->view);
    const int left = span_narrow(filter, &across);
    const int top = span_narrow(filter, &down);
    layer_crop(&stored, (struct rect){left, top, across.inputs, down.inputs});
    if (!planner_check_size(planner, across.outputs, down.inputs))
        return false;

    const struct shape target = {across.outputs, down.outputs, stored.channels};
    struct step *step = layer_step(planner, &stored, STEP_RESAMPLE, target);
    layer->view = stored.view;
    layer->cropped = false;
    layer->full.width = 0;
    return step &&
           weights_resample(planner, filter, across, step->source.sample, &step->resample.across) &&
           weights_resample(planner, filter, down, step->source.sample, &step->resample.down);
}

/* Maps `first` and `size`, along a side of `length`, to a view that may be mirrored or shrunken. */
static struct span stored_span(double first, double size, int length, bool mirror, double scale,
                               int inputs, int outputs)
{
    if (mirror)
        first = length - first - size;
    return (struct span){first * scale, (first + size) * scale, inputs, outputs};
}

/* A turn, and the conversion to sRGB, cost less after shrinking and change the picture little. */
static bool can_stay_pending(const struct layer *layer, bool shrinks, enum filter filter)
{
    const struct map *map = &layer->pending;
    return shrinks && filter_is_smooth(filter) &&
           (map->stage_count == 0 ||
            (map->stage_count == 1 && map->stages[0].kind == STAGE_TO_SRGB));
}

bool layer_scale(struct planner *planner, struct layer *layer, struct window window, int width,
                 int height, enum filter filter)
{
    const bool shrinks = width <= window.width && height <= window.height;
    if (!can_stay_pending(layer, shrinks, filter) && !layer_flush(planner, layer))
        return false;

    const struct turn turn = layer->pending.turn;
    if (turn.transpose)
        window = (struct window){window.top, window.left, window.height, window.width};
    const struct shape stored = layer->view.shape;
    const bool reduced = layer->full.width > 0;
    const struct span across = stored_span(
        window.left, window.width, reduced ? layer->full.width : stored.width, turn.mirror_x,
        reduced ? layer->full.scale_x : 1, stored.width, turn.transpose ? height : width);
    const struct span down = stored_span(
        window.top, window.height, reduced ? layer->full.height : stored.height, turn.mirror_y,
        reduced ? layer->full.scale_y : 1, stored.height, turn.transpose ? width : height);

    return filter == FILTER_NEAREST ? scale_nearest(planner, layer, across, down)
                                    : resample(planner, layer, across, down, filter);
}
