#include "codec/reader.h"
#include "config.h"

extern const struct reader webp_reader IN_HELPER;
extern const struct encoder webp_encoder;

static bool recognizes(struct bytes file)
{
    return bytes_match(file, 8, LITERAL("WEBP"));
}

const struct format webp_format = {
    .name = "webp",
    .extension = "webp",
    .media_type = "image/webp",
    .recognizes = recognizes,
#if HAVE_WEBP
    .readable = true,
    .encoders = {&webp_encoder},
#endif
    .reader = &webp_reader,
    .reader_ms = 10,
    .max_side = 16383,
    .holds_alpha = true,
    .holds_frames = true,
    .lacks_gray = true,
    .metadata = METADATA_EXIF | METADATA_XMP | METADATA_PROFILE,
    .has_effort = true,
    .has_quality = true,
    .has_lossless_mode = true,
};
