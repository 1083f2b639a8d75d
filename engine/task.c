#include "engine/task.h"

#include <string.h>

static bool chain_wants_lossless(struct chain chain)
{
    for (int i = 0; i < chain.count; i++)
        if (chain.calls[i].operation->wants_lossless)
            return true;
    return false;
}

static bool may_hold_frames(const struct output_request *output)
{
    return output->choice == CHOOSE_LIKE_INPUT || formats[output->encoding.format].holds_frames;
}

static bool probe(struct task *task, const struct engine_settings *settings)
{
    struct job *job = task->job;
    const struct request *request = &job->request;

    struct decode_options options = request->decoding;
    options.accepted_formats = settings->input_formats;
    options.max_pixels = job->kind == JOB_INFO ? UINT64_MAX : settings->max_pixels;
    options.deadline = job->deadline;
    bool frames_wanted = job->kind == JOB_INFO;
    for (int i = 0; i < request->output_count; i++)
        frames_wanted |= may_hold_frames(&request->outputs[i]);
    options.all_frames &= frames_wanted;

    if (!codec_probe(request->image, &options, &job->pool, &job->picture, &job->warnings,
                     &job->error))
        return false;
    if (request->overlay.size == 0)
        return true;

    options.all_frames = options.keep_metadata = false;
    if (!codec_probe(request->overlay, &options, &job->pool, &task->overlay, &job->warnings,
                     &job->error))
        return error_prefix(&job->error, "overlay: ");
    if (task->overlay.stored_frames > 1)
        warnings_add(&job->warnings, "overlay: only the first of %d frames is used",
                     task->overlay.stored_frames);
    return true;
}

static struct source source_of(const struct picture *picture, int frame)
{
    return (struct source){picture->frames[frame].shape, picture->frames[frame].orientation,
                           picture->space, picture->most, picture->lossless};
}

static bool frames_alike(const struct frame *a, const struct frame *b)
{
    return memcmp(&a->shape, &b->shape, sizeof a->shape) == 0 && a->orientation == b->orientation;
}

/* Pages that differ in size each need a plan, and plans lie outside the memory budget. */
static bool may_plan_more(struct job *job, size_t planned_bytes)
{
    enum {
        MAX_PLANS_MIB = 128
    };
    if (planned_bytes <= (size_t)MAX_PLANS_MIB << 20)
        return job_still_wanted(job);
    return error_set(&job->error, ERROR_TOO_EXPENSIVE,
                     "planning pages of so many sizes needs more than %d MiB; send fewer pages, or "
                     "ask for less",
                     MAX_PLANS_MIB);
}

static bool plan_frames(struct task *task, uint64_t max_pixels, struct font *font,
                        double images_per_second)
{
    struct job *job = task->job;
    const struct request *request = &job->request;
    const struct picture *picture = &job->picture;

    struct branch branches[MAX_OUTPUTS];
    for (int i = 0; i < request->output_count; i++) {
        const struct output_request *output = &request->outputs[i];
        const bool opaque =
            output->choice == CHOOSE_STATED && !formats[output->encoding.format].holds_alpha;
        branches[i] = (struct branch){output->chain, opaque, output->background};
    }

    struct source overlay;
    struct plan_input input = {
        .trunk = request->trunk,
        .background = request->background,
        .branches = branches,
        .branch_count = request->output_count,
        .max_pixels = max_pixels,
        .images_per_second = images_per_second,
        .font = font,
    };
    if (task->overlay.frame_count > 0) {
        overlay = source_of(&task->overlay, 0);
        input.overlay = &overlay;
    }

    task->plans = pool_alloc(&job->pool, picture->frame_count * sizeof(struct plan *), &job->error);
    if (!task->plans)
        return false;
    const size_t unplanned_bytes = job->pool.size;
    for (int i = 0; i < picture->frame_count; i++) {
        if (i > 0 && frames_alike(&picture->frames[i - 1], &picture->frames[i])) {
            task->plans[i] = task->plans[i - 1];
            continue;
        }
        if (i > 0 && !may_plan_more(job, job->pool.size - unplanned_bytes))
            return false;
        input.image = source_of(picture, i);
        /* One call decodes all frames, so they cannot each have a reduction of their own. */
        if (picture->frame_count > 1)
            input.image.most = (struct reduction){.shrink = 1};
        task->plans[i] = plan_make(&input, &job->pool, &job->warnings, &job->error);
        if (!task->plans[i])
            return false;
    }
    return true;
}

/* The input's format, unless it would lose the frames or spoil line work. */
static struct encode_options like_input(const struct picture *picture,
                                        const struct output_request *output, bool line_work)
{
    struct encode_options encoding = output->encoding;
    const struct format_traits *input = &formats[picture->format];
    if (picture->frame_count > 1)
        encoding.format = input->writable && input->holds_frames ? picture->format : FORMAT_WEBP;
    else if (line_work)
        encoding.format = FORMAT_PNG;
    else
        encoding.format = input->writable ? picture->format : FORMAT_JPEG;

    if ((encoding.format == FORMAT_WEBP || encoding.format == FORMAT_AVIF) &&
        !output->lossless_given)
        encoding.lossless = picture->lossless || line_work;
    return encoding;
}

static struct encode_options choose_encoding(const struct task *task, int index)
{
    const struct request *request = &task->job->request;
    const struct output_request *output = &request->outputs[index];
    struct encode_options encoding = output->encoding;
    if (output->choice == CHOOSE_STATED)
        return encoding;

    const struct shape shape = task->plans[0]->results[index];
    if (output->choice == CHOOSE_LIKE_INPUT)
        encoding =
            like_input(&task->job->picture, output,
                       chain_wants_lossless(request->trunk) || chain_wants_lossless(output->chain));
    else if (!codec_can_encode(encoding.format, shape, &(struct error){0}))
        encoding.format = FORMAT_JPEG;
    if (channels_have_alpha(shape.channels) && !formats[encoding.format].holds_alpha)
        encoding.format = FORMAT_PNG;
    return encoding;
}

static bool settle_output(struct task *task, int index, uint64_t max_pixels)
{
    struct job *job = task->job;
    task->encodings[index] = choose_encoding(task, index);
    const enum format format = task->encodings[index].format;

    task->frame_counts[index] = formats[format].holds_frames ? job->picture.frame_count : 1;
    if (job->request.decoding.all_frames && task->frame_counts[index] < job->picture.stored_frames)
        warnings_add(&job->warnings, "the %s output has only the first of %d frames",
                     formats[format].name, job->picture.stored_frames);

    uint64_t pixels = 0;
    for (int i = 0; i < task->frame_counts[index]; i++) {
        if (!codec_can_encode(format, task->plans[i]->results[index], &job->error))
            return false;
        pixels += shape_pixels(task->plans[i]->results[index]);
    }
    return pixels <= max_pixels ||
           error_set(&job->error, ERROR_TOO_LARGE,
                     "the output's frames have %ju pixels in all, and max_pixels is %ju",
                     (uintmax_t)pixels, (uintmax_t)max_pixels);
}

bool task_prepare(struct task *task, struct job *job, const struct engine_settings *settings,
                  struct font *font, double images_per_second)
{
    *task = (struct task){.job = job};
    if (!probe(task, settings))
        return false;
    if (job->kind == JOB_INFO)
        return true;
    if (!plan_frames(task, settings->max_pixels, font, images_per_second))
        return false;
    for (int i = 0; i < job->request.output_count; i++)
        if (!settle_output(task, i, settings->max_pixels))
            return false;
    return true;
}

bool task_wants_plain_jpeg(const struct task *task, int output)
{
    return task->encodings[output].format == FORMAT_JPEG && !task->encodings[output].progressive;
}
