/* Moving pixels between images on the host. */
#pragma once

#include "image/color.h"
#include "image/image.h"

void image_clear(struct image image);

/*
 * Fills `to` from the top left of `from`. Where their channels differ, gray is repeated or taken
 * from the first colour, and alpha is dropped or made opaque. Deep images must be alike.
 */
void image_copy(struct image to, struct image from);

/* Exchanges red and blue. Both rows have 3 or 4 channels, and `to` has no more than `from`. */
void row_swap_colors(uint8_t *restrict to, int channels, const uint8_t *restrict from,
                     int from_channels, int width);

/* From 16 bits to the nearest of 8: `(sample + 128) / 257`, in a form that stays within 16 bits. */
static inline uint8_t round_sample(uint16_t sample)
{
    const uint16_t raised = sample < UINT16_MAX - 128 ? sample + 128 : UINT16_MAX;
    return (uint8_t)((uint16_t)(raised - (raised >> 8)) >> 8);
}

/* From 0 to 1, and clipped to that, to 16 bits. */
static inline uint16_t widen_float(float sample)
{
    return (uint16_t)(int)(clamp_float(sample, 0, 1) * 65535 + 0.5f);
}

/* Rounds `count` 16-bit samples, which need not be aligned. */
void row_round(uint8_t *restrict to, const uint8_t *restrict from, size_t count, bool big_endian);
void row_from_big_endian(uint16_t *restrict to, const uint8_t *restrict from, size_t count);
void row_to_big_endian(uint8_t *restrict to, const uint16_t *restrict from, size_t count);

/* Codes linear light, in which white is 1, as sRGB samples that are `step` samples apart. */
void light_to_srgb(uint8_t *to, size_t step, const float *light, size_t count);
void light_to_wide_srgb(uint16_t *to, size_t step, const float *light, size_t count);

/* Copies `count` adjacent items of `size` bytes to places that are `step` bytes apart. */
void row_spread(uint8_t *restrict to, ptrdiff_t step, const uint8_t *restrict from, size_t size,
                int count);

/* The pixels that each byte of a row of indices stands for. The first index is the highest bits. */
struct lookup {
    size_t per_byte, channels;
    uint8_t pixels[256][8 * sizeof(struct rgba)];
};

/* `depth` is 1, 2, 4 or 8, and `palette` has an entry for each index. Gray is taken from red. */
void lookup_init(struct lookup *lookup, const struct rgba *palette, int depth, int channels);
void row_look_up(const struct lookup *lookup, uint8_t *to, const uint8_t *from, int width);

/* Evenly spaced and opaque, for each index of `depth` bits. */
void palette_of_grays(struct rgba *palette, int depth, bool white_first);
