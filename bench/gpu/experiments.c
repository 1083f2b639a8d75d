/*
 * What pinned memory, streams and the GPU itself gain, with every copy counted.
 *
 * Usage: experiments IMAGE OVERLAY LARGE-IMAGE, where the first two are of one size. It prints
 * lines of an experiment, a way to do it and its milliseconds, with tabs between. Each way must
 * give the same pixels as the first.
 */
#include <assert.h>
#include <math.h>
#include <stdio.h>

#include "bench/gpu/stream.h"
#include "bench/gpu/trial.h"
#include "bench/must.h"
#include "cpu/cpu.h"

enum {
    MAX_BANDS = 8,
    BUDGET_MS = 100
};

enum memory {
    PAGEABLE,
    PINNED
};

/* One way to get from images in host memory to a result there. */
struct way {
    struct trial bands[MAX_BANDS];
    int band_count;
    struct image image, overlay, result;
};

struct experiment {
    const char *name;
    const char *ops;
    struct image image, overlay; /* The overlay may be all zero. */
    struct image first_result;
};

static struct pool pool;
static struct lane *cpu;
static struct stream_lane streams[MAX_BANDS];

static struct image host_image(struct shape shape, enum memory memory)
{
    void *pixels = NULL;
    if (memory == PINNED)
        CUDA_MUST(cudaMallocHost(&pixels, shape_bytes(shape)));
    return image_at(pixels ? pixels : must_allocate(&pool, shape_bytes(shape)), shape);
}

static struct image placed(struct image image, enum memory memory)
{
    if (memory == PAGEABLE || !image.pixels)
        return image;
    const struct image pinned = host_image(image_shape(image), PINNED);
    memcpy(pinned.pixels, image.pixels, shape_bytes(image_shape(image)));
    return pinned;
}

static struct image band_of(struct image image, int band, int count)
{
    const int top = image.height * band / count;
    image.pixels = image_row(image, top);
    image.height = image.height * (band + 1) / count - top;
    return image;
}

/* The CPU works on the images where they are. */
static void run_on_cpu(void *context)
{
    struct way *way = context;
    struct trial *trial = way->bands;
    trial->image = way->image;
    trial->overlay = way->overlay;
    trial_run(trial);
    trial_wait(trial);
    way->result = trial->result;
}

static void run_on_gpu(void *context)
{
    struct way *way = context;
    for (int i = 0; i < way->band_count; i++) {
        struct trial *trial = &way->bands[i];
        trial_write(trial, trial->image, band_of(way->image, i, way->band_count));
        if (way->overlay.pixels)
            trial_write(trial, trial->overlay, band_of(way->overlay, i, way->band_count));
        trial_run(trial);
        trial_read(trial, band_of(way->result, i, way->band_count));
    }
    for (int i = 0; i < way->band_count; i++)
        trial_wait(&way->bands[i]);
}

static void report(struct experiment *experiment, const char *how, struct image result, double ms)
{
    if (!experiment->first_result.pixels)
        experiment->first_result = result;
    for (int y = 0; y < result.height; y++)
        if (memcmp(image_row(result, y), image_row(experiment->first_result, y),
                   (size_t)result.width * (size_t)result.channels) != 0)
            errx(EXIT_FAILURE, "%s, %s: row %d is wrong", experiment->name, how, y);
    printf("%s\t%s\t%f\n", experiment->name, how, ms);
}

static void try_cpu(struct experiment *experiment)
{
    struct way way = {.image = experiment->image, .overlay = experiment->overlay};
    way.bands[0] = trial_open(cpu, experiment->ops, image_shape(way.image));
    const double ms = median_ms(run_on_cpu, &way, BUDGET_MS);
    report(experiment, "CPU, one core", way.result, ms);
}

static void try_gpu(struct experiment *experiment, enum memory memory, int band_count)
{
    assert(band_count >= 1 && band_count <= MAX_BANDS);
    struct way way = {.band_count = band_count,
                      .image = placed(experiment->image, memory),
                      .overlay = placed(experiment->overlay, memory)};
    for (int i = 0; i < band_count; i++)
        way.bands[i] = trial_open(&streams[i].lane, experiment->ops,
                                  image_shape(band_of(way.image, i, band_count)));
    struct shape shape = image_shape(way.image);
    shape.channels = way.bands[0].plan->results[0].channels;
    way.result = host_image(shape, memory);

    const double ms = median_ms(run_on_gpu, &way, BUDGET_MS);
    char how[64];
    snprintf(how, sizeof how, "GPU, %s memory, %d %s", memory == PINNED ? "pinned" : "pageable",
             band_count, band_count == 1 ? "stream" : "streams");
    report(experiment, how, way.result, ms);
    for (int i = 0; i < band_count; i++)
        trial_close(&way.bands[i]);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(EXIT_FAILURE, "usage: experiments IMAGE OVERLAY LARGE-IMAGE");
    setlinebuf(stdout);
    struct error error;
    cpu = cpu_lane_open(&error);
    must(cpu != NULL, &error);
    for (int i = 0; i < MAX_BANDS; i++)
        streams[i] = stream_lane_open();

    struct experiment blend = {.name = "blend",
                               .ops = "blend:opacity=0.6",
                               .image = must_decode(argv[1], &pool),
                               .overlay = must_decode(argv[2], &pool)};
    try_cpu(&blend);
    try_gpu(&blend, PAGEABLE, 1);
    try_gpu(&blend, PINNED, 1);

    struct experiment bands = {
        .name = "bands", .ops = "copy", .image = must_decode(argv[3], &pool)};
    bands.first_result = bands.image;
    for (int count = 1; count <= MAX_BANDS; count *= 2)
        try_gpu(&bands, PINNED, count);

    struct experiment edges = {
        .name = "edges", .ops = "gray,bilateral,canny", .image = blend.image};
    try_cpu(&edges);
    try_gpu(&edges, PINNED, 1);
    return EXIT_SUCCESS;
}
