#include <math.h>

#include "codec/jxl/jxl.h"
#include "codec/reader.h"
#include "config.h"

extern const struct reader jxl_reader IN_HELPER;

/* A bare codestream, or one in boxes. */
static bool recognizes(struct bytes file)
{
    return bytes_match(file, 0, LITERAL("\xff\x0a")) ||
           bytes_match(file, 4, LITERAL("JXL \r\n\x87\n"));
}

#if HAVE_JXL
/* The figures bound what libjxl 0.7 was measured to need for noise, thin images included. */
static bool takes(const struct encoding *encoding, struct needs *needs)
{
    const struct shape shape = image_shape(encoding->frames[0]);
    needs->file = 2 * encoding_bytes(encoding);
    needs->heap =
        (24 << 20) + 110 * shape_pixels(shape) + 24 * jxl_group_pixels(shape) + needs->file;
    const bool best = encoding->options.effort == EFFORT_BEST;
    if (best)
        needs->heap += shape_pixels(shape) / JXL_PIXELS_PER_MARK * JXL_MARK_BYTES;
    needs->ms = megapixels(encoding_pixels(encoding)) * (best ? 600 : 100);
    needs->unstoppable_ms = INFINITY; /* So it always runs in the helper. */
    return true;
}

static const struct encoder encoder = {.name = "libjxl", .takes = takes, .start = jxl_encode};
#endif

const struct format jxl_format = {
    .name = "jxl",
    .extension = "jxl",
    .media_type = "image/jxl",
    .recognizes = recognizes,
#if HAVE_JXL
    .readable = true,
    .encoders = {&encoder},
#endif
    .reader = &jxl_reader,
    .reader_ms = 20,
    .helper = "rasterd-jxl",
    .max_side = 1 << 18, /* The limit of the level that every decoder reads. */
    .holds_alpha = true,
    .holds_frames = true,
    .deepest = SAMPLE_16,
    .metadata = METADATA_EXIF | METADATA_XMP | METADATA_PROFILE,
    .has_quality = true,
    .has_effort = true,
    .has_lossless_mode = true,
};
