#include "codec/choice.h"

enum {
    FULL_CHROMA_QUALITY = 90 /* From here on, halved chroma would be most of the loss. */
};

void format_list_add(struct format_list *list, const struct format *format)
{
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == format)
            return;
    list->items[list->count++] = format;
}

bool wish_may_hold_frames(const struct encode_wish *wish)
{
    for (int i = 0; i < wish->candidates.count; i++)
        if (wish->candidates.items[i]->holds_frames)
            return true;
    return wish->choice == CHOOSE_LIKE_INPUT ||
           (wish->choice == CHOOSE_STATED && wish->options.format->holds_frames);
}

bool wish_is_tensor(const struct encode_wish *wish)
{
    return wish->choice == CHOOSE_STATED && wish->options.format == &npy_format;
}

bool wish_is_gray(const struct encode_wish *wish)
{
    return wish_is_tensor(wish) && wish->options.tensor.channels == TENSOR_GRAY;
}

bool wish_is_opaque(const struct encode_wish *wish)
{
    if (wish_is_tensor(wish))
        return wish->options.tensor.channels != TENSOR_RGBA;
    return wish->choice == CHOOSE_STATED && !wish->options.format->holds_alpha;
}

enum sample_type wish_deepest(const struct encode_wish *wish, const struct format *input,
                              bool animated, bool line_work)
{
    if (wish->choice == CHOOSE_FOR_WEB ||
        (wish->options.colors > 0 &&
         (wish->choice != CHOOSE_STATED || wish->options.format->has_palette)))
        return SAMPLE_8;
    const bool given = wish->given & WISH_DEPTH;
    enum sample_type held = SAMPLE_16; /* PNG's, which format_like() then takes. */
    if (wish_is_tensor(wish))
        held = tensor_deepest(&wish->options.tensor);
    else if (wish->choice == CHOOSE_STATED)
        held = wish->options.format->deepest;
    else if (animated)
        held = input->holds_frames ? input->deepest : SAMPLE_8;
    else if (!given && !line_work)
        held = input->deepest;
    return given && wish->depth < held ? wish->depth : held;
}

static const struct format *format_like(const struct picture *input, struct shape result,
                                        bool line_work)
{
    const bool writable = format_is_writable(input->format);
    if (input->frame_count > 1)
        return writable && input->format->holds_frames ? input->format : &webp_format;
    if (line_work || result.sample > input->format->deepest)
        return &png_format;
    return writable ? input->format : input->format->successor ?: &jpeg_format;
}

/* An animation passes over the candidates that would keep only its first frame, if it can. */
static const struct format *format_for_web(const struct format_list *candidates,
                                           struct shape result, bool animated)
{
    const struct format *first_still = NULL;
    for (int i = 0; i < candidates->count; i++) {
        const struct format *format = candidates->items[i];
        if (!codec_can_encode(format, result, &(struct error){0}) ||
            (channels_have_alpha(result.channels) && !format->holds_alpha))
            continue;
        if (format->holds_frames || !animated)
            return format;
        first_still = first_still ?: format;
    }
    return first_still ?: &jpeg_format;
}

struct encode_options wish_grant(const struct encode_wish *wish, const struct picture *input,
                                 struct shape result, bool line_work)
{
    struct encode_options options = wish->options;
    options.is_line_work = line_work;
    if (wish->choice == CHOOSE_LIKE_INPUT) {
        options.format = format_like(input, result, line_work);
        if (options.colors > 0 && !options.format->has_palette && input->frame_count == 1)
            options.format = &png_format;
        if (options.format->has_lossless_mode && !(wish->given & WISH_LOSSLESS))
            options.lossless = input->lossless || line_work;
    } else if (wish->choice == CHOOSE_FOR_WEB) {
        options.format = format_for_web(&wish->candidates, result, input->frame_count > 1);
    }
    if (wish->choice != CHOOSE_STATED && channels_have_alpha(result.channels) &&
        !options.format->holds_alpha)
        options.format = &png_format;
    if (!(wish->given & WISH_QUALITY) && options.format->usual_qualities)
        options.quality = options.format->usual_qualities[options.effort];
    wish_set_quality(wish, &options,
                     wish->qualities[format_index(options.format)] ?: options.quality);
    return options;
}

void wish_set_quality(const struct encode_wish *wish, struct encode_options *granted, int quality)
{
    granted->quality = quality;
    granted->may_keep_chroma = !(wish->given & WISH_SUBSAMPLING);
    if (granted->may_keep_chroma)
        granted->subsampling = quality >= FULL_CHROMA_QUALITY ? SUBSAMPLING_444 : SUBSAMPLING_420;
}

bool options_are_lossy(const struct encode_options *options)
{
    return options->format->has_quality &&
           !(options->format->has_lossless_mode && options->lossless);
}

unsigned wish_unmet(const struct encode_wish *wish, const struct encode_options *granted)
{
    const struct format *format = granted->format;
    const bool lossy = options_are_lossy(granted);
    const bool holds_depth = wish->choice != CHOOSE_FOR_WEB && wish->depth <= format->deepest;
    return wish->given &
           ((lossy ? 0 : WISH_QUALITY) | (lossy && format->has_subsampling ? 0 : WISH_SUBSAMPLING) |
            (wish->options.lossless != lossy ? 0 : WISH_LOSSLESS) |
            (!granted->progressive || format->has_progressive_mode ? 0 : WISH_PROGRESSIVE) |
            (holds_depth || wish->depth == SAMPLE_8 ? 0 : WISH_DEPTH) |
            (format == &npy_format ? 0 : WISH_TENSOR) | (format->has_palette ? 0 : WISH_COLORS) |
            (format->has_effort ? 0 : WISH_EFFORT));
}

void warn_of_unmet_wishes(unsigned unmet, const struct encode_options *granted,
                          struct warnings *warnings)
{
    static const char *const names[] = {"quality",     "lossless",
                                        "progressive", "subsampling",
                                        "depth",       "dtype, layout, channels, mean or std",
                                        "colors",      "effort"};
    const struct format *format = granted->format;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (unmet & 1U << i)
            warnings_add(warnings, "%s has no effect on %s%s", names[i],
                         format->has_lossless_mode && granted->lossless ? "lossless " : "",
                         format->name);
}
