/* Takes the samples of strips and tiles, of any depth and arrangement, to those of a page. */
#include <math.h>
#include <stdlib.h>

#include "codec/tiff/read.h"

enum {
    LAB_SPAN = 256 /* Pixels converted at a time. */
};

struct copier {
    const struct tiff_layout *layout;
    int channels, plane; /* The page's samples in a pixel, and which one a planar block holds. */
    bool looks_up;
    struct lookup lookup;
};

static float half_float(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size =
        exponent ? ldexpf((float)(1024 + fraction), exponent - 25) : ldexpf((float)fraction, -24);
    return bits >> 15 ? -size : size;
}

static float read_float(const struct tiff_layout *layout, const uint8_t *row, size_t index)
{
    uint16_t half;
    float sample;
    if (layout->depth == 16)
        return half_float(*(uint16_t *)memcpy(&half, row + sizeof half * index, sizeof half));
    return *(float *)memcpy(&sample, row + sizeof sample * index, sizeof sample);
}

/* Any sample, on a scale of 0 to 65535. */
static uint32_t read_sample(const struct tiff_layout *layout, const uint8_t *row, size_t index)
{
    if (layout->format == SAMPLEFORMAT_IEEEFP)
        return widen_float(read_float(layout, row, index));
    if (layout->depth == 8)
        return row[index] * 257U;
    if (layout->depth == 16) {
        uint16_t sample;
        memcpy(&sample, row + 2 * index, sizeof sample);
        return sample;
    }
    const size_t bit = index * layout->depth;
    const uint32_t maximum = (1U << layout->depth) - 1;
    const uint32_t sample = load_be32(row + bit / 8) >> (32 - layout->depth - bit % 8) & maximum;
    return (sample * 65535 + maximum / 2) / maximum;
}

/* Makes 0 black where it was white, and Lab's signed a and b unsigned. */
static uint32_t flipped_bits(const struct tiff_layout *layout, int channel)
{
    if (layout->photometric == PHOTOMETRIC_CIELAB && (channel == 1 || channel == 2))
        return layout->depth == 8 ? 0x8080 : 0x8000;
    return layout->photometric == PHOTOMETRIC_MINISWHITE && channel == 0 ? 0xffff : 0;
}

/* Some programs fill the 16 bits of a palette's entries with values up to 255. */
static void read_palette(const struct tiff_layout *layout, struct rgba *palette)
{
    uint16_t *const *colors = layout->palette;
    int shift = 0;
    for (int i = 0; i < 1 << layout->depth; i++)
        if ((colors[0][i] | colors[1][i] | colors[2][i]) > UINT8_MAX)
            shift = 8;
    for (int i = 0; i < 1 << layout->depth; i++)
        palette[i] =
            (struct rgba){colors[0][i] >> shift, colors[1][i] >> shift, colors[2][i] >> shift, 255};
}

static void set_up(struct copier *copier, const struct tiff_layout *layout)
{
    const bool white_first = layout->photometric == PHOTOMETRIC_MINISWHITE;
    copier->layout = layout;
    copier->channels = layout->page.frame.shape.channels + !!(layout->page.flags & PAGE_CMYK);
    copier->looks_up = layout->palette[0] || (layout->samples == 1 && 8 % layout->depth == 0 &&
                                              (layout->depth < 8 || white_first));
    if (!copier->looks_up)
        return;
    struct rgba palette[256];
    if (layout->palette[0])
        read_palette(layout, palette);
    else
        palette_of_grays(palette, layout->depth, white_first);
    lookup_init(&copier->lookup, palette, layout->depth, copier->channels);
}

static void copy_palette_and_alpha(const struct copier *copier, const uint8_t *from, uint8_t *to,
                                   int width)
{
    for (int x = 0; x < width; x++, from += 2, to += copier->channels) {
        memcpy(to, copier->lookup.pixels[from[0]], 3);
        if (copier->channels == 4)
            to[3] = from[1];
    }
}

static void copy_each_sample(const struct copier *copier, const uint8_t *from, uint8_t *to,
                             int width)
{
    const struct tiff_layout *layout = copier->layout;
    const int channels = copier->channels, plane = copier->plane;
    const size_t step = layout->planar ? 1 : layout->samples;
    for (int c = plane; c < (layout->planar ? plane + 1 : channels); c++) {
        const uint32_t flip = flipped_bits(layout, c);
        for (int x = 0; x < width; x++) {
            const size_t index = (size_t)x * step + c - plane;
            if (layout->page.flags & PAGE_FLOAT) {
                const float sample = read_float(layout, from, index);
                ((float *)to)[x * channels + c] = flip ? 1 - sample : sample;
                continue;
            }
            const uint16_t sample = read_sample(layout, from, index) ^ flip;
            if (layout->page.flags & PAGE_WIDE)
                ((uint16_t *)to)[x * channels + c] = sample;
            else
                to[x * channels + c] = round_sample(sample);
        }
    }
}

/* Copies `width` pixels of a strip or a tile. */
static void copy_row(const struct copier *copier, const uint8_t *from, uint8_t *to, int width)
{
    const struct tiff_layout *layout = copier->layout;
    const size_t channels = (size_t)copier->channels, count = (size_t)width * channels;
    const size_t size = sample_bytes(page_sample(layout->page));
    const bool unflipped = flipped_bits(layout, 0) == 0 && flipped_bits(layout, 1) == 0;
    const bool in_order = unflipped && (layout->planar ? 1 : layout->samples) == channels;
    const bool whole = layout->format == SAMPLEFORMAT_UINT;
    const bool alike = layout->depth == 8 * size && (whole || layout->page.flags & PAGE_FLOAT);
    if (copier->looks_up && layout->samples == 1)
        row_look_up(&copier->lookup, to, from, width);
    else if (copier->looks_up)
        copy_palette_and_alpha(copier, from, to, width);
    else if (in_order && alike)
        memcpy(to, from, count * size);
    else if (in_order && whole && layout->depth == 16)
        row_round(to, from, count, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    else if (unflipped && layout->planar && alike)
        row_spread(to + (size_t)copier->plane * size, (ptrdiff_t)(channels * size), from, size,
                   width);
    else
        copy_each_sample(copier, from, to, width);
}

/* Fills `area` from the block at its top left, which holds one channel or all of them. */
static void copy_block(const struct copier *copier, const uint8_t *block, size_t stride,
                       struct image area)
{
    for (int y = 0; y < area.height; y++, block += stride)
        copy_row(copier, block, image_row(area, y), area.width);
}

/* A strip is read as a tile that is as wide as the image. */
static bool read_plane(TIFF *tiff, struct bytes file, const struct copier *copier, uint8_t *room,
                       struct image image)
{
    const bool tiled = TIFFIsTiled(tiff);
    const size_t width = (size_t)image.width, height = (size_t)image.height;
    const size_t across = tiled ? long_field(tiff, TIFFTAG_TILEWIDTH, 1) : width;
    const size_t down =
        long_field(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, UINT32_MAX);
    const size_t stride = (size_t)(tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff));
    for (size_t top = 0; top < height; top += down) {
        for (size_t left = 0; left < width; left += across) {
            struct image area = image;
            area.pixels = image_row(image, (int)top) + left * (size_t)image.channels;
            area.width = (int)min_size(across, width - left);
            area.height = (int)min_size(down, height - top);
            const uint32_t index = tiled ? TIFFComputeTile(tiff, left, top, 0, copier->plane)
                                         : TIFFComputeStrip(tiff, top, copier->plane);
            const uint8_t *block =
                tiff_read_block(tiff, file, copier->layout, index,
                                tiled ? down : (size_t)area.height, stride, room);
            if (!block)
                return false;
            copy_block(copier, block, stride, area);
        }
    }
    return true;
}

/* CIE's curve from lightness to a share of the white point's X, Y or Z. */
static inline float lab_to_linear(float value)
{
    const float cube = value * value * value, line = (value - 4.0f / 29) * (108.0f / 841);
    return value > 6.0f / 29 ? cube : line;
}

/* Lab's white is D50. The matrix takes shares of it to linear sRGB, by Bradford's adaptation. */
VECTORIZED static void convert_lab_span(uint8_t *pixels, size_t channels, bool wide, size_t count)
{
    static const float to_srgb[3][3] = {{3.02190f, -1.61728f, -0.40462f},
                                        {-0.94377f, 1.91625f, 0.02752f},
                                        {0.06940f, -0.22898f, 1.15958f}};
    uint16_t *samples = (uint16_t *)pixels;
    float lab[3][LAB_SPAN], light[3][LAB_SPAN];
    for (size_t c = 0; c < 3; c++)
        for (size_t i = 0; i < count; i++)
            lab[c][i] = wide ? (float)samples[i * channels + c] / (c ? 256 : 257)
                             : pixels[i * channels + c];
    for (size_t i = 0; i < count; i++) {
        const float middle = (lab[0][i] * (100.0f / 255) + 16) * (1.0f / 116);
        const float x = lab_to_linear(middle + (lab[1][i] - 128) * (1.0f / 500));
        const float y = lab_to_linear(middle);
        const float z = lab_to_linear(middle - (lab[2][i] - 128) * (1.0f / 200));
        for (size_t c = 0; c < 3; c++)
            light[c][i] = to_srgb[c][0] * x + to_srgb[c][1] * y + to_srgb[c][2] * z;
    }
    for (size_t c = 0; c < 3; c++) {
        if (wide)
            light_to_wide_srgb(samples + c, channels, light[c], count);
        else
            light_to_srgb(pixels + c, channels, light[c], count);
    }
}

static void convert_lab(struct page page, struct image image)
{
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x += LAB_SPAN)
            convert_lab_span(image_row(image, y) + (ptrdiff_t)x * image.channels,
                             (size_t)page.frame.shape.channels, page.flags & PAGE_WIDE,
                             (size_t)min_int(LAB_SPAN, image.width - x));
}

bool tiff_read_samples(TIFF *tiff, struct bytes file, const struct tiff_layout *layout,
                       struct image image)
{
    const tmsize_t size = tiff_block_size(tiff);
    uint8_t *room = size > 0 ? calloc(1, (size_t)size + 2 * TIFF_MARGIN) : NULL;
    struct copier copier;
    set_up(&copier, layout);
    bool ok = room != NULL;
    for (copier.plane = 0; ok && copier.plane < (layout->planar ? copier.channels : 1);
         copier.plane++)
        ok = read_plane(tiff, file, &copier, room + TIFF_MARGIN, image);
    free(room);
    if (layout->photometric == PHOTOMETRIC_CIELAB)
        convert_lab(layout->page, image);
    return ok;
}
