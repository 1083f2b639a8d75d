#include "codec/jpeg/header.h"

extern const struct reader jpeg_reader IN_HELPER;
extern const struct decoder jpeg_avx2_decoder;
extern const struct encoder jpeg_avx2_encoder, jpeg_library_encoder;

static bool recognizes(struct bytes file)
{
    return bytes_match(file, 0, LITERAL("\xff\xd8\xff"));
}

const struct format jpeg_format = {
    .name = "jpeg",
    .alias = "jpg",
    .extension = "jpg",
    .media_type = "image/jpeg",
    .recognizes = recognizes,
    .readable = true,
    .reader = &jpeg_reader,
    .reader_ms = 2.8,
    .probe = jpeg_probe_plain,
    .decoder = &jpeg_avx2_decoder,
    .encoders = {&jpeg_avx2_encoder, &jpeg_library_encoder},
    .max_side = MAX_JPEG_SIDE,
    .metadata = METADATA_EXIF | METADATA_XMP | METADATA_IPTC | METADATA_COMMENT | METADATA_DENSITY |
                METADATA_PROFILE,
    .has_effort = true,
    .has_quality = true,
    .has_subsampling = true,
    .has_progressive_mode = true,
};
