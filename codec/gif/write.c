#include <gif_lib.h>
#include <string.h>

#include "codec/gif/palette.h"
#include "codec/writer.h"

static int on_write(GifFileType *gif, const GifByteType *data, int size)
{
    const struct writing *writing = gif->UserData;
    return buffer_append(writing->out, data, (size_t)size, writing->error) ? size : 0;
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

static bool put_frame(GifFileType *gif, const struct writing *writing, int index, int delay,
                      uint8_t *indices)
{
    const struct image image = writing->frames[index];
    struct palette palette;
    if (!palette_reduce(image, &palette, indices, writing->error))
        return false;
    GifColorType colors[256];
    memcpy(colors, palette.colors, sizeof colors);
    const int bits = GifBitSize(palette.count);
    const ColorMapObject map = {1 << bits, bits, false, colors};

    /* The first frame's palette is the global one, which some programs insist on. */
    if (index == 0 && !(EGifPutScreenDesc(gif, image.width, image.height, 8, 0, &map) &&
                        (writing->frame_count == 1 || put_loop(gif, writing->plays))))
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

bool write_gif(const struct writing *writing)
{
    if (!writing_check_animation(writing))
        return false;
    uint8_t *indices = pool_alloc_raw(writing->pool, shape_pixels(image_shape(writing->frames[0])),
                                      writing->error);
    int code;
    GifFileType *gif = indices ? EGifOpen((void *)writing, on_write, &code) : NULL;
    if (!gif)
        return error_no_memory(writing->error);
    EGifSetGifVersion(gif, true);

    bool ok = true;
    int64_t ms = 0;
    for (int i = 0; ok && i < writing->frame_count; i++) {
        const int delay_ms = writing->frame_count > 1 ? writing->timing[i].delay_ms : 0;
        ok = put_frame(gif, writing, i, hundredths(ms, delay_ms), indices);
        ms += delay_ms;
    }
    ok = EGifCloseFile(gif, &code) && ok;
    return ok || error_no_memory(writing->error); /* Nothing else makes giflib fail. */
}
