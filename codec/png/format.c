#include <limits.h>

#include "codec/png/header.h"

extern const struct reader png_reader IN_HELPER;
extern const struct decoder png_decoder;
extern const struct encoder png_wide_encoder, png_encoder;

static bool recognizes(struct bytes file)
{
    return bytes_match(file, 0, LITERAL("\x89PNG"));
}

static enum verdict probe(const struct reading *reading, struct header *header)
{
    return done_or_failed(png_read_header(reading, header));
}

const struct format png_format = {
    .name = "png",
    .extension = "png",
    .media_type = "image/png",
    .recognizes = recognizes,
    .readable = true,
    .reader = &png_reader,
    .reader_ms = 8,
    .probe = probe,
    .decoder = &png_decoder,
    .encoders = {&png_wide_encoder, &png_encoder},
    .max_side = INT_MAX,
    .holds_alpha = true,
    .has_palette = true,
    .has_effort = true,
    .deepest = SAMPLE_16,
    .metadata = METADATA_EXIF | METADATA_XMP | METADATA_IPTC | METADATA_COMMENT |
                METADATA_PNG_TEXT | METADATA_DENSITY | METADATA_PROFILE,
};
