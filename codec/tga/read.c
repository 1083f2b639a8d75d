/*
 * stb_image reads the pixels. It notices neither a cut-off file nor one stored right to left, and
 * knows only palettes that are used and that start at index 0.
 */
#include "codec/common/stb_read.h"

/* Offsets in the header, all of which sniff_format() has seen to exist. */
enum {
    AT_ID_SIZE = 0,
    AT_HAS_PALETTE = 1,
    AT_TYPE = 2,
    AT_PALETTE_FIRST = 3,
    AT_PALETTE_SIZE = 5,
    AT_PALETTE_DEPTH = 7,
    AT_WIDTH = 12,
    AT_HEIGHT = 14,
    AT_DEPTH = 16,
    AT_DESCRIPTOR = 17,
    HEADER_BYTES = 18
};

enum {
    TYPE_PALETTE = 1,
    TYPE_GRAY = 3,
    TYPE_RUN_LENGTH = 8,
    DESCRIPTOR_ALPHA_BITS = 15,
    DESCRIPTOR_RIGHT_TO_LEFT = 16,
    MAX_PALETTE_BYTES = 4 << 16
};

static bool probe(const struct reading *reading, struct header *header)
{
    header_name_decoder(header, "stb_image");
    const uint8_t *tga = reading->file.data;
    const int type = tga[AT_TYPE] & ~TYPE_RUN_LENGTH;
    const int depth = tga[type == TYPE_PALETTE ? AT_PALETTE_DEPTH : AT_DEPTH];
    const int channels = depth == 8 ? 1 : depth == 32 ? 4 : type == TYPE_GRAY ? 2 : 3;
    const struct page page =
        page_of(load_le16(tga + AT_WIDTH), load_le16(tga + AT_HEIGHT), channels, PAGE_LOSSLESS);
    /* stb_image decodes into a picture of its own, and it and we each copy the palette. */
    const size_t pixel_size = (size_t)max_int(channels, divide_up(depth, 8));
    header->decoder_bytes = shape_pixels(page.frame.shape) * pixel_size + 2 * MAX_PALETTE_BYTES;
    return header_add_page(reading, header, page);
}

static size_t palette_entry_size(const uint8_t *tga)
{
    return tga[AT_HAS_PALETTE] ? (size_t)divide_up(tga[AT_PALETTE_DEPTH], 8) : 0;
}

static size_t pixels_offset(const uint8_t *tga)
{
    return HEADER_BYTES + tga[AT_ID_SIZE] +
           load_le16(tga + AT_PALETTE_SIZE) * palette_entry_size(tga);
}

/* What precedes the pixels, as stb_image can read it. Nothing if memory ran out. */
static struct bytes plain_header(const struct reading *reading)
{
    const uint8_t *tga = reading->file.data;
    const bool indexed = (tga[AT_TYPE] & ~TYPE_RUN_LENGTH) == TYPE_PALETTE;
    const size_t first = indexed ? load_le16(tga + AT_PALETTE_FIRST) : 0;
    const size_t end = indexed ? min_size(first + load_le16(tga + AT_PALETTE_SIZE), UINT16_MAX) : 0;
    const size_t entry_size = palette_entry_size(tga), size = HEADER_BYTES + end * entry_size;
    uint8_t *plain = pool_alloc(reading->pool, size, reading->error);
    if (!plain)
        return (struct bytes){0};
    memcpy(plain + AT_PALETTE_DEPTH, tga + AT_PALETTE_DEPTH, HEADER_BYTES - AT_PALETTE_DEPTH);
    plain[AT_HAS_PALETTE] = indexed;
    plain[AT_TYPE] = tga[AT_TYPE];
    plain[AT_PALETTE_SIZE] = (uint8_t)end;
    plain[AT_PALETTE_SIZE + 1] = (uint8_t)(end >> 8);
    struct bytes palette = bytes_from(reading->file, HEADER_BYTES + tga[AT_ID_SIZE]);
    bytes_take(&palette, plain + HEADER_BYTES + first * entry_size, (end - first) * entry_size);
    return (struct bytes){plain, size};
}

static bool is_complete(struct bytes file, uint64_t pixels)
{
    const uint8_t *tga = file.data;
    const size_t pixel_size = (size_t)divide_up(tga[AT_DEPTH], 8);
    size_t at = pixels_offset(tga);
    if (!(tga[AT_TYPE] & TYPE_RUN_LENGTH))
        return at + pixels * pixel_size <= file.size;

    while (pixels > 0 && at < file.size) {
        const size_t count = min_size(1 + (tga[at] & 127U), pixels);
        at += 1 + pixel_size * (tga[at] & 128 ? 1 : count);
        pixels -= count;
    }
    return pixels == 0 && at <= file.size;
}

static void mirror(struct image image)
{
    for (int y = 0; y < image.height; y++) {
        uint8_t *left = image_row(image, y), *right = left + (image.width - 1) * image.channels;
        for (uint8_t kept[4]; left < right; left += image.channels, right -= image.channels) {
            memcpy(kept, left, (size_t)image.channels);
            memcpy(left, right, (size_t)image.channels);
            memcpy(right, kept, (size_t)image.channels);
        }
    }
}

/* Some programs write 32 bits a pixel, declare no alpha, and leave the fourth byte zero. */
static void make_opaque_if_invisible(struct image image)
{
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++)
            if (image_row(image, y)[4 * x + 3] != 0)
                return;
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++)
            image_row(image, y)[4 * x + 3] = 255;
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    (void)reduction;
    const int descriptor = reading->file.data[AT_DESCRIPTOR];
    if (!is_complete(reading->file, header->pixels) &&
        !reading_incomplete(reading, "it ends early"))
        return false;
    const struct bytes start = plain_header(reading);
    const struct bytes pixels = bytes_from(reading->file, pixels_offset(reading->file.data));
    if (!start.data || !stb_decode(reading, start, pixels, pages[0]))
        return false;
    if (descriptor & DESCRIPTOR_RIGHT_TO_LEFT)
        mirror(pages[0]);
    if (pages[0].channels == 4 && !(descriptor & DESCRIPTOR_ALPHA_BITS))
        make_opaque_if_invisible(pages[0]);
    return true;
}

const struct reader tga_reader = {probe, decode};
