#include "codec/common/pixels.h"

#include <math.h>
#include <string.h>

void image_clear(struct image image)
{
    for (int y = 0; y < image.height; y++)
        memset(image_row(image, y), 0, (size_t)image.width * (size_t)image.channels);
}

static inline void convert_pixels(uint8_t *restrict to, size_t channels,
                                  const uint8_t *restrict from, size_t from_channels, size_t width)
{
    const size_t step = from_channels >= 3;
    for (size_t x = 0; x < width; x++, from += from_channels, to += channels) {
        to[0] = from[0];
        if (channels >= 3) {
            to[1] = from[step];
            to[2] = from[2 * step];
        }
        if (channels_have_alpha((int)channels))
            to[channels - 1] =
                channels_have_alpha((int)from_channels) ? from[from_channels - 1] : 255;
    }
}

/* The usual pairs are spelled out, because only constants let the loop vectorise. */
VECTORIZED static void convert_row(uint8_t *restrict to, size_t channels,
                                   const uint8_t *restrict from, size_t from_channels, size_t width)
{
    if (channels == 3 && from_channels == 4)
        convert_pixels(to, 3, from, 4, width);
    else if (channels == 4 && from_channels == 3)
        convert_pixels(to, 4, from, 3, width);
    else if (channels == 3 && from_channels == 1)
        convert_pixels(to, 3, from, 1, width);
    else
        convert_pixels(to, channels, from, from_channels, width);
}

void image_copy(struct image to, struct image from)
{
    for (int y = 0; y < to.height; y++) {
        if (to.channels == from.channels)
            memcpy(image_row(to, y), image_row(from, y), shape_row_bytes(image_shape(to)));
        else
            convert_row(image_row(to, y), (size_t)to.channels, image_row(from, y),
                        (size_t)from.channels, (size_t)to.width);
    }
}

static inline void swap_colors(uint8_t *restrict to, size_t channels, const uint8_t *restrict from,
                               size_t from_channels, size_t width)
{
    for (size_t x = 0; x < width; x++)
        for (size_t c = 0; c < channels; c++)
            to[x * channels + c] = from[x * from_channels + (c < 3 ? 2 - c : c)];
}

VECTORIZED void row_swap_colors(uint8_t *restrict to, int channels, const uint8_t *restrict from,
                                int from_channels, int width)
{
    if (from_channels == 3)
        swap_colors(to, 3, from, 3, (size_t)width);
    else if (channels == 3)
        swap_colors(to, 3, from, 4, (size_t)width);
    else
        swap_colors(to, 4, from, 4, (size_t)width);
}

VECTORIZED void row_round(uint8_t *restrict to, const uint8_t *restrict from, size_t count,
                          bool big_endian)
{
    const uint16_t swapped = big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) ? 0xffff : 0;
    for (size_t i = 0; i < count; i++) {
        uint16_t sample;
        memcpy(&sample, from + 2 * i, sizeof sample);
        to[i] = round_sample((__builtin_bswap16(sample) & swapped) | (sample & ~swapped));
    }
}

VECTORIZED void row_from_big_endian(uint16_t *restrict to, const uint8_t *restrict from,
                                    size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (uint16_t)(from[2 * i] << 8 | from[2 * i + 1]);
}

VECTORIZED void row_to_big_endian(uint8_t *restrict to, const uint16_t *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        to[2 * i] = (uint8_t)(from[i] >> 8);
        to[2 * i + 1] = (uint8_t)from[i];
    }
}

void light_to_wide_srgb(uint16_t *to, size_t step, const float *light, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const float level =
            light[i] <= 0.0031308f ? 12.92f * light[i] : 1.055f * powf(light[i], 1 / 2.4f) - 0.055f;
        to[i * step] = widen_float(level);
    }
}

VECTORIZED void light_to_srgb(uint8_t *to, size_t step, const float *light, size_t count)
{
    const uint8_t *from_linear = srgb_from_linear();
    int levels[64];
    for (size_t done = 0; done < count; done += COUNT_OF(levels)) {
        const size_t batch = min_size(COUNT_OF(levels), count - done);
        for (size_t i = 0; i < batch; i++)
            levels[i] = linear_index(light[done + i]);
        for (size_t i = 0; i < batch; i++)
            to[(done + i) * step] = from_linear[levels[i]];
    }
}

static inline void spread(uint8_t *restrict to, ptrdiff_t step, const uint8_t *restrict from,
                          size_t size, int count)
{
    for (int i = 0; i < count; i++, from += size)
        memcpy(to + i * step, from, size);
}

void row_spread(uint8_t *restrict to, ptrdiff_t step, const uint8_t *restrict from, size_t size,
                int count)
{
    if (size == 1)
        spread(to, step, from, 1, count);
    else if (size == 3)
        spread(to, step, from, 3, count);
    else if (size == 4)
        spread(to, step, from, 4, count);
    else
        spread(to, step, from, size, count);
}

void lookup_init(struct lookup *lookup, const struct rgba *palette, int depth, int channels)
{
    lookup->per_byte = 8 / (size_t)depth;
    lookup->channels = (size_t)channels;
    for (int byte = 0; byte < 256; byte++) {
        uint8_t *to = lookup->pixels[byte];
        memset(to, 0, sizeof lookup->pixels[byte]);
        for (int shift = 8 - depth; shift >= 0; shift -= depth, to += channels) {
            const struct rgba *color = &palette[byte >> shift & ((1 << depth) - 1)];
            memcpy(to, color, sizeof *color);
            if (channels == 2)
                to[1] = color->alpha;
        }
    }
}

void palette_of_grays(struct rgba *palette, int depth, bool white_first)
{
    const int last = (1 << depth) - 1;
    for (int i = 0; i <= last; i++) {
        const uint8_t gray = (uint8_t)(((white_first ? last - i : i) * 255 + last / 2) / last);
        palette[i] = (struct rgba){gray, gray, gray, 255};
    }
}

/*
 * Stores a constant `reach` of bytes for each input byte, which is fast. The next store overwrites
 * any excess.
 */
static inline void look_up(const struct lookup *lookup, uint8_t *to, const uint8_t *from,
                           size_t size, size_t reach)
{
    const size_t step = lookup->per_byte * lookup->channels;
    size_t at = 0;
#pragma GCC unroll 4
    for (; at + reach <= size; at += step)
        memcpy(to + at, lookup->pixels[*from++], reach);
    for (; at < size; at += step)
        memcpy(to + at, lookup->pixels[*from++], min_size(step, size - at));
}

void row_look_up(const struct lookup *lookup, uint8_t *to, const uint8_t *from, int width)
{
    const size_t size = (size_t)width * lookup->channels;
    if (lookup->per_byte * lookup->channels <= 4)
        look_up(lookup, to, from, size, 4);
    else if (lookup->per_byte * lookup->channels <= 8)
        look_up(lookup, to, from, size, 8);
    else
        look_up(lookup, to, from, size, sizeof lookup->pixels[0]);
}
