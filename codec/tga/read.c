/* stb_image reads the pixels. It notices neither a cut-off file nor one stored right to left. */
#include "codec/common/stb_read.h"

/* Offsets in the header, all of which sniff_format() has seen to exist. */
enum {
    AT_ID_SIZE = 0,
    AT_HAS_PALETTE = 1,
    AT_TYPE = 2,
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
    DESCRIPTOR_RIGHT_TO_LEFT = 16
};

static bool probe(const struct reading *reading, struct header *header)
{
    header_name_decoder(header, "stb_image");
    const uint8_t *tga = reading->file.data;
    const int type = tga[AT_TYPE] & ~TYPE_RUN_LENGTH;
    const int depth = tga[type == TYPE_PALETTE ? AT_PALETTE_DEPTH : AT_DEPTH];
    const int channels = depth == 8 ? 1 : depth == 32 ? 4 : type == TYPE_GRAY ? 2 : 3;
    return header_add_page(
        reading, header,
        page_of(load_le16(tga + AT_WIDTH), load_le16(tga + AT_HEIGHT), channels, PAGE_LOSSLESS));
}

static bool is_complete(struct bytes file, uint64_t pixels)
{
    const uint8_t *tga = file.data;
    const size_t pixel_size = (size_t)divide_up(tga[AT_DEPTH], 8);
    size_t at = HEADER_BYTES + tga[AT_ID_SIZE];
    if (tga[AT_HAS_PALETTE])
        at += (size_t)load_le16(tga + AT_PALETTE_SIZE) * divide_up(tga[AT_PALETTE_DEPTH], 8);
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
    if (!stb_decode(reading, (struct bytes){0}, reading->file, pages[0]))
        return false;
    if (descriptor & DESCRIPTOR_RIGHT_TO_LEFT)
        mirror(pages[0]);
    if (pages[0].channels == 4 && !(descriptor & DESCRIPTOR_ALPHA_BITS))
        make_opaque_if_invisible(pages[0]);
    return true;
}

const struct reader tga_reader = {probe, decode};
