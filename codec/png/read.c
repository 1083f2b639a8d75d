/* Any PNG: a damaged one by libpng, and an animation, which libpng does not know. */
#include "codec/common/canvas.h"
#include "codec/png/chunks.h"
#include "codec/png/header.h"
#include "codec/png/isal.h"
#include "codec/png/libpng.h"

enum {
    SEQUENCE_BYTES = 4 /* The number that starts an fdAT chunk. */
};

struct animation {
    const struct reading *reading;
    struct page page;
    struct image canvas, scratch;
    struct bytes palette, transparency;
    struct buffer still; /* The current frame, rewritten as a file of its own. */
};

/* Takes the chunks up to the next fcTL off `rest`. */
static bool extract_frame(struct animation *animation, const uint8_t *control, struct bytes *rest)
{
    const struct bytes file = animation->reading->file, none = {0};
    struct error *error = animation->reading->error;
    struct buffer *still = &animation->still;
    const struct bytes size = {control + 4, 8}, layout = bytes_slice(file, 24, 5);
    still->size = 0;
    bool ok = buffer_append(still, file.data, PNG_SIGNATURE.size, error) &&
              chunk_append(still, "IHDR", size, layout, error);
    if (ok && animation->palette.data)
        ok = chunk_append(still, "PLTE", none, animation->palette, error);
    if (ok && animation->transparency.data)
        ok = chunk_append(still, "tRNS", none, animation->transparency, error);

    struct bytes ahead = *rest;
    for (struct chunk chunk; ok && chunk_next(&ahead, &chunk) && !chunk_is_frame_control(chunk);) {
        if (chunk_is(chunk, "IDAT"))
            ok = chunk_append(still, "IDAT", none, chunk.content, error);
        else if (chunk_is(chunk, "fdAT"))
            ok =
                chunk_append(still, "IDAT", none, bytes_from(chunk.content, SEQUENCE_BYTES), error);
        *rest = ahead;
    }
    return ok && chunk_append(still, "IDAT", none, none, error);
}

static bool show_frame(struct animation *animation, const uint8_t *control, struct bytes *rest,
                       struct image frame)
{
    const uint64_t width = load_be32(control + 4), height = load_be32(control + 8);
    const uint64_t x = load_be32(control + 12), y = load_be32(control + 16);
    if (width == 0 || height == 0 || x + width > (uint64_t)frame.width ||
        y + height > (uint64_t)frame.height || control[24] > DISPOSE_RESTORE)
        return reading_damaged(animation->reading, "a frame lies outside the image");
    struct patch patch = {animation->scratch, (int)x, (int)y, control[25] != 0, control[24]};
    patch.image.width = (int)width;
    patch.image.height = (int)height;

    if (!extract_frame(animation, control, rest))
        return false;
    struct reading still = *animation->reading;
    still.file = (struct bytes){animation->still.data, animation->still.size};
    if (!png_decode_sound(still.file, animation->page, patch.image, NULL) &&
        !png_decode_any(&still, animation->page, patch.image))
        return false;
    canvas_show(animation->canvas, patch, frame);
    return true;
}

static bool decode_animation(const struct reading *reading, const struct header *header,
                             const struct image *pages)
{
    struct animation animation = {.reading = reading,
                                  .page = header->pages[0],
                                  .canvas = canvas_make(reading, image_shape(pages[0])),
                                  .scratch = canvas_make(reading, image_shape(pages[0])),
                                  .palette = chunk_before_pixels(reading->file, "PLTE"),
                                  .transparency = chunk_before_pixels(reading->file, "tRNS")};
    bool ok = animation.canvas.pixels && animation.scratch.pixels;
    int shown = 0;
    struct bytes rest = bytes_from(reading->file, PNG_OPENING_BYTES);
    for (struct chunk chunk; ok && shown < header->page_count && chunk_next(&rest, &chunk);)
        if (chunk_is_frame_control(chunk))
            ok = show_frame(&animation, chunk.content.data, &rest, pages[shown++]);
    buffer_free(&animation.still);
    return ok;
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    (void)reduction;
    return header->animated ? decode_animation(reading, header, pages)
                            : png_decode_any(reading, header->pages[0], pages[0]);
}

const struct reader png_reader = {png_read_header, decode};
