#include <gif_lib.h>
#include <string.h>

#include "codec/encoding.h"
#include "codec/gif/animation.h"
#include "codec/palette/reduce.h"

enum {
    GIFLIB_BYTES = 64 << 10 /* Its hash table of codes. */
};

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

/* A table with room for `entries`. Its colours lie in `colors`. */
static ColorMapObject table_of(const struct palette *palette, int entries, GifColorType *colors)
{
    const int bits = palette_bits(entries);
    for (int i = 0; i < 1 << bits; i++) {
        const union color color = i < palette->count ? palette->colors[i] : (union color){0};
        colors[i] = (GifColorType){color.at[0], color.at[1], color.at[2]};
    }
    return (ColorMapObject){1 << bits, bits, false, colors};
}

static bool put_screen(GifFileType *gif, const struct palette *palette, int entries)
{
    const struct encoding *encoding = gif->UserData;
    const struct image first = encoding->frames[0];
    GifColorType colors[MAX_COLORS];
    const ColorMapObject table = table_of(palette, entries, colors);
    return EGifPutScreenDesc(gif, first.width, first.height, 8, 0, &table) &&
           (encoding->frame_count == 1 || put_loop(gif, encoding->plays));
}

static bool put_control(GifFileType *gif, const struct gif_image *image, int delay)
{
    static const int modes[] = {[DISPOSE_KEEP] = DISPOSE_DO_NOT,
                                [DISPOSE_CLEAR] = DISPOSE_BACKGROUND,
                                [DISPOSE_RESTORE] = DISPOSE_PREVIOUS};
    const GraphicsControlBlock control = {modes[image->disposal], false, delay, image->transparent};
    GifByteType block[4];
    EGifGCBToExtension(&control, block);
    return EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, sizeof block, block);
}

static bool put_pixels(GifFileType *gif, struct bounding_box box, const ColorMapObject *own_table,
                       const uint8_t *indices)
{
    const int width = box.right - box.left;
    /* giflib would go on using the table of the image before. */
    GifFreeMapObject(gif->Image.ColorMap);
    gif->Image.ColorMap = NULL;
    bool ok =
        EGifPutImageDesc(gif, box.left, box.top, width, box.bottom - box.top, false, own_table);
    for (int y = box.top; ok && y < box.bottom; y++, indices += width)
        ok = EGifPutLine(gif, (GifPixelType *)indices, width);
    return ok;
}

/* Compresses each of the image's lists of indices, and keeps the shorter result. */
static bool put_image(GifFileType *gif, const struct gif_image *image, const struct palette *shared,
                      int delay)
{
    struct buffer *out = ((const struct encoding *)gif->UserData)->out;
    GifColorType colors[MAX_COLORS];
    const ColorMapObject table =
        table_of(image->palette, max_int(image->palette->count, image->transparent + 1), colors);
    const bool is_shared =
        image->palette == shared && table.ColorCount <= gif->SColorMap->ColorCount;
    if (!put_control(gif, image, delay))
        return false;

    const size_t start = out->size;
    if (!put_pixels(gif, image->box, is_shared ? NULL : &table, image->indices[0]))
        return false;
    if (!image->indices[1])
        return true;
    const size_t second = out->size;
    if (!put_pixels(gif, image->box, is_shared ? NULL : &table, image->indices[1]))
        return false;
    const size_t first_size = second - start, second_size = out->size - second;
    if (second_size < first_size)
        memmove(out->data + start, out->data + second, second_size);
    out->size = start + min_size(first_size, second_size);
    return true;
}

/* Rounding each frame's start and end keeps the total. Browsers slow a delay of 1 down to 10. */
static int hundredths(int64_t start_ms, int delay_ms)
{
    const int delay = (int)((start_ms + delay_ms + 5) / 10 - (start_ms + 5) / 10);
    return max_int(delay, 2);
}

static bool put_still(GifFileType *gif, const struct encoding *encoding, int colors)
{
    const struct image frame = encoding->frames[0];
    struct palette palette;
    uint8_t *indices =
        pool_alloc_raw(encoding->pool, shape_pixels(image_shape(frame)), encoding->error);
    if (!indices ||
        !palette_reduce(frame, ALPHA_BINARY, colors, &palette, indices, encoding->error))
        return false;
    const struct gif_image image = {.box = {0, 0, frame.width, frame.height},
                                    .palette = &palette,
                                    .transparent = palette_find(&palette, (union color){0}),
                                    .indices = {indices}};
    return put_screen(gif, &palette, palette.count) && put_image(gif, &image, &palette, 0);
}

static bool put_animation(GifFileType *gif, const struct encoding *encoding, int colors)
{
    struct animation *animation = animation_new(encoding, colors);
    if (!animation)
        return false;
    const struct palette *shared = animation_palette(animation);
    bool ok = put_screen(gif, shared, min_int(shared->count + 1, MAX_COLORS));
    for (int64_t ms = 0; ok && !animation_has_ended(animation);) {
        const struct gif_image image = animation_next(animation);
        ok = put_image(gif, &image, shared, hundredths(ms, image.delay_ms)) &&
             deadline_allows(encoding->deadline, encoding->error);
        ms += image.delay_ms;
    }
    return ok;
}

static bool write_file(const struct encoding *encoding)
{
    if (!encoding_check_animation(encoding))
        return false;
    int code;
    GifFileType *gif = EGifOpen((void *)encoding, on_write, &code);
    if (!gif)
        return error_no_memory(encoding->error);
    EGifSetGifVersion(gif, true);
    const int colors = encoding->options.colors ?: MAX_COLORS;
    bool ok = (encoding->frame_count > 1 ? put_animation : put_still)(gif, encoding, colors);
    ok = EGifCloseFile(gif, &code) && ok;
    /* Nothing but a lack of memory makes giflib fail. */
    return ok || (deadline_allows(encoding->deadline, encoding->error) &&
                  error_no_memory(encoding->error));
}

static bool takes(const struct encoding *encoding, struct needs *needs)
{
    const struct shape shape = image_shape(encoding->frames[0]);
    const size_t pixels = encoding_pixels(encoding), frame_pixels = encoding_frame_pixels(encoding);
    const bool animated = encoding->frame_count > 1;
    needs->heap = GIFLIB_BYTES + (animated ? animation_bytes(shape)
                                           : palette_reduce_bytes(shape.width) + frame_pixels);
    /* A code of 12 bits for each pixel, and a frame that is written twice. */
    needs->file = (pixels + (animated ? frame_pixels : 0)) / 2 * 3;
    needs->ms = megapixels(frame_pixels) * 30 + megapixels(pixels - frame_pixels) * 5;
    needs->unstoppable_ms = megapixels(frame_pixels) * (animated ? 150 : 100);
    return true;
}

static enum verdict encode(const struct encoding *encoding)
{
    return done_or_failed(write_file(encoding));
}

const struct encoder gif_encoder = {.name = "giflib", .takes = takes, .start = encode};
