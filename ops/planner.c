#include "ops/planner.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* A row of 16-byte pixels must fit an int, and so must a side plus any offset. */
enum {
    LONGEST_SIDE = INT_MAX / 16
};

bool planner_check_size(struct planner *planner, double width, double height)
{
    const uint64_t limit = planner->input->max_pixels;
    if (width * height > (double)limit)
        return error_set(planner->error, ERROR_TOO_LARGE,
                         "an image of %.0fx%.0f would have %.0f pixels; max_pixels is %" PRIu64,
                         width, height, width * height, limit);
    /* Canny numbers an image's pixels in 32 bits. */
    if (width > LONGEST_SIDE || height > LONGEST_SIDE || width * height > UINT32_MAX)
        return error_set(planner->error, ERROR_TOO_LARGE,
                         "an image of %.0fx%.0f is beyond what operations can make: %d pixels a "
                         "side, and %" PRIu32 " in all",
                         width, height, LONGEST_SIDE, UINT32_MAX);
    return true;
}

bool planner_canvas(struct planner *planner, struct shape shape, struct view *view)
{
    if (!planner_check_size(planner, shape.width, shape.height))
        return false;
    *view = steps_image(&planner->steps, shape);
    return true;
}

struct step *planner_step(struct planner *planner, enum step_kind kind, const struct view *source,
                          const struct view *target)
{
    if (!planner_start_time(planner, true))
        return NULL;
    return steps_add(&planner->steps, kind, source, target);
}

struct step *planner_filter(struct planner *planner, enum step_kind kind)
{
    return layer_step(planner, &planner->image, kind, layer_shape(&planner->image));
}

bool planner_square(struct planner *planner, enum step_kind kind, int radius)
{
    struct step *step = planner_filter(planner, kind);
    if (step)
        step->radius = radius;
    return step != NULL;
}

void *planner_table(struct planner *planner, void *pointer, size_t size)
{
    return steps_link_table(&planner->steps, pointer, size);
}

bool planner_outgrown(struct planner *planner)
{
    return error_set(planner->error, ERROR_TOO_LARGE,
                     "what trim left of this image grows more than was allowed for; "
                     "give the resize after it both a width and a height");
}

bool planner_catch_up(struct planner *planner)
{
    const struct run_context *context = planner->context;
    if (planner->steps.block_bytes > context->block_bytes ||
        planner->steps.table_bytes > context->table_bytes)
        return planner_outgrown(planner);
    return steps_run(&planner->steps, context);
}

bool planner_read(struct planner *planner, struct place place, size_t size, const void **data)
{
    planner->needs_picture = true;
    planner->read_bytes += size;
    *data = NULL;
    if (!planner->context)
        return true;

    void *copy = pool_alloc_raw(planner->steps.pool, size, planner->error);
    if (!copy || !deadline_allows(planner->input->deadline, planner->error) ||
        !planner_catch_up(planner))
        return false;
    struct lane *lane = planner->context->lane;
    lane->backend->read(lane, copy, planner->context->areas[place.area] + place.offset, size);
    *data = copy;
    return lane->backend->wait(lane, planner->error);
}

int planner_frame_count(const struct planner *planner)
{
    return planner->context && planner->context->feed ? planner->context->feed->count : 1;
}

void planner_take_frame(struct planner *planner, int frame)
{
    if (planner_frame_count(planner) == 1)
        return;
    struct run_context *context = planner->context;
    context->areas[AREA_IMAGE] = context->feed->deliver(context->feed, frame).pixels;
    steps_rewind(&planner->steps);
}

bool planner_end_operation(struct planner *planner)
{
    struct timesheet *sheet = &planner->timesheet;
    if (sheet->waiting && sheet->current) {
        const size_t size = strlen(sheet->waiting) + strlen(sheet->current) + sizeof "+";
        char *both = pool_alloc_raw(planner->steps.pool, size, planner->error);
        if (!both)
            return false;
        snprintf(both, size, "%s+%s", sheet->waiting, sheet->current);
        sheet->waiting = both;
    } else if (sheet->current) {
        sheet->waiting = sheet->current;
    }
    sheet->current = NULL;
    return true;
}

bool planner_start_time(struct planner *planner, bool with_current)
{
    struct timesheet *sheet = &planner->timesheet;
    if (with_current && !planner_end_operation(planner))
        return false;
    /* A pass that nobody asked for, such as turning upright, counts towards the entry before it. */
    if (!sheet->waiting && sheet->count > 0)
        return true;

    struct op_time *time = &sheet->times[sheet->count++];
    *time = (struct op_time){.name = sheet->waiting ? sheet->waiting : "convert"};
    planner->steps.clock = &time->ms;
    sheet->waiting = NULL;
    return true;
}
