#include "codec/samples.h"

enum {
    SPAN = 256 /* Pixels converted at a time. */
};

/* HDR light up to the knee is kept; the rest is squeezed so that the peak becomes white. */
#define HDR_KNEE 0.5f
#define HDR_PEAK 4.93f /* 1000 cd/m² */

static int page_colors(struct page page)
{
    return page.flags & PAGE_CMYK ? 4 : page.frame.shape.channels >= 3 ? 3 : 1;
}

bool profile_fits(const struct profile *profile, struct page page)
{
    /* Gray is RGB with equal channels, so an RGB profile's curve says what it means. */
    const bool gray_as_rgb =
        page_colors(page) == 1 && profile->colors == 3 && profile->kind != PROFILE_TABLES;
    return profile->kind != PROFILE_BROKEN && (profile->colors == page_colors(page) || gray_as_rgb);
}

static float sample_light(const float to_linear[256], uint16_t sample)
{
    const int below = min_int(sample / 257, 254);
    const float fraction = (float)(sample - below * 257) * (1.0f / 257);
    return to_linear[below] + fraction * (to_linear[below + 1] - to_linear[below]);
}

static int light_level(float light)
{
    const float clipped = light > 0 ? (light < 1 ? light : 1) : 0;
    return (int)(clipped * (LINEAR_LEVELS - 1) + 0.5f);
}

/* Reinhard's curve above the knee. One gain for all three channels keeps the hue. */
static float tone_gain(float brightest)
{
    if (brightest <= HDR_KNEE)
        return 1;
    const float range = 1 - HDR_KNEE, peak = (HDR_PEAK - HDR_KNEE) / range;
    const float over = (brightest - HDR_KNEE) / range;
    const float squeezed = over * (1 + over / (peak * peak)) / (1 + over);
    return (HDR_KNEE + range * squeezed) / brightest;
}

static void convert_by_space(const struct profile *profile, int colors, const uint16_t *from,
                             uint8_t *to, int count)
{
    const struct color_space *space = &profile->space;
    const uint8_t *from_linear = srgb_from_linear();
    const int step = colors == 3; /* Gray gives its one sample for each channel. */
    for (int i = 0; i < count; i++, from += colors, to += 3) {
        const float red = sample_light(space->to_linear[0], from[0]);
        const float green = sample_light(space->to_linear[1], from[step]);
        const float blue = sample_light(space->to_linear[2], from[step + step]);
        float light[3], brightest = 0;
        for (int c = 0; c < 3; c++) {
            const float *row = space->to_srgb[c];
            light[c] = row[0] * red + row[1] * green + row[2] * blue;
            brightest = light[c] > brightest ? light[c] : brightest;
        }
        const float gain = profile->kind == PROFILE_HDR ? tone_gain(brightest) : 1;
        for (int c = 0; c < 3; c++)
            to[c] = from_linear[light_level(gain * light[c])];
    }
}

/* Without a profile, each ink simply takes away its share of the light, as in browsers. */
static void convert_inks(const uint16_t *from, uint8_t *to, int count)
{
    for (int i = 0; i < count; i++, from += 4, to += 3)
        for (int c = 0; c < 3; c++)
            to[c] = round_sample((65535U - from[c]) * (65535U - from[3]) / 65535);
}

/* The same for the usual kind, four bytes a pixel, in a form that vectorises. */
VECTORIZED static void convert_plain_inks(const uint8_t *restrict from, uint8_t *restrict to,
                                          size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < 3; c++)
            to[3 * i + c] =
                (uint16_t)((255 - from[4 * i + c]) * (255 - from[4 * i + 3]) + 127) / 255;
}

struct conversion {
    int colors;
    bool wide, alpha;
    const struct profile *profile;
    cmsHTRANSFORM transform;
};

static uint16_t sample_at(const uint8_t *samples, size_t index, bool wide)
{
    return wide ? ((const uint16_t *)samples)[index] : (uint16_t)(samples[index] * 257);
}

static void convert_span(const struct conversion *how, const uint8_t *from, uint8_t *to, int count)
{
    uint16_t colors[SPAN * 4] = {0};
    uint8_t rgb[SPAN * 3], alpha[SPAN];
    size_t next = 0;
    for (int i = 0; i < count; i++) {
        for (int c = 0; c < how->colors; c++)
            colors[i * how->colors + c] = sample_at(from, next++, how->wide);
        alpha[i] = how->alpha ? round_sample(sample_at(from, next++, how->wide)) : 255;
    }

    if (how->transform)
        cmsDoTransform(how->transform, colors, rgb, (cmsUInt32Number)count);
    else if (how->profile)
        convert_by_space(how->profile, how->colors, colors, rgb, count);
    else
        convert_inks(colors, rgb, count);

    for (int i = 0; i < count; i++) {
        const uint8_t *pixel = rgb + (ptrdiff_t)i * 3;
        if (how->colors == 1)
            *to++ = pixel[1];
        else
            to = mempcpy(to, pixel, 3);
        if (how->alpha)
            *to++ = alpha[i];
    }
}

/* Plain gray has only 256 values to convert. */
static void convert_gray(const struct conversion *how, struct image image)
{
    uint8_t table[256];
    for (int i = 0; i < 256; i++)
        table[i] = (uint8_t)i;
    convert_span(how, table, table, 256);
    for (int y = 0; y < image.height; y++) {
        uint8_t *row = image_row(image, y);
        for (int x = 0; x < image.width; x++)
            row[x] = table[row[x]];
    }
}

static void unpremultiply(struct image image, bool wide)
{
    const int channels = wide ? image.channels / 2 : image.channels;
    for (int y = 0; y < image.height; y++) {
        uint8_t *row = image_row(image, y);
        for (int at = 0; at < image.width * channels; at += channels) {
            const uint32_t alpha = sample_at(row, at + channels - 1, wide);
            for (int i = at; alpha > 0 && i < at + channels - 1; i++) {
                const uint32_t straight =
                    min_size((sample_at(row, i, wide) * 65535U + alpha / 2) / alpha, 65535);
                if (wide)
                    ((uint16_t *)row)[i] = (uint16_t)straight;
                else
                    row[i] = round_sample(straight);
            }
        }
    }
}

void samples_convert(struct page page, struct profile *profile, struct image stored,
                     struct image result, struct warnings *warnings)
{
    struct conversion how = {page_colors(page), page.flags & PAGE_WIDE,
                             channels_have_alpha(result.channels), profile, NULL};
    if (profile && profile->kind == PROFILE_TABLES) {
        how.transform = profile_transform(profile);
        if (!how.transform) {
            warnings_add(warnings, BROKEN_PROFILE_WARNING);
            how.profile = NULL;
        }
    }
    if (how.profile && stored.channels == 1) {
        convert_gray(&how, result);
        return;
    }
    if (how.alpha && page.flags & PAGE_PREMULTIPLIED)
        unpremultiply(stored, how.wide);
    for (int y = 0; y < result.height; y++) {
        const uint8_t *from = image_row(stored, y);
        uint8_t *to = image_row(result, y);
        if (!how.profile && how.colors == 4 && stored.channels == 4)
            convert_plain_inks(from, to, (size_t)result.width);
        else if (how.profile || how.colors == 4)
            for (int x = 0; x < result.width; x += SPAN)
                convert_span(&how, from + (ptrdiff_t)x * stored.channels,
                             to + (ptrdiff_t)x * result.channels, min_int(SPAN, result.width - x));
        else if (how.wide)
            row_round(to, from, (size_t)result.width * (size_t)result.channels,
                      __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    }
}
