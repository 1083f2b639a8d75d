#include "codec/choice.h"

bool wish_may_hold_frames(const struct encode_wish *wish)
{
    return wish->choice == CHOOSE_LIKE_INPUT || wish->options.format->holds_frames;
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

struct encode_options wish_grant(const struct encode_wish *wish, const struct picture *input,
                                 struct shape result, bool line_work)
{
    struct encode_options options = wish->options;
    if (wish->choice == CHOOSE_STATED)
        return options;

    if (wish->choice == CHOOSE_LIKE_INPUT) {
        options.format = format_like(input, line_work);
        if (options.format->has_lossless_mode && !wish->lossless_given)
            options.lossless = input->lossless || line_work;
    } else if (!codec_can_encode(options.format, result, &(struct error){0})) {
        options.format = &jpeg_format;
    }
    if (channels_have_alpha(result.channels) && !options.format->holds_alpha)
        options.format = &png_format;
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
