/*
 * STEP_LEVELS and STEP_BOUNDS: what is measured over a whole image.
 *
 * The histogram leaves out the pixels whose alpha is 0.
 */
#pragma once

#include "ops/pixel/pixel.h"

/* Running totals of a histogram, over the pixels up to and including some level. */
struct tally {
    uint64_t count;
    uint64_t luma_sum;
};

/* The variance between the classes that a level parts. Otsu's threshold is its first maximum. */
PORTABLE double otsu_score(struct tally up_to, struct tally all)
{
    const double dark = (double)up_to.count;
    const double light = (double)(all.count - up_to.count);
    if (up_to.count == 0 || up_to.count == all.count)
        return 0;
    const double gap =
        (double)(all.luma_sum - up_to.luma_sum) / light - (double)up_to.luma_sum / dark;
    return dark * light * gap * gap;
}

/*
 * The equalized `level`. The other arguments count pixels: those up to that level, those at the
 * lowest level in use, and all.
 */
PORTABLE uint8_t equalize_level(int level, uint64_t up_to, uint64_t darkest, uint64_t all)
{
    if (darkest == all)
        return (uint8_t)level;
    if (up_to <= darkest)
        return 0;
    /* Adding 2 to the 23rd rounds ties to even, as OpenCV does. */
    const float shifted = (float)(up_to - darkest) * (255.0f / (float)(all - darkest)) + 8388608.0f;
    return clamp_byte((int)shifted - 8388608);
}

/* How many of `all` samples come before the one that LEVELS_STRETCH makes black. */
PORTABLE uint64_t levels_low_rank(const struct levels *levels, uint64_t all)
{
    return (uint64_t)(levels->below * (double)all / 100);
}

/* The same for the one that it makes white. */
PORTABLE uint64_t levels_high_rank(const struct levels *levels, uint64_t all)
{
    return all - 1 - (uint64_t)(levels->above * (double)all / 100);
}

/* The stretched `level`, where `low` becomes black and `high` white. */
PORTABLE uint8_t stretch_level(int level, int low, int high)
{
    if (high <= low)
        return (uint8_t)level;
    return clamp_byte((max_int(level - low, 0) * 255 + (high - low) / 2) / (high - low));
}

PORTABLE struct pixel bounds_border(const struct bounds *bounds, struct image source, int channels)
{
    return bounds->has_color ? pixel_of(bounds->color) : pixel_load(source.pixels, channels);
}

/* Compares premultiplied colours, so that all transparent pixels are alike. */
PORTABLE bool bounds_is_content(struct pixel pixel, struct pixel border, int threshold)
{
    const int red = abs_int(pixel.red * pixel.alpha - border.red * border.alpha);
    const int green = abs_int(pixel.green * pixel.alpha - border.green * border.alpha);
    const int blue = abs_int(pixel.blue * pixel.alpha - border.blue * border.alpha);
    const int alpha = 255 * abs_int(pixel.alpha - border.alpha);
    return max_int(max_int(red, green), max_int(blue, alpha)) > 255 * threshold;
}
