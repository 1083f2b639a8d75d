#include "bench/gpu/trial.h"

#include <assert.h>
#include <math.h>

#include "api/request/chain.h"
#include "bench/gpu/stream.h"
#include "bench/must.h"
#include "codec/coder.h"
#include "image/clock.h"

static void *lane_allocate(struct trial *trial, size_t size)
{
    if (trial->lane->backend != &stream_backend)
        return must_allocate(&trial->pool, size);
    void *memory;
    CUDA_MUST(cudaMalloc(&memory, size));
    return memory;
}

struct trial trial_open(struct lane *lane, const char *ops, struct shape shape)
{
    struct trial trial = {.lane = lane};
    struct error error;
    static struct warnings warnings; /* The plan borrows them. */
    struct branch branch = {0};
    must(chain_from_text(ops, &trial.pool, &branch.chain, &error), &error);

    const struct source source = {.shape = shape, .orientation = 1, .most = {.shrink = 1}};
    const struct plan_input input = {.image = source,
                                     .overlay = &source,
                                     .branches = &branch,
                                     .branch_count = 1,
                                     .max_pixels = UINT32_MAX};
    trial.plan = plan_make(&input, &trial.pool, &warnings, &error);
    must(trial.plan != NULL, &error);

    trial.workspace = lane_allocate(&trial, trial.plan->workspace_bytes);
    trial.image = image_at(lane_allocate(&trial, shape_bytes(shape)), shape);
    trial.overlay = image_at(lane_allocate(&trial, shape_bytes(shape)), shape);
    return trial;
}

void trial_close(struct trial *trial)
{
    if (trial->lane->backend == &stream_backend) {
        CUDA_MUST(cudaFree(trial->workspace));
        CUDA_MUST(cudaFree(trial->image.pixels));
        CUDA_MUST(cudaFree(trial->overlay.pixels));
    }
    pool_free(&trial->pool);
}

void trial_write(struct trial *trial, struct image to, struct image from)
{
    trial->lane->backend->write(trial->lane, to.pixels, from.pixels, to.stride * (size_t)to.height);
}

void trial_run(struct trial *trial)
{
    struct error error;
    must(plan_run(trial->plan, trial->lane, trial->workspace, trial->image, trial->overlay, NULL,
                  &trial->result, &error),
         &error);
}

void trial_read(struct trial *trial, struct image to)
{
    const struct image from = trial->result;
    trial->lane->backend->read(trial->lane, to.pixels, from.pixels,
                               from.stride * (size_t)from.height);
}

void trial_wait(struct trial *trial)
{
    struct error error;
    must(trial->lane->backend->wait(trial->lane, &error), &error);
}

struct image must_decode(const char *path, struct pool *pool)
{
    const struct decode_options options = {.accepted_formats = ~0U, .max_pixels = UINT32_MAX};
    struct picture picture;
    struct warnings warnings = {0};
    struct error error;
    must(codec_probe(must_read(path, pool), &options, NULL, pool, &picture, &warnings, &error),
         &error);
    const struct shape shape = picture.frames[0].shape;
    const struct image image = image_at(must_allocate(pool, shape_bytes(shape)), shape);
    must(codec_decode(&picture, &image, &error), &error);
    return image;
}

static int compare_times(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

void time_in_turns(struct timed_work *works, int count, double budget_ms)
{
    assert(count <= MAX_TIMED_WORKS);
    double times[MAX_TIMED_WORKS][255];
    size_t turns = 0;
    for (int i = 0; i < count; i++)
        works[i].run(works[i].context);

    const double deadline = clock_ms() + count * budget_ms;
    for (; turns < COUNT_OF(times[0]) && (turns < 3 || clock_ms() < deadline); turns++) {
        for (int i = 0; i < count; i++) {
            const double started_at = clock_ms();
            works[i].run(works[i].context);
            times[i][turns] = clock_ms() - started_at;
        }
    }
    for (int i = 0; i < count; i++) {
        qsort(times[i], turns, sizeof times[i][0], compare_times);
        works[i].median_ms = times[i][turns / 2];
    }
}

double median_ms(void (*run)(void *context), void *context, double budget_ms)
{
    struct timed_work work = {run, context, 0};
    time_in_turns(&work, 1, budget_ms);
    return work.median_ms;
}
