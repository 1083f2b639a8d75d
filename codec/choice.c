#include "codec/choice.h"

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

bool wish_is_opaque(const struct encode_wish *wish)
{
    return wish->choice == CHOOSE_STATED && !wish->options.format->holds_alpha;
}

static const struct format *format_like(const struct picture *input, bool line_work)
{
    const bool writable = format_is_writable(input->format);
    if (input->frame_count > 1)
        return writable && input->format->holds_frames ? input->format : &webp_format;
    if (line_work)
        return &png_format;
    return writable ? input->format : &jpeg_format;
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
    if (wish->choice == CHOOSE_LIKE_INPUT) {
        options.format = format_like(input, line_work);
        if (options.format->has_lossless_mode && !wish->lossless_given)
            options.lossless = input->lossless || line_work;
    } else if (wish->choice == CHOOSE_FOR_WEB) {
        options.format = format_for_web(&wish->candidates, result, input->frame_count > 1);
    }
    if (wish->choice != CHOOSE_STATED && channels_have_alpha(result.channels) &&
        !options.format->holds_alpha)
        options.format = &png_format;
    options.quality = wish->qualities[format_index(options.format)] ?: options.quality;
    return options;
}

void warn_of_lost_metadata(const struct format *format, const struct metadata *metadata,
                           struct warnings *warnings)
{
    if (metadata->exif.size > 0 && !format->holds_exif)
        warnings_add(warnings, "EXIF is not carried over to %s", format->name);
    if (metadata->xmp.size > 0 && !format->holds_xmp)
        warnings_add(warnings, "XMP is not carried over to %s", format->name);
}
