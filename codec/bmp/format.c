#include <limits.h>

#include "codec/common/stb_write.h"
#include "codec/reader.h"

extern const struct reader bmp_reader IN_HELPER;

static bool recognizes(struct bytes file)
{
    return bytes_match(file, 0, LITERAL("BM"));
}

/* stb keeps alpha only beside three colours. */
static int channels_to_pass(struct image image)
{
    return image.channels == 2 ? 4 : image.channels;
}

static bool takes(const struct encoding *encoding, struct needs *needs)
{
    const struct image image = encoding->frames[0];
    const size_t row = (size_t)image.width * (channels_have_alpha(image.channels) ? 4 : 3);
    stb_state_needs(encoding, channels_to_pass(image), needs);
    needs->file = align_up(row, 4) * (size_t)image.height;
    return true;
}

static enum verdict encode(const struct encoding *encoding)
{
    return done_or_failed(stb_write_bmp(encoding, channels_to_pass(encoding->frames[0])));
}

static const struct encoder encoder = {.name = STB_WRITE_NAME, .takes = takes, .start = encode};

const struct format bmp_format = {
    .name = "bmp",
    .extension = "bmp",
    .media_type = "image/bmp",
    .recognizes = recognizes,
    .readable = true,
    .reader = &bmp_reader,
    .reader_ms = 3,
    .encoders = {&encoder},
    .max_side = INT_MAX,
    .holds_alpha = true,
};
