/* Pixels become macroblocks of Y, U and V. A warp makes one macroblock. */
#pragma once

#include "gpu/codec/webp/masking.h"
#include "gpu/codec/webp/team.h"

enum {
    FAINT_ALPHA = 32, /* Below this, a pixel's colour is too unreliable to sharpen against. */
    TILE_MARGIN = 2,  /* The chroma filter reaches this far past a macroblock. */
    TILE_SIDE = 16 + 2 * TILE_MARGIN
};

/* A warp's shared memory. */
struct conversion {
    struct source source;
    alignas(16) uint8_t visible[PIXEL_BLOCKS][16];
    uint32_t tile[TILE_SIDE][TILE_SIDE]; /* RGBA, from the lowest byte. */
    uint8_t activities[PIXEL_BLOCKS];
    bool shown[PIXEL_BLOCKS];
};

/* Past the image, its first and last columns and rows repeat. */
PORTABLE void load_tile_column(struct conversion *conversion, struct image image, int left, int top,
                               int column)
{
    const uint8_t *first =
        image.pixels + clamp_int(left + column - TILE_MARGIN, 0, image.width - 1) * image.channels;
    const int next = image.channels >= 3;
    const uint32_t opaque = channels_have_alpha(image.channels) ? 0 : 255;
    UNROLLED
    for (int row = 0; row < TILE_SIDE; row++) {
        const uint8_t *pixel =
            first + (size_t)clamp_int(top + row - TILE_MARGIN, 0, image.height - 1) * image.stride;
        conversion->tile[row][column] =
            (uint32_t)(pixel[0] | pixel[next] << 8 | pixel[2 * next] << 16) |
            (opaque ? opaque : pixel[image.channels - 1]) << 24;
    }
}

PORTABLE uint32_t tile_pixel(const struct conversion *conversion, int x, int y)
{
    return conversion->tile[y + TILE_MARGIN][x + TILE_MARGIN];
}

/* BT.601, with black at 16 and white at 235. The factors' high and low bytes go separately. */
PORTABLE uint8_t luma_of(uint32_t pixel)
{
    return (uint8_t)(dot_bytes(pixel, 0x100FBD, 256 * dot_bytes(pixel, 0x198141, 33 << 7)) >> 16);
}

/* Red, green and blue in 256ths. */
struct fine_color {
    int channels[3];
    bool visible;
};

/* The mean of the 2x2 pixels under a chroma sample, weighted by their alpha. */
PORTABLE struct fine_color mean_color(const struct conversion *conversion, int left, int top)
{
    struct fine_color mean = {{0, 0, 0}, false};
    int total = 0;
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const uint32_t pixel = tile_pixel(conversion, left + i % 2, top + i / 2);
        total += word_byte(pixel, 3);
        UNROLLED
        for (int channel = 0; channel < 3; channel++)
            mean.channels[channel] += word_byte(pixel, 3) * word_byte(pixel, channel);
    }
    mean.visible = total > 0;
    UNROLLED
    for (int channel = 0; channel < 3; channel++)
        mean.channels[channel] = 256 * mean.channels[channel] / max_int(total, 1);
    return mean;
}

/*
 * Decoders enlarge chroma by interpolating, which blurs it. So it is shrunk with the taps
 * (-3, 0, 19, 19, 0, -3) / 32, whose negative lobes undo part of that.
 */
PORTABLE struct fine_color chroma_color(const struct conversion *conversion, int left, int top)
{
    const int offsets[4] = {-2, 0, 1, 3};
    /* By how many of a pixel's two taps are lobes. Red and blue share a word. */
    uint32_t red_blue[3] = {0, 0, 0}, green[3] = {0, 0, 0};
    int least_alpha = 255;
    UNROLLED
    for (int i = 0; i < 16; i++) {
        const uint32_t pixel = tile_pixel(conversion, left + offsets[i % 4], top + offsets[i / 4]);
        const int lobes = (i % 4 % 3 == 0) + (i / 4 % 3 == 0);
        red_blue[lobes] += pixel & 0x00FF00FF;
        green[lobes] += (uint32_t)word_byte(pixel, 1);
        least_alpha = min_int(least_alpha, word_byte(pixel, 3));
    }
    if (least_alpha < FAINT_ALPHA)
        return mean_color(conversion, left, top);

    const int lobe = 3, peak = 19;
    struct fine_color color = {{0, 0, 0}, true};
    UNROLLED
    for (int channel = 0; channel < 3; channel++) {
        const uint32_t *sums = channel == 1 ? green : red_blue;
        const int shift = channel == 2 ? 16 : 0;
        color.channels[channel] = (peak * peak * (int)(sums[0] >> shift & 0xFFFF) -
                                   peak * lobe * (int)(sums[1] >> shift & 0xFFFF) +
                                   lobe * lobe * (int)(sums[2] >> shift & 0xFFFF)) /
                                  4;
    }
    return color;
}

/* A lane has half a block. */
PORTABLE void convert_luma(struct conversion *conversion, const struct webp_encoding *encoding,
                           int left, int top, int lane)
{
    const int block = lane / 2;
    const bool inside = left + block % 4 * 4 < encoding->image.width &&
                        top + block / 4 * 4 < encoding->image.height;
    UNROLLED
    for (int i = 0; i < 8; i++) {
        const int x = block % 4 * 4 + i % 4;
        const int y = block / 4 * 4 + lane % 2 * 2 + i / 4;
        const uint32_t pixel = tile_pixel(conversion, x, y);
        conversion->source.blocks[block][lane % 2 * 8 + i] = luma_of(pixel);
        conversion->visible[block][lane % 2 * 8 + i] = inside && pixel >> 24 > 0;
    }
}

PORTABLE void convert_chroma(struct conversion *conversion, struct image image, int left, int top,
                             int sample)
{
    const int x = sample % 8;
    const int y = sample / 8;
    const int block = LUMA_BLOCKS + y / 4 * 2 + x / 4;
    const int place = y % 4 * 4 + x % 4;
    const struct fine_color color = chroma_color(conversion, 2 * x, 2 * y);
    const int red = color.channels[0], green = color.channels[1], blue = color.channels[2];
    const int u = 7196 * blue - 2428 * red - 4768 * green;
    const int v = 7196 * red - 6026 * green - 1170 * blue;
    conversion->source.blocks[block][place] = clamp_byte((u + (257 << 21)) >> 22);
    conversion->source.blocks[block + 4][place] = clamp_byte((v + (257 << 21)) >> 22);
    conversion->visible[block][place] = conversion->visible[block + 4][place] =
        color.visible && left + x / 4 * 8 < image.width && top + y / 4 * 8 < image.height;
}

PORTABLE void copy_alpha(const struct conversion *conversion, struct image alpha, int left, int top,
                         int lane)
{
    for (int i = lane; i < 256; i += LANES)
        if (left + i % 16 < alpha.width && top + i / 16 < alpha.height)
            image_row(alpha, top + i / 16)[left + i % 16] =
                (uint8_t)(tile_pixel(conversion, i % 16, i / 16) >> 24);
}

/*
 * Pixels that do not show take the mean of those that do, which is cheap to code. In a block on the
 * image's edge, the repeated pixels count as showing, or all its error could fall on the real ones.
 */
PORTABLE void measure_block(struct conversion *conversion, int block)
{
    uint8_t *pixels = conversion->source.blocks[block];
    const uint8_t *visible = conversion->visible[block];
    int sum = 0;
    int count = 0;
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const uint32_t four_visible = ((const word_of_bytes *)visible)[i];
        sum = dot_bytes(four_visible, ((const word_of_bytes *)pixels)[i], sum);
        count = dot_bytes(four_visible, four_visible, count);
    }
    for (int i = 0; i < 16 && count < 16; i++)
        if (!visible[i])
            pixels[i] = (uint8_t)(sum / max_int(count, 1));
    conversion->activities[block] = (uint8_t)block_activity(pixels);
    conversion->shown[block] = count > 0;
}

PORTABLE struct masking sum_up_blocks(const struct conversion *conversion)
{
    uint32_t shown = 0;
    int sums[2] = {0, 0};
    int counts[2] = {0, 0};
    UNROLLED
    for (int block = 0; block < PIXEL_BLOCKS; block++) {
        shown |= (uint32_t)conversion->shown[block] << block;
        sums[block / LUMA_BLOCKS] += conversion->activities[block];
        counts[block / LUMA_BLOCKS] += conversion->shown[block];
    }
    const struct masking masking = {shown, (uint16_t)(sums[0] / max_int(counts[0], 1)),
                                    (uint16_t)(sums[1] / max_int(counts[1], 1))};
    return masking;
}

PORTABLE void convert_macroblock(struct conversion *conversion,
                                 const struct webp_encoding *encoding, int index)
{
    const int left = index % encoding->across * 16;
    const int top = index / encoding->across * 16;
    EACH_LANE (lane)
        if (lane < TILE_SIDE)
            load_tile_column(conversion, encoding->image, left, top, lane);
    EACH_LANE (lane) {
        convert_luma(conversion, encoding, left, top, lane);
        for (int sample = lane; sample < 64; sample += LANES)
            convert_chroma(conversion, encoding->image, left, top, sample);
        if (encoding->alpha.pixels)
            copy_alpha(conversion, encoding->alpha, left, top, lane);
    }
    EACH_LANE (lane)
        if (lane < PIXEL_BLOCKS)
            measure_block(conversion, lane);
    EACH_LANE (lane) {
        copy_share(&encoding->sources[index], &conversion->source, sizeof conversion->source.blocks,
                   lane, LANES);
        if (lane < BORDER_WORDS)
            encoding->borders[(size_t)index * BORDER_WORDS + lane] = 0;
        if (lane == 0) {
            const struct masking masking = sum_up_blocks(conversion);
            encoding->sources[index].masking = masking;
            vote_on_neutral(encoding->counts, masking.luma_activity);
        }
    }
}
