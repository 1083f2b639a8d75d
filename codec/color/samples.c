#include "codec/color/samples.h"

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

static inline float sample_light(const float to_linear[256], uint16_t sample)
{
    const float place = (float)sample * (1.0f / 257);
    const int below = min_int((int)place, 254);
    return to_linear[below] + (place - (float)below) * (to_linear[below + 1] - to_linear[below]);
}

static inline float larger(float a, float b)
{
    return a > b ? a : b;
}

/* Reinhard's curve above the knee. One gain for all three channels keeps the hue. */
static inline float tone_gain(float brightest)
{
    const float range = 1 - HDR_KNEE, peak = (HDR_PEAK - HDR_KNEE) / range;
    const float over = (brightest - HDR_KNEE) / range;
    const float squeezed = over * (1 + over / (peak * peak)) / (1 + over);
    return (HDR_KNEE + range * squeezed) / brightest;
}

/* Some pixels of a row: as the file has them, but in 16 bits, and as sRGB and alpha. */
struct span {
    size_t count, colors, step;
    uint16_t samples[SPAN * 5];
    uint8_t rgba[SPAN][4];
};

/* Each stage has a loop of its own, so that those without a table vectorise. */
VECTORIZED static void convert_by_space(const struct profile *profile, struct span *span)
{
    const struct color_space *space = &profile->space;
    const size_t count = span->count;
    float own[3][SPAN], light[3][SPAN];
    for (size_t c = 0; c < 3; c++) /* Gray gives its one sample for each channel. */
        for (size_t i = 0, at = c % span->colors; i < count; i++, at += span->step)
            own[c][i] = sample_light(space->to_linear[c], span->samples[at]);
    for (size_t c = 0; c < 3; c++)
        for (size_t i = 0; i < count; i++)
            light[c][i] = space->to_srgb[c][0] * own[0][i] + space->to_srgb[c][1] * own[1][i] +
                          space->to_srgb[c][2] * own[2][i];
    for (size_t i = 0; profile->kind == PROFILE_HDR && i < count; i++) {
        const float gain =
            tone_gain(larger(larger(light[0][i], light[1][i]), larger(light[2][i], HDR_KNEE)));
        for (size_t c = 0; c < 3; c++)
            light[c][i] *= gain;
    }
    for (size_t c = 0; c < 3; c++)
        light_to_srgb(&span->rgba[0][c], 4, light[c], count);
}

/* Without a profile, each ink simply takes away its share of the light, as in browsers. */
static void convert_inks(struct span *span)
{
    const uint16_t *inks = span->samples;
    for (size_t i = 0; i < span->count; i++, inks += span->step)
        for (size_t c = 0; c < 3; c++)
            span->rgba[i][c] = round_sample((65535U - inks[c]) * (65535U - inks[3]) / 65535);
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
    const struct color_table *table;
};

static uint16_t sample_at(const uint8_t *samples, size_t index, bool wide)
{
    return wide ? ((const uint16_t *)samples)[index] : (uint16_t)(samples[index] * 257);
}

VECTORIZED static void convert_span(const struct conversion *how, const uint8_t *from, uint8_t *to,
                                    int count)
{
    struct span span; /* Not zeroed, which would take as long as the work. */
    span.count = (size_t)count;
    span.colors = (size_t)how->colors;
    span.step = span.colors + how->alpha;
    for (size_t i = 0, end = span.count * span.step; i < end; i++)
        span.samples[i] = sample_at(from, i, how->wide);

    if (how->table)
        color_table_convert(how->table, span.samples, span.step, span.rgba, span.count);
    else if (how->profile)
        convert_by_space(how->profile, &span);
    else
        convert_inks(&span);

    for (size_t i = 0; how->alpha && i < span.count; i++)
        span.rgba[i][3] = round_sample(span.samples[i * span.step + span.colors]);
    for (size_t i = 0; how->colors == 1 && i < span.count; i++)
        span.rgba[i][0] = span.rgba[i][1];
    image_copy((struct image){to, 0, count, 1, (how->colors == 1 ? 1 : 3) + how->alpha},
               (struct image){span.rgba[0], 0, count, 1, 4});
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

static void unpremultiply(uint8_t *row, int width, int channels, bool wide)
{
    for (int at = 0; at < width * channels; at += channels) {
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

static void convert_row(const struct conversion *how, const uint8_t *from, int stored_channels,
                        uint8_t *to, struct shape shape)
{
    if (!how->profile && how->colors == 4 && stored_channels == 4)
        convert_plain_inks(from, to, (size_t)shape.width);
    else if (how->profile || how->colors == 4)
        for (int x = 0; x < shape.width; x += SPAN)
            convert_span(how, from + (ptrdiff_t)x * stored_channels,
                         to + (ptrdiff_t)x * shape.channels, min_int(SPAN, shape.width - x));
    else if (how->wide)
        row_round(to, from, (size_t)shape.width * (size_t)shape.channels,
                  __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

/* `profile` fits the page, or is NULL for samples that are sRGB or plain inks. */
static bool convert_page(const struct decoding *decoding, struct page page, struct profile *profile,
                         struct image stored, struct image result)
{
    struct conversion how = {page_colors(page), page.flags & PAGE_WIDE,
                             channels_have_alpha(result.channels), profile, NULL};
    if (profile && profile->kind == PROFILE_TABLES) {
        if (!profile_table(profile, decoding->deadline, &how.table, decoding->error))
            return false;
        if (!how.table) {
            warnings_add(decoding->warnings, BROKEN_PROFILE_WARNING);
            how.profile = NULL;
        }
    }
    if (how.profile && stored.channels == 1) {
        convert_gray(&how, result);
        return true;
    }
    const bool premultiplied = how.alpha && page.flags & PAGE_PREMULTIPLIED;
    if (!how.profile && !premultiplied && page_is_plain(page))
        return true;
    for (int y = 0; y < result.height; y++) {
        if (y % 16 == 0 && !deadline_allows(decoding->deadline, decoding->error))
            return false;
        if (premultiplied)
            unpremultiply(image_row(stored, y), result.width, stored.channels >> how.wide,
                          how.wide);
        convert_row(&how, image_row(stored, y), stored.channels, image_row(result, y),
                    image_shape(result));
    }
    return true;
}

bool samples_convert(const struct decoding *decoding, const struct image *stored)
{
    const struct header *header = decoding->picture->header;
    struct profile *profile = NULL;
    bool ok = !decoding->picture->converts_on_host ||
              profile_acquire(header, decoding->deadline, &profile, decoding->error);
    for (int i = 0; ok && i < header->page_count; i++) {
        const struct page page = header->pages[i];
        ok = convert_page(decoding, page, profile && profile_fits(profile, page) ? profile : NULL,
                          stored[i], decoding->frames[i]);
    }
    profile_release(profile);
    return ok;
}
