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
        for (const char *brand = brands; *brand; brand += 4)
            if (memcmp(file.data + at, brand, 4) == 0)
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
static bool avif_takes(const struct encoding *encoding, struct needs *needs)
{
    const struct image image = encoding->frames[0];
    const size_t pixels = encoding_pixels(encoding);
    const bool lossless = encoding->options.lossless;
    const bool halves_chroma = !lossless && encoding->options.subsampling == SUBSAMPLING_420;
    const size_t samples_of_two_pixels = halves_chroma ? 3 : 6;
    const size_t sides = (size_t)image.width + (size_t)image.height;
    needs->heap = (20 << 20) + samples_of_two_pixels * (6 * pixels + 500 * sides) +
                  (image.channels < 3 ? 4 * pixels : 0);
    needs->file =
        pixels * (samples_of_two_pixels + 2 * channels_have_alpha(image.channels)) / 4 * 3;
    needs->ms = megapixels(pixels) * (lossless ? 100 : 30);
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
    .metadata = METADATA_EXIF | METADATA_XMP | METADATA_PROFILE,
    .has_quality = true,
    .has_subsampling = true,
    .has_lossless_mode = true,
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
