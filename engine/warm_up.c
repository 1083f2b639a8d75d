/* Proves at the start that the GPU's coders run on this card, and pays for their first use. */
#include <string.h>

#include "engine/worker.h"
#include "image/clock.h"

enum {
    SIDE = 64,
    WARM_UP_MS = 60000
};

static bool make_sample(struct encode_options options, struct buffer *file, struct error *error)
{
    uint8_t pixels[SIDE * SIDE * 3];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)(i * i / 512);
    const struct shape shape = {.width = SIDE, .height = SIDE, .channels = 3};
    return codec_encode(image_at(pixels, shape), options, file, error);
}

/* Has the worker convert the file to the format of `options`. */
static bool run_sample(struct worker *worker, struct encode_options options, struct bytes file,
                       struct error *error)
{
    struct job job = {
        .request = {.image = file,
                    .outputs = {{.wish = {.choice = CHOOSE_STATED, .options = options}}},
                    .output_count = 1,
                    .device = DEVICE_GPU},
        .engine = worker->engine,
        .deadline.at = clock_ms() + WARM_UP_MS,
        .turn.heavy = true, /* So it never goes to the queue, which has no workers yet. */
    };
    worker_serve(worker, &job);
    *error = job.error;
    /* A card too small for the sample is slow, but not at fault. */
    if (job.gpu_failed)
        error_set(error, ERROR_INTERNAL, "%s", job.warnings.text[0] + strlen(LEFT_GPU_WARNING));
    pool_free(&worker->pool);
    job_clear(&job);
    return error->code == ERROR_NONE;
}

static bool warm_format(struct engine *engine, const struct format *format, struct error *error)
{
    const struct encode_options options = {.format = format, .quality = 80};
    struct buffer file = {0};
    struct encode_options readable = options;
    readable.format = format->readable ? format : &jpeg_format;
    bool warm = make_sample(readable, &file, error);
    for (int i = 0; warm && i < engine->worker_count; i++)
        warm =
            run_sample(&engine->workers[i], options, (struct bytes){file.data, file.size}, error);
    buffer_free(&file);
    return warm;
}

bool workers_warm_up(struct engine *engine, struct error *error)
{
    /* The samples are our own, so the operator's limits on uploads do not apply to them. */
    const struct engine_settings settings = engine->settings;
    engine->settings.input_formats = ~0U;
    engine->settings.max_pixels = (uint64_t)SIDE * SIDE;
    engine->settings.request_timeout = WARM_UP_MS / 1e3;

    bool warm = true;
    for (const struct format *const *format = formats; warm && *format; format++)
        if (format_is_writable(*format) && (gpu_decoder_for(*format) || gpu_encoder_for(*format)))
            warm = warm_format(engine, *format, error);
    engine->settings = settings;
    engine->cpu_fallbacks = 0;
    engine->gpu_lost = false;
    return warm;
}
