#include "bench/gpu/trial.h"

#include <math.h>

#include "api/chain.h"
#include "bench/gpu/stream.h"
#include "bench/must.h"
#include "codec/codec.h"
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
    const struct recipe recipe = {.image = source,
                                  .overlay = &source,
                                  .branches = &branch,
                                  .branch_count = 1,
                                  .max_pixels = UINT32_MAX};
    trial.plan = plan_make(&recipe, &trial.pool, &warnings, &error);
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
    const struct decode_options options = {
        .accepted_formats = ~0U, .max_pixels = UINT32_MAX, .deadline = INFINITY};
    struct picture picture;
    struct warnings warnings = {0};
    struct error error;
    must(codec_probe(must_read(path, pool), &options, pool, &picture, &warnings, &error), &error);
    const struct shape shape = picture.frames[0].shape;
    const struct image image = image_at(must_allocate(pool, shape_bytes(shape)), shape);
    const struct reduction whole = {.shrink = 1};
    must(codec_decode(&picture, whole, &image, NULL, &warnings, &error), &error);
    return image;
}

static int compare_times(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

double median_ms(void (*work)(void *context), void *context, double budget_ms)
{
    double times[255];
    size_t count = 0;
    work(context);
    for (double total = 0; count < COUNT_OF(times) && (count < 3 || total < budget_ms); count++) {
        const double started_at = clock_ms();
        work(context);
        times[count] = clock_ms() - started_at;
        total += times[count];
    }
    qsort(times, count, sizeof *times, compare_times);
    return times[count / 2];
}
