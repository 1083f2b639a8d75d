#include "codec/reader.h"
#include "config.h"

extern const struct reader gif_reader IN_HELPER;
extern const struct encoder gif_encoder;

static bool recognizes(struct bytes file)
{
    return bytes_match(file, 0, LITERAL("GIF87a")) || bytes_match(file, 0, LITERAL("GIF89a"));
}

const struct format gif_format = {
    .name = "gif",
    .extension = "gif",
    .media_type = "image/gif",
    .recognizes = recognizes,
#if HAVE_GIF
    .readable = true,
    .encoders = {&gif_encoder},
#endif
    .reader = &gif_reader,
    .reader_ms = 8,
    .max_side = 65535,
    .holds_alpha = true,
    .holds_frames = true,
    .has_palette = true,
};
