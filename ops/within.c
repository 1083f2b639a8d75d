#include "ops/within.h"

#include "ops/geometry.h"

static double shrinkage(const struct value *values, struct shape shape)
{
    return (double)max_int(shape.width, shape.height) / values->integer;
}

static bool plan(struct planner *planner, const struct value *values)
{
    const struct shape shape = layer_shape(&planner->image);
    const int side = values->integer, longer = max_int(shape.width, shape.height);
    if (longer <= side)
        return true;
    /* After a trim that is yet to run, either side may turn out to be the longer. */
    const bool open = planner->size_is_bound;
    const double width = open ? min_int(shape.width, side) : scaled_side(shape.width, longer, side);
    const double height =
        open ? min_int(shape.height, side) : scaled_side(shape.height, longer, side);
    return geometry_scale(planner, window_of(shape), (int)width, (int)height, FILTER_BILINEAR);
}

static const struct operation within_operation = {
    .name = "resize", .plan = plan, .shrinkage = shrinkage};

bool chain_end_within(struct chain *chain, int side, struct pool *pool, struct error *error)
{
    struct call *calls = pool_alloc(pool, ((size_t)chain->count + 1) * sizeof *calls, error);
    if (!calls)
        return false;
    for (int i = 0; i < chain->count; i++)
        calls[i] = chain->calls[i];
    calls[chain->count] = (struct call){&within_operation, {{.integer = side}}};
    *chain = (struct chain){calls, chain->count + 1};
    return true;
}
