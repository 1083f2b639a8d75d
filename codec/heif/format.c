/* AVIF and HEIC, which share a container. */
#include <math.h>

#include "codec/heif/avif_write.h"
#include "codec/reader.h"
#include "config.h"

extern const struct reader avif_reader IN_HELPER, heic_reader IN_HELPER;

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
static bool avif_takes(const struct encoding *encoding, struct needs *needs)
{
    const struct image image = encoding->frames[0];
    const bool lossless = encoding->options.lossless;
    /* libaom keeps several frames, with a wide border around each. */
    const size_t pixels = ((size_t)image.width + 320) * ((size_t)image.height + 320);
    needs->heap = pixels * 60;
    needs->file = encoding_bytes(encoding) / 4 * 5;
    needs->ms = megapixels(encoding_pixels(encoding)) * (lossless ? 100 : 30);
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
    .reader = &avif_reader,
    .reader_ms = 13,
    .max_side = 32768,
    .holds_alpha = true,
    .holds_exif = true,
    .holds_xmp = true,
    .has_lossless_mode = true,
};

const struct format heic_format = {
    .name = "heic",
    .alias = "heif",
    .extension = "heic",
    .media_type = "image/heic",
    .recognizes = is_heic,
    .readable = HAVE_HEIC,
    .reader = &heic_reader,
    .reader_ms = 30,
};
