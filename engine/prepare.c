/* All that a job's headers decide, before any pixel is decoded. */
#include <string.h>

#include "codec/metadata/metadata.h"
#include "codec/reader.h"
#include "codec/sniff.h"
#include "engine/fidelity.h"
#include "engine/scaling.h"
#include "ops/within.h"

enum {
    MAX_PLANS_MIB = 128
};

static bool probe_inputs(struct attempt *attempt, const struct engine_settings *settings,
                         bool keep_profile)
{
    struct job *job = attempt->job;
    const struct request *request = &job->request;

    const struct format *format = sniff_upload(request->image, &job->error);
    if (!format)
        return false;

    struct decode_options options = request->decoding;
    options.accepted_formats = settings->input_formats;
    options.max_pixels = job->kind == JOB_INFO ? UINT64_MAX : settings->max_pixels;
    bool frames_wanted = job->kind == JOB_INFO;
    for (int i = 0; i < request->output_count; i++)
        frames_wanted |= wish_may_hold_frames(&request->outputs[i].wish);
    options.all_frames &= frames_wanted;
    options.keep_profile = keep_profile;
    options.keep_depth = request_uses_depth(request, format);
    options.describe = job->kind == JOB_INFO;

    if (!probe_image_to_scale(attempt, format, options) ||
        (job->check_picture && !job->check_picture(job)))
        return false;
    if (request->overlay.size == 0)
        return true;

    options.all_frames = options.keep_metadata = options.keep_profile = false;
    options.page = 0;
    options.dpi = 0;
    if (!codec_probe(request->overlay, &options, &job->deadline, attempt->pool, &attempt->overlay,
                     &job->warnings, &job->error))
        return error_prefix(&job->error, "overlay: ");
    if (attempt->overlay.stored_frames > 1)
        warnings_add(&job->warnings, "overlay: only the first of %d frames is used",
                     attempt->overlay.stored_frames);
    return true;
}

static struct source source_of(const struct picture *picture, int frame)
{
    return (struct source){.shape = picture->frames[frame].shape,
                           .orientation = picture->frames[frame].orientation,
                           .space = picture->space,
                           .most = picture->most,
                           .lossless = picture->lossless,
                           .pixel_aspect = picture->frames[frame].pixel_aspect};
}

static struct source overlay_source(const struct attempt *attempt)
{
    struct source overlay = source_of(&attempt->overlay, 0);
    overlay.target = attempt->job->picture.kept_space;
    return overlay;
}

static bool frames_alike(const struct frame *a, const struct frame *b)
{
    return memcmp(&a->shape, &b->shape, sizeof a->shape) == 0 && a->orientation == b->orientation &&
           a->pixel_aspect == b->pixel_aspect;
}

/* Pages that differ in size each need a plan. */
static bool may_plan_more(struct job *job, size_t planned_bytes)
{
    if (planned_bytes <= (size_t)MAX_PLANS_MIB << 20)
        return deadline_allows(&job->deadline, &job->error);
    return error_set(&job->error, ERROR_TOO_EXPENSIVE,
                     "planning pages of so many sizes needs more than %d MiB; send fewer pages, or "
                     "ask for less",
                     MAX_PLANS_MIB);
}

static bool plan_frames(struct attempt *attempt, struct plan_input input)
{
    struct job *job = attempt->job;
    const struct picture *picture = &job->picture;
    struct plan **plans =
        pool_alloc(attempt->pool, picture->frame_count * sizeof(struct plan *), &job->error);
    if (!plans)
        return false;
    attempt->plans = plans;

    const bool exact = request_takes_no_shortcut(&job->request);
    const size_t unplanned_bytes = attempt->pool->size;
    for (int i = 0; i < picture->frame_count; i++) {
        if (i > 0 && frames_alike(&picture->frames[i - 1], &picture->frames[i])) {
            plans[i] = plans[i - 1];
            continue;
        }
        if (i > 0 && !may_plan_more(job, attempt->pool->size - unplanned_bytes))
            return false;
        input.image = source_of(picture, i);
        if (attempt->keeps_pixel_aspect)
            input.image.pixel_aspect = 0;
        /* One call decodes all frames, so they cannot each have a reduction of their own. */
        if (picture->frame_count > 1 || exact)
            input.image.most = NO_REDUCTION;
        input.image.lossless |= exact;
        plans[i] = plan_make(&input, attempt->pool, &job->warnings, &job->error);
        if (!plans[i])
            return false;
    }
    return true;
}

/* See find_mixed_frames() for `common_shapes`. */
static bool plan_job(struct attempt *attempt, struct plan_input input,
                     const struct shape *common_shapes)
{
    const struct request *request = &attempt->job->request;
    struct branch branches[MAX_OUTPUTS];
    for (int i = 0; i < request->output_count; i++) {
        const struct output_request *output = &request->outputs[i];
        branches[i] = (struct branch){.chain = output->chain,
                                      .opaque = wish_is_opaque(&output->wish),
                                      .gray = wish_is_gray(&output->wish),
                                      .channels = common_shapes[i].channels,
                                      .background = output->background,
                                      .depth = output_depth(attempt->job, i)};
        branches[i].depth.least = max_int(branches[i].depth.least, common_shapes[i].sample);
        const struct format *stated = output->wish.options.format;
        if (output->wish.choice == CHOOSE_STATED && stated->is_placeholder &&
            !chain_end_within(&branches[i].chain, stated->max_side, attempt->pool,
                              &attempt->job->error))
            return false;
    }

    struct source overlay;
    input.trunk = request->trunk;
    input.background = request->background;
    input.branches = branches;
    input.branch_count = request->output_count;
    if (attempt->overlay.frame_count > 0) {
        overlay = overlay_source(attempt);
        input.overlay = &overlay;
    }
    if (!plan_frames(attempt, input))
        return false;
    if (!overlay_wants_scaling(attempt))
        return true;
    if (!probe_overlay_to_scale(attempt))
        return false;
    overlay = overlay_source(attempt);
    return plan_frames(attempt, input);
}

static struct image *new_frames(struct attempt *attempt, int count)
{
    return pool_alloc(attempt->pool, (size_t)count * sizeof(struct image), &attempt->job->error);
}

static bool add_input(struct attempt *attempt, const struct picture *picture,
                      struct reduction reduction)
{
    struct job *job = attempt->job;
    struct image *frames = new_frames(attempt, picture->frame_count);
    if (!frames)
        return false;
    for (int i = 0; i < picture->frame_count; i++)
        frames[i] = image_at(NULL, shape_reduced(picture->frames[i].shape, reduction));

    /* A result has the depth of the image, and not of the overlay. */
    const bool clips_floats =
        job_clips_floats(job) ||
        (picture != &job->picture && job->picture.frames[0].shape.sample != SAMPLE_FLOAT);
    const int index = attempt->input_count++;
    attempt->inputs[index] = (struct input){.decoding = {.picture = picture,
                                                         .reduction = reduction,
                                                         .frames = frames,
                                                         .clips_floats = clips_floats,
                                                         .hides_noise = outputs_hide_noise(attempt),
                                                         .deadline = &job->deadline,
                                                         .warnings = &job->warnings,
                                                         .error = &job->error,
                                                         .input = index},
                                            .frames = frames};
    return true;
}

static bool check_output(struct job *job, const struct encoding *encoding, uint64_t max_pixels)
{
    const struct format *format = encoding->options.format;
    if (job->request.decoding.all_frames && !job->picture.format->is_document &&
        encoding->frame_count < job->picture.stored_frames)
        warnings_add(&job->warnings, "the %s output has only the first of %d frames", format->name,
                     job->picture.stored_frames);
    warn_of_lost_metadata(format, &encoding->metadata, &job->warnings);

    uint64_t pixels = 0;
    for (int i = 0; i < encoding->frame_count; i++) {
        if (!codec_can_encode(format, image_shape(encoding->frames[i]), &job->error))
            return false;
        pixels += shape_pixels(image_shape(encoding->frames[i]));
    }
    return pixels <= max_pixels ||
           error_set(&job->error, ERROR_TOO_LARGE,
                     "the output's frames have %ju pixels in all, and max_pixels is %ju",
                     (uintmax_t)pixels, (uintmax_t)max_pixels);
}

static bool add_output(struct attempt *attempt, int index, uint64_t max_pixels)
{
    struct job *job = attempt->job;
    const struct picture *picture = &job->picture;
    const struct output_request *request = &job->request.outputs[index];
    const struct encode_options options =
        wish_grant(&request->wish, picture, attempt->plans[0]->results[index],
                   output_is_line_work(&job->request, index));

    const int frame_count = options.format->holds_frames ? picture->frame_count : 1;
    struct image *frames = new_frames(attempt, frame_count);
    if (!frames)
        return false;
    for (int i = 0; i < frame_count; i++)
        frames[i] = image_at(NULL, attempt->plans[i]->results[index]);

    struct metadata metadata = picture->metadata;
    if (attempt->keeps_pixel_aspect)
        metadata.density =
            density_upright(picture->header->density, picture->frames[0].orientation);
    attempt->outputs[index] = (struct output_frames){.encoding = {.options = options,
                                                                  .frames = frames,
                                                                  .frame_count = frame_count,
                                                                  .metadata = metadata,
                                                                  .timing = picture->frames,
                                                                  .plays = picture->plays,
                                                                  .deadline = &job->deadline,
                                                                  .error = &job->error},
                                                     .frames = frames};
    return check_output(job, &attempt->outputs[index].encoding, max_pixels);
}

static bool add_outputs(struct attempt *attempt, uint64_t max_pixels)
{
    for (int i = 0; i < attempt->job->request.output_count; i++)
        if (!add_output(attempt, i, max_pixels))
            return false;
    return true;
}

/*
 * A TIFF's pages may differ in channels and depth, and an animation's frames may not. For each
 * output where they would, this gives the channels and the sample type that hold them all.
 */
static bool find_mixed_frames(const struct attempt *attempt, struct shape *common_shapes)
{
    bool found = false;
    for (int i = 0; i < attempt->job->request.output_count; i++) {
        const struct encoding *encoding = &attempt->outputs[i].encoding;
        const struct image *frames = encoding->frames;
        bool mixed = false, color = false, alpha = false;
        enum sample_type sample = SAMPLE_8;
        for (const struct image *it = frames; it < frames + encoding->frame_count; it++) {
            mixed |= it->channels != frames->channels || it->sample != frames->sample;
            color |= it->channels >= 3;
            alpha |= channels_have_alpha(it->channels);
            sample = max_int(sample, it->sample);
        }
        if (mixed && !encoding->options.format->has_pages) {
            common_shapes[i] =
                (struct shape){.channels = (color ? 3 : 1) + alpha, .sample = sample};
            found = true;
        }
    }
    return found;
}

static bool plan_outputs(struct attempt *attempt, struct plan_input input)
{
    attempt->keeps_pixel_aspect = job_keeps_pixel_aspect(attempt->job);
    struct shape common_shapes[MAX_OUTPUTS] = {0};
    if (!plan_job(attempt, input, common_shapes) || !add_outputs(attempt, input.max_pixels))
        return false;
    return !find_mixed_frames(attempt, common_shapes) ||
           (plan_job(attempt, input, common_shapes) && add_outputs(attempt, input.max_pixels));
}

bool attempt_prepare(struct attempt *attempt, const struct engine_settings *settings,
                     struct plan_input common)
{
    struct job *job = attempt->job;
    if (!probe_inputs(attempt, settings, job->request.decoding.keep_profile))
        return false;
    if (job->kind == JOB_INFO)
        return true;
    if (!plan_outputs(attempt, common))
        return false;
    /* Only the plan tells whether a profile can be kept. If not, it has to convert the colours. */
    if (!outputs_hold_profile(attempt) &&
        !(probe_inputs(attempt, settings, false) && plan_outputs(attempt, common)))
        return false;
    warn_of_unused_options(attempt);
    warn_of_lost_depth(attempt);
    return add_input(attempt, &job->picture, attempt->plans[0]->reduction) &&
           (attempt->overlay.frame_count == 0 ||
            add_input(attempt, &attempt->overlay, NO_REDUCTION));
}
