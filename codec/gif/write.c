#include <gif_lib.h>
#include <string.h>

#include "codec/encoding.h"
#include "codec/gif/palette.h"

static int on_write(GifFileType *gif, const GifByteType *data, int size)
{
    const struct encoding *encoding = gif->UserData;
    return buffer_append(encoding->out, data, (size_t)size, encoding->error) ? size : 0;
}

/* The file counts repeats, not plays, and has no such block if there are none. */
static bool put_loop(GifFileType *gif, int plays)
{
    const int repeats = max_int(plays - 1, 0);
    const uint8_t block[] = {1, (uint8_t)repeats, (uint8_t)(repeats >> 8)};
    return plays == 1 ||
           (EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) &&
            EGifPutExtensionBlock(gif, 11, "NETSCAPE2.0") &&
            EGifPutExtensionBlock(gif, sizeof block, block) && EGifPutExtensionTrailer(gif));
}

/* Every frame is whole, so an earlier one must not show through its transparent pixels. */
static bool put_control(GifFileType *gif, bool has_alpha, int delay, int transparent)
{
    const GraphicsControlBlock control = {has_alpha ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT, false,
                                          delay, transparent};
    GifByteType block[4];
    EGifGCBToExtension(&control, block);
    return EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, sizeof block, block);
}

static bool put_frame(GifFileType *gif, const struct encoding *encoding, int index, int delay,
                      uint8_t *indices)
{
    const struct image image = encoding->frames[index];
    struct palette palette;
    if (!palette_reduce(image, &palette, indices, encoding->error))
        return false;
    GifColorType colors[256];
    memcpy(colors, palette.colors, sizeof colors);
    const int bits = GifBitSize(palette.count);
    const ColorMapObject map = {1 << bits, bits, false, colors};

    /* The first frame's palette is the global one, which some programs insist on. */
    if (index == 0 && !(EGifPutScreenDesc(gif, image.width, image.height, 8, 0, &map) &&
                        (encoding->frame_count == 1 || put_loop(gif, encoding->plays))))
        return false;
    bool ok =
        put_control(gif, channels_have_alpha(image.channels), delay, palette.transparent) &&
        EGifPutImageDesc(gif, 0, 0, image.width, image.height, false, index > 0 ? &map : NULL);
    for (int y = 0; ok && y < image.height; y++)
        ok = EGifPutLine(gif, indices + (size_t)y * (size_t)image.width, image.width);
    return ok;
}

/* Rounding each frame's start and end keeps the total. Browsers slow a delay of 1 down to 10. */
static int hundredths(int64_t start_ms, int delay_ms)
{
    const int delay = (int)((start_ms + delay_ms + 5) / 10 - (start_ms + 5) / 10);
    return delay_ms > 10 ? max_int(delay, 2) : delay;
}

static bool write_file(const struct encoding *encoding)
{
    if (!encoding_check_animation(encoding))
        return false;
    uint8_t *indices = pool_alloc_raw(
        encoding->pool, shape_pixels(image_shape(encoding->frames[0])), encoding->error);
    int code;
    GifFileType *gif = indices ? EGifOpen((void *)encoding, on_write, &code) : NULL;
    if (!gif)
        return error_no_memory(encoding->error);
    EGifSetGifVersion(gif, true);

    bool ok = true, in_time = true;
    int64_t ms = 0;
    for (int i = 0; ok && in_time && i < encoding->frame_count; i++) {
        const int delay_ms = encoding->frame_count > 1 ? encoding->timing[i].delay_ms : 0;
        ok = put_frame(gif, encoding, i, hundredths(ms, delay_ms), indices);
        ms += delay_ms;
        in_time = deadline_allows(encoding->deadline, encoding->error);
    }
    ok = EGifCloseFile(gif, &code) && ok;
    /* Nothing but a lack of memory makes giflib fail. */
    return in_time && (ok || error_no_memory(encoding->error));
}

static bool takes(const struct encoding *encoding, struct needs *needs)
{
    const size_t pixels = encoding_pixels(encoding), frame_pixels = encoding_frame_pixels(encoding);
    needs->heap = PALETTE_WORKING_BYTES + frame_pixels + 12 * (size_t)encoding->frames[0].width;
    needs->file = pixels / 2 * 3; /* A code of 12 bits for each pixel. */
    needs->ms = megapixels(pixels) * 30;
    needs->unstoppable_ms = megapixels(frame_pixels) * 100;
    return true;
}

static enum verdict encode(const struct encoding *encoding)
{
    return done_or_failed(write_file(encoding));
}

const struct encoder gif_encoder = {.name = "giflib", .takes = takes, .start = encode};
