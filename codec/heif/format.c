#include "codec/heif/format.h"

#include <math.h>

#include "codec/heif/avif_write.h"
#include "codec/reader.h"
#include "config.h"

extern const struct reader heif_reader IN_HELPER;

enum {
    MAX_BRAND_BYTES = 4096
};

/* The first box lists the standards that the file follows, as brands of four letters. */
static bool has_brand(struct bytes file, const char *brands)
{
    if (!bytes_match(file, 4, LITERAL("ftyp")))
        return false;
    const size_t end = min_size(load_be32(file.data), min_size(file.size, MAX_BRAND_BYTES));
    for (size_t at = 8; at + 4 <= end; at += 4)
        if (type_in(file.data + at, brands))
            return true;
    return false;
}

static bool is_avif(struct bytes file)
{
    return has_brand(file, "avifavis");
}

static bool is_heic(struct bytes file)
{
    return has_brand(file, "heicheixheimheishevchevxmif1msf1");
}

#if HAVE_AVIF
/* The figures bound what libaom 3.6 was measured to need for noise, thin images included. */
static size_t still_heap(const struct encoding *encoding, size_t samples_of_two_pixels)
{
    const struct image image = encoding->frames[0];
    const size_t pixels = encoding_pixels(encoding);
    const size_t sides = (size_t)image.width + (size_t)image.height;
    return samples_of_two_pixels * (6 * pixels + 500 * sides) +
           (channels_have_alpha(image.channels) ? 12 * pixels : 0) +
           (avif_may_copy_blocks(encoding) ? (64 << 20) + 80 * pixels : 0);
}

/* libaom keeps many frames, each with a border, and at the best effort it looks far ahead. */
static size_t sequence_heap(const struct encoding *encoding)
{
    const struct image image = encoding->frames[0];
    const size_t bordered = ((size_t)image.width + 320) * ((size_t)image.height + 320);
    const size_t bytes = encoding->options.effort == EFFORT_BEST ? 300 : 120;
    return bordered * (channels_have_alpha(image.channels) ? bytes / 2 * 3 : bytes);
}

static bool avif_takes(const struct encoding *encoding, struct needs *needs)
{
    static const double ms[] = {[EFFORT_FAST] = 40, [EFFORT_NORMAL] = 100, [EFFORT_BEST] = 300};
    const int channels = encoding->frames[0].channels;
    const size_t pixels = encoding_pixels(encoding);
    const bool still = encoding->frame_count == 1, lossless = encoding->options.lossless;
    const bool halves_chroma = !lossless && encoding->options.subsampling == SUBSAMPLING_420 &&
                               !(still && encoding->options.may_keep_chroma);
    const size_t samples_of_two_pixels = halves_chroma ? 3 : 6;
    needs->file = pixels * (samples_of_two_pixels + 2 * channels_have_alpha(channels)) / 4 * 3;
    needs->heap = (20 << 20) + (channels != 3 ? 4 * encoding_frame_pixels(encoding) : 0) +
                  (still ? still_heap(encoding, samples_of_two_pixels)
                         : sequence_heap(encoding) + needs->file);
    needs->ms = megapixels(pixels) * ms[encoding->options.effort] / (still ? 1 : 2);
    needs->unstoppable_ms = INFINITY; /* So it always runs in the helper. */
    return true;
}

static const struct encoder avif_encoder = {
    .name = "libavif", .takes = avif_takes, .start = avif_encode};
#endif

const struct format avif_format = {
    .name = "avif",
    .extension = "avif",
    .media_type = "image/avif",
    .recognizes = is_avif,
#if HAVE_AVIF
    .readable = true,
    .encoders = {&avif_encoder},
#endif
    .reader = &heif_reader,
    .reader_ms = 13,
    .max_side = 32768,
    .holds_alpha = true,
    .holds_frames = true,
    .metadata = METADATA_EXIF | METADATA_XMP | METADATA_PROFILE,
    .has_effort = true,
    .has_quality = true,
    .has_subsampling = true,
    .has_lossless_mode = true,
    .usual_qualities = (const int[]){[EFFORT_FAST] = 71, [EFFORT_NORMAL] = 67, [EFFORT_BEST] = 65},
};

const struct format heic_format = {
    .name = "heic",
    .alias = "heif",
    .extension = "heic",
    .media_type = "image/heic",
    .recognizes = is_heic,
    .readable = HAVE_HEIC,
    .reader = &heif_reader,
    .reader_ms = 30,
};
