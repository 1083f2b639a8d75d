#include "engine/fidelity.h"

#include "codec/reader.h"

static bool any_operation(const struct request *request, int index,
                          bool (*has)(const struct operation *))
{
    const struct chain chains[] = {request->trunk, request->outputs[index].chain};
    for (size_t k = 0; k < COUNT_OF(chains); k++)
        for (int i = 0; i < chains[k].count; i++)
            if (has(chains[k].calls[i].operation))
                return true;
    return false;
}

static bool wants_lossless(const struct operation *operation)
{
    return operation->wants_lossless;
}

static bool needs_square_pixels(const struct operation *operation)
{
    return !operation->ignores_pixel_aspect;
}

bool output_is_line_work(const struct request *request, int index)
{
    return any_operation(request, index, wants_lossless);
}

bool request_takes_no_shortcut(const struct request *request)
{
    for (int i = 0; i < request->output_count; i++)
        if (wish_is_tensor(&request->outputs[i].wish))
            return true;
    return false;
}

bool request_uses_depth(const struct request *request, const struct format *input)
{
    for (int i = 0; i < request->output_count; i++) {
        const struct output_request *output = &request->outputs[i];
        if (chain_gains_from_depth(output->chain) ||
            wish_deepest(&output->wish, input, false, output_is_line_work(request, i)) != SAMPLE_8)
            return true;
    }
    return chain_gains_from_depth(request->trunk);
}

struct depth_range output_depth(const struct job *job, int index)
{
    const struct encode_wish *wish = &job->request.outputs[index].wish;
    const enum sample_type most =
        wish_deepest(wish, job->picture.format, job->picture.frame_count > 1,
                     output_is_line_work(&job->request, index));
    return (struct depth_range){wish->given & WISH_DEPTH ? most : SAMPLE_8, most};
}

bool job_clips_floats(const struct job *job)
{
    const struct request *request = &job->request;
    for (int i = 0; i < request->output_count; i++)
        if (output_clips_floats(request->trunk, request->outputs[i].chain, output_depth(job, i)))
            return true;
    return false;
}

bool job_keeps_pixel_aspect(const struct job *job)
{
    const struct picture *picture = &job->picture;
    const struct frame first = picture->frames[0];
    if (first.pixel_aspect == 0 || picture->header->density.x == 0)
        return false;
    for (int i = 1; i < picture->frame_count; i++)
        if (picture->frames[i].pixel_aspect != first.pixel_aspect ||
            picture->frames[i].orientation != first.orientation)
            return false;
    for (int i = 0; i < job->request.output_count; i++) {
        const struct encode_wish *wish = &job->request.outputs[i].wish;
        const bool same_format =
            (wish->choice == CHOOSE_LIKE_INPUT && wish->options.colors == 0) ||
            (wish->choice == CHOOSE_STATED && wish->options.format == picture->format);
        if (!same_format || any_operation(&job->request, i, needs_square_pixels))
            return false;
    }
    return true;
}

bool outputs_hide_noise(const struct attempt *attempt)
{
    for (int i = 0; i < attempt->job->request.output_count; i++) {
        const struct encode_options *options = &attempt->outputs[i].encoding.options;
        const int *usual = options->format->usual_qualities;
        if (!options_are_lossy(options) || options->quality > (usual ? usual[options->effort] : 80))
            return false;
    }
    return true;
}

bool outputs_hold_profile(const struct attempt *attempt)
{
    struct job *job = attempt->job;
    const bool colored = job->picture.frames[0].shape.channels >= 3;
    for (int i = 0; i < job->request.output_count && job->picture.metadata.icc.size > 0; i++) {
        const struct encoding *encoding = &attempt->outputs[i].encoding;
        const struct format *format = encoding->options.format;
        if (!(format->metadata & METADATA_PROFILE)) {
            warnings_add(&job->warnings, PROFILE_NOT_KEPT_WARNING "%s holds no profile",
                         format->name);
            return false;
        }
        /* A palette is RGB too. */
        const bool is_rgb = encoding->frames[0].channels >= 3 || format->lacks_gray ||
                            (format->has_palette && encoding->options.colors > 0);
        if (colored != is_rgb) {
            warnings_add(&job->warnings,
                         PROFILE_NOT_KEPT_WARNING "the profile is for %s, and the output is not",
                         colored ? "colour" : "gray");
            return false;
        }
    }
    return true;
}

/* An option beside `outputs` is meant for those that can use it, so one of them suffices. */
void warn_of_unused_options(const struct attempt *attempt)
{
    struct job *job = attempt->job;
    unsigned unmet[MAX_OUTPUTS] = {0}, met = 0;
    for (int i = 0; i < job->request.output_count; i++) {
        const struct encode_wish *wish = &job->request.outputs[i].wish;
        unmet[i] = wish_unmet(wish, &attempt->outputs[i].encoding.options);
        met |= wish->given & ~unmet[i];
    }
    for (int i = 0; i < job->request.output_count; i++)
        warn_of_unmet_wishes(unmet[i] & ~met, &attempt->outputs[i].encoding.options,
                             &job->warnings);
}

void warn_of_lost_depth(const struct attempt *attempt)
{
    struct job *job = attempt->job;
    for (int i = 0; i < job->request.output_count && job->picture.depth > 8; i++) {
        const struct encode_wish *wish = &job->request.outputs[i].wish;
        if (attempt->outputs[i].frames[0].sample == SAMPLE_8 &&
            !(wish->given & (WISH_DEPTH | WISH_COLORS)) && wish->choice != CHOOSE_FOR_WEB)
            warnings_add(&job->warnings, "samples deeper than 8 bits were rounded to 8");
    }
}
