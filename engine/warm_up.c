/* Proves at the start that the kernels run on this card, and pays for their first use. */
#include "engine/pass.h"
#include "engine/worker.h"
#include "image/clock.h"

enum {
    SIDE = 32
};

static const struct encode_options encoding = {.format = FORMAT_JPEG, .quality = 80};

static bool make_sample(struct buffer *file, struct error *error)
{
    uint8_t pixels[SIDE * SIDE * 3];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)i;
    const struct image image = image_at(pixels, (struct shape){SIDE, SIDE, 3});

    struct frame frame = {.shape = image_shape(image), .orientation = 1};
    const struct picture origin = {.frame_count = 1, .frames = &frame};
    struct warnings warnings = {0};
    const char *encoder;
    return codec_encode(&image, 1, &encoding, &origin, file, &encoder, &warnings, error);
}

static bool run_sample(struct worker *worker, struct job *job)
{
    const struct engine_settings settings = {.input_formats = 1U << FORMAT_JPEG,
                                             .max_pixels = (uint64_t)SIDE * SIDE};
    const struct pass_options options = {.lane = worker->gpu_lane, .on_gpu = true};
    struct task task;
    if (!task_prepare(&task, job, &settings, worker->engine->font, 0))
        return false;
    if (pass_run(&task, options, &worker->engine->memory, &job->result) == PASS_DONE)
        return true;
    if (job->error.code == ERROR_NONE)
        error_set(&job->error, ERROR_INTERNAL, "the GPU could not decode a test image");
    return false;
}

bool worker_warm_up(struct worker *worker, struct error *error)
{
    struct buffer file = {0};
    if (!make_sample(&file, error)) {
        buffer_free(&file);
        return false;
    }

    struct job job = {
        .request = {.image = {file.data, file.size},
                    .outputs = {{.choice = CHOOSE_STATED, .encoding = encoding}},
                    .output_count = 1},
        .deadline = clock_ms() + 60e3,
    };
    const bool warm = run_sample(worker, &job);
    *error = job.error;
    job_clear(&job);
    buffer_free(&file);
    return warm;
}
