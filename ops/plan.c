#include "ops/plan.h"

#include <math.h>

#include "ops/background.h"
#include "ops/source.h"

/* What a plan keeps between its making and its runs. */
struct plan_state {
    struct plan_input input;
    struct source overlay;
    struct branch branches[MAX_OUTPUTS];
    struct warnings *warnings;
    struct planner planner;
    struct view results[MAX_OUTPUTS];
    size_t block_bytes, table_bytes; /* The workspace's two parts. */
    bool provisional; /* The steps depend on the pixels, and are planned again when they run. */
};

/* The images that a branch may start from: the trunk's result, and reduced copies of it. */
struct fork {
    struct layer trunk;
    struct layer copies[MAX_OUTPUTS];
    int copy_count;
};

static bool plan_call(struct planner *planner, const struct call *call, bool needs_depth)
{
    const struct operation *operation = call->operation;
    planner->timesheet.current = operation->name;
    planner->copy.full.width = 0;
    if (operation->needs_overlay && !planner->input->overlay)
        return planner_refuse(planner, "send the second image as the multipart part 'overlay'");
    planner->overlay_used |= operation->needs_overlay;
    if ((!needs_depth || operation->depth_use == DEPTH_DROPPED) &&
        !layer_convert(planner, &planner->image, SAMPLE_8))
        return false;
    if (operation->ignores_color && !layer_gray(planner, &planner->image))
        return false;
    return (!operation->plan || operation->plan(planner, call->values)) &&
           planner_end_operation(planner);
}

/*
 * Unless `ends_deep`, the image goes down to 8 bits, which are much faster, as soon as no operation
 * is left that gains from more. If the first operation shrinks the image, its result is added to
 * `fork`, unless that is NULL.
 */
static bool plan_chain(struct planner *planner, struct chain chain, bool ends_deep,
                       struct fork *fork)
{
    for (int i = 0; i < chain.count; i++) {
        const struct chain rest = {chain.calls + i, chain.count - i};
        if (!plan_call(planner, rest.calls, ends_deep || chain_gains_from_depth(rest)))
            return error_prefix(planner->error, "step %d (%s): ", i + 1,
                                chain.calls[i].operation->name);
        if (i == 0 && fork && planner->copy.full.width) {
            fork->copies[fork->copy_count++] = planner->copy;
            steps_keep(&planner->steps, planner->copy.view.place);
        }
        steps_release(&planner->steps, planner->image.view.place);
    }
    return true;
}

/* Gives the image its output's channels, sample type and the layout of image_at(), and keeps it. */
static bool plan_result(struct planner *planner, const struct branch *branch, struct view *result)
{
    struct layer *image = &planner->image;
    const enum sample_type sample =
        clamp_int(image->view.shape.sample, branch->depth.least, branch->depth.most);
    if ((branch->opaque && !background_flatten(planner)) ||
        (branch->gray && !layer_gray(planner, image)) || !layer_convert(planner, image, sample) ||
        !layer_flush(planner, image))
        return false;

    const int channels = branch->channels ?: image->channels;
    if ((image->cropped || channels != image->channels) && !layer_copy(planner, image, channels))
        return false;

    *result = image->view;
    steps_keep(&planner->steps, result->place);
    steps_release(&planner->steps, result->place);
    return !planner->timesheet.waiting || planner_start_time(planner, false);
}

/* The smallest image that has enough detail for a branch that shrinks by `shrinkage`. */
static struct layer fork_start(const struct fork *fork, double shrinkage)
{
    /* A side of the copy may have been rounded down by a part of a pixel. */
    const double rounding = 1.01;
    for (int i = fork->copy_count - 1; i >= 0; i--) {
        const struct layer *copy = &fork->copies[i];
        if (scale_suffices(rounding * fmin(copy->full.scale_x, copy->full.scale_y), shrinkage))
            return *copy;
    }
    return fork->trunk;
}

/* Picks the unplanned branch that shrinks least, so that later ones can start from its result. */
static int next_branch(const double *shrinkages, bool *planned, int count)
{
    int next = -1;
    for (int i = 0; i < count; i++) {
        if (!planned[i] && (next < 0 || shrinkages[i] < shrinkages[next]))
            next = i;
    }
    planned[next] = true;
    return next;
}

static bool plan_branches(struct planner *planner, struct view *results,
                          struct transform *transforms)
{
    const struct plan_input *input = planner->input;
    const int count = input->branch_count;
    const bool size_is_bound = planner->size_is_bound;
    const struct transform transform = planner->transform;
    /*
     * A small output may be made from a larger one. That costs as little quality as a JPEG's
     * reduced decoding does, so it is allowed for the same inputs.
     */
    const bool in_stages = count > 1 && input->image.most.shrink > 1 && !planner->needs_picture;

    struct fork fork;
    fork.trunk = planner->image;
    fork.copy_count = 0;
    if (count > 1)
        steps_keep(&planner->steps, fork.trunk.view.place);

    struct background_uses backgrounds = {0};
    background_note_use(planner, &backgrounds);

    double shrinkages[MAX_OUTPUTS];
    bool planned[MAX_OUTPUTS] = {0};
    for (int i = 0; i < count; i++)
        shrinkages[i] =
            in_stages ? chain_surplus(input->branches[i].chain, layer_shape(&fork.trunk)).shrinkage
                      : 1;

    for (int done = 0; done < count; done++) {
        const int i = next_branch(shrinkages, planned, count);
        const struct branch *branch = &input->branches[i];
        planner->image = fork_start(&fork, shrinkages[i]);
        planner->background = branch->background;
        planner->size_is_bound = size_is_bound;
        planner->transform = transform;
        if (!plan_chain(planner, branch->chain, branch->depth.most != SAMPLE_8,
                        in_stages ? &fork : NULL) ||
            !plan_result(planner, branch, &results[i]))
            return count > 1 && error_prefix(planner->error, "output %d, ", i + 1);
        transforms[i] = planner->transform;
        background_note_use(planner, &backgrounds);
    }
    background_warn_if_unused(planner, &backgrounds);
    return true;
}

static bool branches_need_depth(const struct plan_input *input)
{
    for (int i = 0; i < input->branch_count; i++)
        if (input->branches[i].depth.most != SAMPLE_8 ||
            chain_gains_from_depth(input->branches[i].chain))
            return true;
    return false;
}

static bool plan_trunk(struct planner *planner, struct reduction reduction)
{
    const struct plan_input *input = planner->input;
    planner->background = input->background;
    if (!source_layer(planner, &input->image, reduction, AREA_IMAGE, &planner->image))
        return false;
    if (input->overlay) {
        if (!source_layer(planner, input->overlay, NO_REDUCTION, AREA_OVERLAY, &planner->overlay))
            return false;
        /* If it had to be converted, it now lies in a block, which any later blend will read. */
        steps_keep(&planner->steps, planner->overlay.view.place);
    }
    if (!plan_chain(planner, input->trunk, branches_need_depth(input), NULL))
        return false;
    /* Otherwise each branch would repeat the pending stages. */
    const bool shared = input->branch_count > 1 && input->trunk.count > 0;
    return !shared || planner->image.pending.stage_count == 0 ||
           layer_flush(planner, &planner->image);
}

/* `context` is NULL before decoding. With it, steps run when an operation reads a result. */
static bool plan_all(struct plan *plan, struct pool *pool, struct run_context *context,
                     struct error *error)
{
    struct plan_state *state = plan->state;
    struct planner *planner = &state->planner;
    *planner = (struct planner){.transform = transform_scale(1, 1),
                                .input = &state->input,
                                .warnings = state->warnings,
                                .error = error,
                                .steps = {.pool = pool, .error = error},
                                .timesheet = {.times = plan->times},
                                .context = context};
    if (!plan_trunk(planner, plan->reduction) ||
        !plan_branches(planner, state->results, plan->transforms))
        return false;
    if (state->input.overlay && !planner->overlay_used)
        warnings_add(state->warnings, "the overlay has no effect: only blend uses one");
    plan->time_count = planner->timesheet.count;
    return true;
}

static void keep_input(struct plan_state *state, const struct plan_input *input)
{
    state->input = *input;
    state->input.branches = state->branches;
    for (int i = 0; i < input->branch_count; i++)
        state->branches[i] = input->branches[i];
    if (input->overlay) {
        state->overlay = *input->overlay;
        state->input.overlay = &state->overlay;
    }
}

/* The timesheet has at most an entry for each operation, and one for a conversion before them. */
static size_t most_times(const struct plan_input *input)
{
    size_t count = 1 + (size_t)input->trunk.count;
    for (int i = 0; i < input->branch_count; i++)
        count += (size_t)input->branches[i].chain.count;
    return count;
}

static void size_workspace(struct plan *plan)
{
    struct plan_state *state = plan->state;
    const struct step_list *steps = &state->planner.steps;
    state->block_bytes = steps->block_bytes;
    state->table_bytes = steps->table_bytes;
    if (state->provisional) {
        /* The final plan's images are no larger, but may leave more gaps and need longer tables. */
        state->block_bytes += 2 * steps->largest_block + (64 << 10);
        state->table_bytes += steps->table_bytes + (64 << 10);
    }
    /* The tables are packed for copying. A provisional plan first makes them anew. */
    plan->pool_growth =
        state->table_bytes * (state->provisional ? 2 : 1) + state->planner.read_bytes;
    plan->workspace_bytes = state->block_bytes + align_up(state->table_bytes, BLOCK_ALIGNMENT);
}

struct plan *plan_make(const struct plan_input *input, struct pool *pool, struct warnings *warnings,
                       struct error *error)
{
    struct plan *plan = pool_alloc(pool, sizeof *plan, error);
    if (!plan)
        return NULL;
    plan->state = pool_alloc_raw(pool, sizeof *plan->state, error);
    plan->times = pool_alloc(pool, most_times(input) * sizeof *plan->times, error);
    plan->transforms =
        pool_alloc(pool, (size_t)input->branch_count * sizeof *plan->transforms, error);
    if (!plan->state || !plan->times || !plan->transforms)
        return NULL;

    struct plan_state *state = plan->state;
    keep_input(state, input);
    state->warnings = warnings;
    plan->reduction = source_reduction(input);
    if (!plan_all(plan, pool, NULL, error))
        return NULL;
    /* An operation that looks at the picture needs its colours, even if a later one drops them. */
    if (state->planner.needs_picture && plan->reduction.gray) {
        plan->reduction.gray = false;
        if (!plan_all(plan, pool, NULL, error))
            return NULL;
    }

    state->provisional = state->planner.needs_picture;
    plan->overlay_width = state->planner.unscaled_overlays ? 0 : state->planner.widest_overlay;
    size_workspace(plan);
    plan->work = steps_work(&state->planner.steps);
    for (int i = 0; i < input->branch_count; i++)
        plan->results[i] = state->results[i].shape;
    return plan;
}

static bool plan_with_picture(struct plan *plan, struct run_context *context, struct error *error)
{
    struct plan_state *state = plan->state;
    if (!plan_all(plan, state->planner.steps.pool, context, error))
        return false;
    for (int i = 0; i < state->input.branch_count; i++) {
        const struct shape result = state->results[i].shape;
        if (result.width > plan->results[i].width || result.height > plan->results[i].height)
            return planner_outgrown(&state->planner);
    }
    state->provisional = !planner_catch_up(&state->planner);
    return !state->provisional;
}

static bool run_again(struct step_list *steps, const struct run_context *context,
                      struct error *error)
{
    steps->error = error;
    steps_restart(steps);
    return steps_run(steps, context);
}

bool plan_run(struct plan *plan, struct lane *lane, void *workspace, struct image image,
              struct image overlay, const struct frame_feed *feed, struct image *results,
              struct error *error)
{
    struct plan_state *state = plan->state;
    struct run_context context = {
        .lane = lane,
        .feed = feed,
        .areas = {[AREA_IMAGE] = image.pixels,
                  [AREA_OVERLAY] = overlay.pixels,
                  [AREA_BLOCKS] = workspace,
                  [AREA_TABLES] = workspace ? (uint8_t *)workspace + state->block_bytes : NULL},
        .block_bytes = state->block_bytes,
        .table_bytes = state->table_bytes};

    if (!(state->provisional ? plan_with_picture(plan, &context, error)
                             : run_again(&state->planner.steps, &context, error)))
        return false;
    for (int i = 0; i < state->input.branch_count; i++)
        results[i] = context_image(&context, state->results[i]);
    return true;
}
