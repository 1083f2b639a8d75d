#include "engine/scaling.h"

#include <math.h>

/* The factor by which the chain's first operation resizes, or 0 if it does something else. */
static double chain_scale(struct chain chain, struct exact_size size)
{
    const struct call *first = chain.calls;
    return chain.count > 0 && first->operation->scale ? first->operation->scale(first->values, size)
                                                      : 0;
}

static double output_scale(const struct output_request *output, struct exact_size size)
{
    const struct format *format = output->wish.options.format;
    /*
     * A placeholder is made from a small copy, so it must not hold the others to the image's size.
     */
    if (output->chain.count == 0 && output->wish.choice == CHOOSE_STATED && format->is_placeholder)
        return fmin(format->max_side / fmax(size.width, size.height), 1);
    return chain_scale(output->chain, size);
}

/* The largest that any output asks for, or 0 if one of them needs the image's own size. */
static double request_scale(const struct request *request, struct exact_size size)
{
    if (request->trunk.count > 0)
        return chain_scale(request->trunk, size);
    double largest = 0;
    for (int i = 0; i < request->output_count; i++) {
        const double scale = output_scale(&request->outputs[i], size);
        if (scale == 0)
            return 0;
        largest = fmax(largest, scale);
    }
    return largest;
}

bool probe_image_to_scale(struct attempt *attempt, const struct format *format,
                          struct decode_options options)
{
    struct job *job = attempt->job;
    struct picture *picture = &job->picture;
    const uint64_t max_pixels = options.max_pixels;
    const bool scales = job->kind != JOB_INFO && format->heeds_scale;
    if (scales) /* The limit is on the size that is decoded, which the second probe gives. */
        options.max_pixels = UINT64_MAX;
    return codec_probe_as(format, job->request.image, &options, &job->deadline, attempt->pool,
                          picture, &job->warnings, &job->error) &&
           (!scales || codec_probe_at_scale(
                           picture, request_scale(&job->request, picture->own_size), max_pixels,
                           &job->deadline, attempt->pool, &job->warnings, &job->error));
}

bool overlay_wants_scaling(const struct attempt *attempt)
{
    return attempt->overlay.frame_count > 0 && attempt->overlay.format->heeds_scale &&
           attempt->plans[0]->overlay_width > 0;
}

bool probe_overlay_to_scale(struct attempt *attempt)
{
    struct job *job = attempt->job;
    struct picture *overlay = &attempt->overlay;
    return codec_probe_at_scale(overlay, attempt->plans[0]->overlay_width / overlay->own_size.width,
                                overlay->options.max_pixels, &job->deadline, attempt->pool,
                                &job->warnings, &job->error) ||
           error_prefix(&job->error, "overlay: ");
}
