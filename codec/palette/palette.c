#include "codec/palette/palette.h"

#include <endian.h>
#include <string.h>

#include "codec/common/pixels.h"

enum {
    SPAN = 512 /* Pixels read at a time. */
};

int palette_bits(int count)
{
    int bits = 1;
    while (1 << bits < count)
        bits++;
    return bits;
}

VECTORIZED void colors_of_row(struct image image, int left, int y, int count, enum alpha_use alpha,
                              union color *colors)
{
    image_copy((struct image){colors->at, 0, count, 1, 4},
               (struct image){image_row(image, y) + (ptrdiff_t)left * image.channels, 0, count, 1,
                              image.channels});
    if (alpha == ALPHA_EXACT || !channels_have_alpha(image.channels))
        return;
    const uint8_t least = alpha == ALPHA_BINARY ? 128 : 1;
    const union color added = {.at[3] = alpha == ALPHA_BINARY ? 255 : 0};
    for (int x = 0; x < count; x++)
        colors[x].word = colors[x].at[3] < least ? 0 : colors[x].word | added.word;
}

static bool index_colors(const union color *colors, int count, int limit, struct palette *palette,
                         uint8_t *indices)
{
    for (int x = 0, index = 0; x < count; x++) {
        if (x == 0 || colors[x].word != colors[x - 1].word)
            index = palette_add(palette, colors[x], limit);
        if (index < 0)
            return false;
        indices[x] = (uint8_t)index;
    }
    return true;
}

bool palette_of_image(struct image image, enum alpha_use alpha, int limit, struct palette *palette,
                      uint8_t *indices)
{
    union color colors[SPAN];
    uint8_t unwanted[SPAN];
    /* From the middle down, then the top: a picture on a plain ground shows its colours there. */
    for (int i = 0; i < image.height; i++) {
        const int y = (image.height / 2 + i) % image.height;
        for (int x = 0; x < image.width; x += SPAN) {
            const int count = min_int(SPAN, image.width - x);
            colors_of_row(image, x, y, count, alpha, colors);
            if (!index_colors(colors, count, limit, palette,
                              indices ? indices + (size_t)y * (size_t)image.width + x : unwanted))
                return false;
        }
    }
    return true;
}

VECTORIZED bool image_is_bilevel(struct image image)
{
    if (image.sample != SAMPLE_8 || channels_have_alpha(image.channels))
        return false;
    const size_t size = shape_row_bytes(image_shape(image));
    for (int y = 0; y < image.height; y++) {
        const uint8_t *row = image_row(image, y);
        uint8_t strays = 0;
        for (size_t i = 0; i < size; i++)
            strays |= (uint8_t)(row[i] + 1) & 0xfe;
        for (size_t i = 0; image.channels == 3 && i < size; i += 3)
            strays |= (row[i] ^ row[i + 1]) | (row[i] ^ row[i + 2]);
        if (strays)
            return false;
    }
    return true;
}

VECTORIZED void bilevel_pack_row(struct image image, int y, uint8_t *bits)
{
    const uint8_t *row = image_row(image, y);
    const int whole_bytes = image.channels == 1 ? image.width / 8 : 0;
    for (int i = 0; i < whole_bytes; i++) {
        /* Each of eight samples keeps its own bit, and the product adds them up in its top byte. */
        uint64_t eight;
        memcpy(&eight, row + 8 * (size_t)i, sizeof eight);
        bits[i] = (uint8_t)((le64toh(eight) & 0x0102040810204080) * 0x0101010101010101 >> 56);
    }
    memset(bits + whole_bytes, 0, (size_t)(divide_up(image.width, 8) - whole_bytes));
    for (int x = 8 * whole_bytes; x < image.width; x++)
        bits[x / 8] |= row[(size_t)x * (size_t)image.channels] & 128 >> x % 8;
}
