#include "codec/common/stb_write.h"
#include "codec/reader.h"

extern const struct reader tga_reader IN_HELPER;

/* TGA has no signature, so its header has to make sense. */
static bool recognizes(struct bytes file)
{
    if (file.size < 18)
        return false;
    const int has_palette = file.data[1], type = file.data[2] & ~8, depth = file.data[16];
    return has_palette <= 1 && type >= 1 && type <= 3 && (has_palette || type != 1) &&
           load_le16(file.data + 12) > 0 && load_le16(file.data + 14) > 0 &&
           (depth == 8 || depth == 15 || depth == 16 || depth == 24 || depth == 32);
}

static bool takes(const struct encoding *encoding, struct needs *needs)
{
    stb_state_needs(encoding, encoding->frames[0].channels, needs);
    /* At worst, every other pixel starts a run. */
    needs->file = encoding_bytes(encoding) + encoding_pixels(encoding) / 2;
    return true;
}

static enum verdict encode(const struct encoding *encoding)
{
    return done_or_failed(stb_write_tga(encoding));
}

static const struct encoder encoder = {.name = STB_WRITE_NAME, .takes = takes, .start = encode};

const struct format tga_format = {
    .name = "tga",
    .extension = "tga",
    .media_type = "image/x-tga",
    .recognizes = recognizes,
    .lacks_signature = true,
    .readable = true,
    .reader = &tga_reader,
    .reader_ms = 3,
    .encoders = {&encoder},
    .max_side = 65535,
    .holds_alpha = true,
};
