#include <limits.h>

#include "codec/reader.h"
#include "config.h"

extern const struct reader tiff_reader IN_HELPER;
extern const struct encoder tiff_encoder;

static bool recognizes(struct bytes file)
{
    return bytes_match(file, 0, LITERAL("II*\0")) || bytes_match(file, 0, LITERAL("MM\0*")) ||
           bytes_match(file, 0, LITERAL("II+\0")) || bytes_match(file, 0, LITERAL("MM\0+"));
}

const struct format tiff_format = {
    .name = "tiff",
    .alias = "tif",
    .extension = "tiff",
    .media_type = "image/tiff",
    .recognizes = recognizes,
#if HAVE_TIFF
    .readable = true,
    .encoders = {&tiff_encoder},
#endif
    .reader = &tiff_reader,
    .reader_ms = 3,
    .max_side = INT_MAX,
    .holds_alpha = true,
    .holds_frames = true,
    .has_pages = true,
    .has_effort = true,
    .deepest = SAMPLE_FLOAT,
    .metadata = METADATA_EXIF | METADATA_XMP | METADATA_IPTC | METADATA_DENSITY | METADATA_PROFILE,
};
