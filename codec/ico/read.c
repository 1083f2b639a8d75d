/*
 * The largest picture of a Windows icon. It is a PNG, or else a BMP without its first header, whose
 * height counts twice because a mask of one bit a pixel follows the colours.
 */
#include <assert.h>

#include "codec/png/chunks.h"
#include "codec/png/isal.h"

extern const struct reader png_reader, bmp_reader;

enum {
    AT_COUNT = 4,
    AT_ENTRIES = 6,
    ENTRY_BYTES = 16,
    ENTRY_AT_OFFSET = 12,
    /* From the start of a bitmap. */
    AT_WIDTH = 4,
    AT_HEIGHT = 8,
    AT_DEPTH = 14,
    AT_COMPRESSION = 16,
    AT_COLOR_COUNT = 32,
    INFO_BYTES = 40,
    COMPRESSION_MASKS = 3,
    /* Of a BMP file. */
    FIRST_HEADER_BYTES = 14,
    AT_PIXELS_OFFSET = 10
};

struct icon {
    struct bytes data; /* Up to the end of the file, since the stated size is often wrong. */
    bool is_png;
    uint32_t width, height, depth;
};

/* The directory cannot state a side of over 256, so the picture's own header counts. */
static struct icon icon_at(struct bytes data)
{
    if (data.size < INFO_BYTES)
        return (struct icon){0};
    if (bytes_match(data, 0, PNG_SIGNATURE))
        return (struct icon){data, true, load_be32(data.data + 16), load_be32(data.data + 20), 32};
    return (struct icon){data, false, load_le32(data.data + AT_WIDTH),
                         load_le32(data.data + AT_HEIGHT) / 2, load_le16(data.data + AT_DEPTH)};
}

/* All zero if the directory is cut off, or a picture is missing. */
static struct icon largest_icon(struct bytes file)
{
    struct icon best = {0};
    const size_t count = file.size >= AT_ENTRIES ? load_le16(file.data + AT_COUNT) : 0;
    for (size_t i = 0; i < count; i++) {
        const struct bytes entry = bytes_slice(file, AT_ENTRIES + i * ENTRY_BYTES, ENTRY_BYTES);
        const struct icon icon =
            icon_at(entry.data ? bytes_from(file, load_le32(entry.data + ENTRY_AT_OFFSET)) : entry);
        if (!icon.data.data)
            return icon;
        const uint64_t pixels = (uint64_t)icon.width * icon.height;
        const uint64_t most = (uint64_t)best.width * best.height;
        if (pixels > most || (pixels == most && icon.depth > best.depth))
            best = icon;
    }
    return best;
}

static struct reading reading_of(const struct reading *reading, struct bytes file)
{
    struct reading part = *reading;
    part.file = file;
    return part;
}

static bool probe(const struct reading *reading, struct header *header)
{
    const struct icon icon = largest_icon(reading->file);
    if (!icon.data.data)
        return reading_damaged(reading, "a picture is missing");
    const struct reading part = reading_of(reading, icon.data);
    if (icon.is_png)
        return png_reader.probe(&part, header);
    header_name_decoder(header, "rasterd");
    if (!header_add_page(reading, header, page_of(icon.width, icon.height, 4, PAGE_LOSSLESS)))
        return false;
    header->decoder_bytes = icon.data.size + 8 * header->pixels;
    return true;
}

static uint64_t row_size(const struct icon *icon, uint32_t depth)
{
    return align_up((size_t)icon->width * depth, 32) / 8;
}

static uint64_t pixels_offset(const struct icon *icon)
{
    const uint8_t *info = icon->data.data;
    const uint64_t colors = load_le32(info + AT_COLOR_COUNT)
                                ?: icon->depth <= 8 ? 1U << icon->depth
                                                    : 0;
    const bool masks_follow =
        load_le32(info) == INFO_BYTES && load_le32(info + AT_COMPRESSION) == COMPRESSION_MASKS;
    return load_le32(info) + 4 * (colors + (masks_follow ? 3 : 0));
}

static bool read_colors(const struct reading *reading, const struct icon *icon, struct image image)
{
    const size_t size = FIRST_HEADER_BYTES + icon->data.size;
    uint8_t *file = pool_alloc(reading->pool, size, reading->error);
    if (!file)
        return false;
    memcpy(file + FIRST_HEADER_BYTES, icon->data.data, icon->data.size);
    store_le32(file + AT_PIXELS_OFFSET, (uint32_t)(FIRST_HEADER_BYTES + pixels_offset(icon)));
    store_le32(file + FIRST_HEADER_BYTES + AT_HEIGHT, icon->height);

    const struct reading bmp = reading_of(reading, (struct bytes){file, size});
    struct header header = {0};
    if (!bmp_reader.probe(&bmp, &header))
        return false;
    const struct shape shape = header.pages[0].frame.shape;
    if (shape.width != image.width || shape.height != image.height)
        return reading_unsupported(reading, "this kind of bitmap");
    const struct image colors =
        image_at(pool_alloc(reading->pool, shape_bytes(shape), reading->error), shape);
    if (!colors.pixels || !bmp_reader.decode(&bmp, &header, NO_REDUCTION, &colors))
        return false;
    image_copy(image, colors);
    return true;
}

/* Of 32 bits, the fourth byte is alpha, unless it is 0 throughout. Returns whether it is. */
static bool read_with_alpha(struct bytes rows, struct image image)
{
    const size_t stride = 4 * (size_t)image.width;
    bool any = false;
    for (size_t at = 3; !any && at < rows.size; at += 4)
        any = rows.data[at] != 0;
    for (int y = 0; any && y < image.height; y++)
        row_swap_colors(image_row(image, image.height - 1 - y), 4, rows.data + stride * (size_t)y,
                        4, image.width);
    return any;
}

static bool decode_bitmap(const struct reading *reading, const struct icon *icon,
                          struct image image)
{
    const uint64_t start = pixels_offset(icon), size = row_size(icon, icon->depth) * icon->height;
    if (icon->depth == 32 && read_with_alpha(bytes_slice(icon->data, start, size), image))
        return true;
    if (!read_colors(reading, icon, image))
        return false;
    /* Pillow does not pad the mask's rows to four bytes, which the file's size gives away. */
    const struct bytes rest = bytes_from(icon->data, start + size);
    const uint64_t unpadded = (uint64_t)divide_up(image.width, 8);
    const uint64_t stride = rest.size == unpadded * icon->height ? unpadded : row_size(icon, 1);
    const struct bytes mask = bytes_slice(rest, 0, stride * icon->height);
    for (int y = 0; mask.data && y < image.height; y++) {
        const uint8_t *bits = mask.data + stride * (size_t)y;
        uint8_t *row = image_row(image, image.height - 1 - y);
        for (int x = 0; x < image.width; x++)
            row[4 * x + 3] = bits[x / 8] & 0x80 >> x % 8 ? 0 : 255;
    }
    return mask.data || icon->depth == 32 || reading_incomplete(reading, "its mask is missing");
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    const struct icon icon = largest_icon(reading->file);
    assert(icon.data.data); /* The probe has found it. */
    if (!icon.is_png)
        return decode_bitmap(reading, &icon, pages[0]);
    const struct reading part = reading_of(reading, icon.data);
    return (!header->animated && png_decode_sound(icon.data, header->pages[0], pages[0], NULL)) ||
           png_reader.decode(&part, header, reduction, pages);
}

const struct reader ico_reader = {probe, decode};
