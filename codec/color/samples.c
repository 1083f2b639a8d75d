#include "codec/color/samples.h"

#include <float.h>

enum {
    SPAN = 256 /* Pixels converted at a time. */
};

/* HDR light up to the knee is kept; the rest is squeezed so that the peak becomes white. */
#define HDR_KNEE 0.5f
#define HDR_PEAK 4.93f /* 1000 cd/m² */

/* Filters make floats overshoot 0 or 1 by up to this. Further out, they have another range. */
#define FLOAT_OVERSHOOT 0.1f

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
    bool stays_wide;
    union {
        uint8_t rgba[SPAN][4];
        uint16_t wide_rgba[SPAN][4];
    };
};

/* NOLINTBEGIN(clang-analyzer-core.*): it cannot follow which part of a span the loops fill. */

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
    for (size_t c = 0; c < 3; c++) {
        if (span->stays_wide)
            light_to_wide_srgb(&span->wide_rgba[0][c], 4, light[c], count);
        else
            light_to_srgb(&span->rgba[0][c], 4, light[c], count);
    }
}

static inline void span_set(struct span *span, size_t pixel, size_t channel, uint16_t sample)
{
    if (span->stays_wide)
        span->wide_rgba[pixel][channel] = sample;
    else
        span->rgba[pixel][channel] = round_sample(sample);
}

/* Without a profile, red is (1 - cyan) * (1 - black), and so on, as in browsers. */
static void convert_inks(struct span *span)
{
    const uint16_t *inks = span->samples;
    for (size_t i = 0; i < span->count; i++, inks += span->step)
        for (size_t c = 0; c < 3; c++)
            span_set(span, i, c, (uint16_t)((65535U - inks[c]) * (65535U - inks[3]) / 65535));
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
    bool alpha;
    enum sample_type from, to; /* `to` is floats only where there is nothing to convert. */
    const struct profile *profile;
    const struct color_table *table;
};

static inline uint16_t sample_at(const uint8_t *samples, size_t index, enum sample_type type)
{
    if (type == SAMPLE_FLOAT)
        return widen_float(((const float *)samples)[index]);
    return type == SAMPLE_16 ? ((const uint16_t *)samples)[index]
                             : (uint16_t)(samples[index] * 257);
}

static void store_wide_span(const struct conversion *how, const struct span *span, uint16_t *to)
{
    for (size_t i = 0; i < span->count; i++) {
        for (size_t c = how->colors == 1; c < (how->colors == 1 ? 2 : 3); c++)
            *to++ = span->wide_rgba[i][c];
        if (how->alpha)
            *to++ = span->wide_rgba[i][3];
    }
}

VECTORIZED static void convert_span(const struct conversion *how, const uint8_t *from, uint8_t *to,
                                    int count)
{
    struct span span; /* Not zeroed, which would take as long as the work. */
    span.count = (size_t)count;
    span.colors = (size_t)how->colors;
    span.step = span.colors + how->alpha;
    span.stays_wide = how->to == SAMPLE_16;
    for (size_t i = 0, end = span.count * span.step; i < end; i++)
        span.samples[i] = sample_at(from, i, how->from);

    if (how->table && span.stays_wide)
        color_table_convert_wide(how->table, span.samples, span.step, span.wide_rgba, span.count);
    else if (how->table)
        color_table_convert(how->table, span.samples, span.step, span.rgba, span.count);
    else if (how->profile)
        convert_by_space(how->profile, &span);
    else
        convert_inks(&span);

    for (size_t i = 0; how->alpha && i < span.count; i++)
        span_set(&span, i, 3, span.samples[i * span.step + span.colors]);
    if (span.stays_wide) {
        store_wide_span(how, &span, (uint16_t *)to);
        return;
    }
    for (size_t i = 0; how->colors == 1 && i < span.count; i++)
        span.rgba[i][0] = span.rgba[i][1];
    image_copy((struct image){to, 0, count, 1, (how->colors == 1 ? 1 : 3) + how->alpha},
               (struct image){span.rgba[0], 0, count, 1, 4});
}

/* NOLINTEND(clang-analyzer-core.*) */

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

static void unpremultiply_floats(float *row, int width, int channels)
{
    for (int x = 0; x < width; x++, row += channels)
        for (int c = 0; c < channels - 1 && row[channels - 1] > 0; c++)
            row[c] /= row[channels - 1];
}

static void unpremultiply(uint8_t *row, int width, int channels, enum sample_type type)
{
    if (type == SAMPLE_FLOAT) {
        unpremultiply_floats((float *)row, width, channels);
        return;
    }
    for (int at = 0; at < width * channels; at += channels) {
        const uint32_t alpha = sample_at(row, at + channels - 1, type);
        for (int i = at; alpha > 0 && i < at + channels - 1; i++) {
            const uint32_t straight =
                min_size((sample_at(row, i, type) * 65535U + alpha / 2) / alpha, 65535);
            if (type == SAMPLE_16)
                ((uint16_t *)row)[i] = (uint16_t)straight;
            else
                row[i] = round_sample(straight);
        }
    }
}

VECTORIZED static void round_floats(uint8_t *restrict to, enum sample_type type,
                                    const float *restrict from, size_t count)
{
    for (size_t i = 0; type == SAMPLE_8 && i < count; i++)
        to[i] = round_sample(widen_float(from[i]));
    for (size_t i = 0; type == SAMPLE_16 && i < count; i++)
        ((uint16_t *)to)[i] = widen_float(from[i]);
}

static void convert_row(const struct conversion *how, const uint8_t *from, int stored_bytes,
                        uint8_t *to, struct shape shape)
{
    const size_t samples = (size_t)shape.width * (size_t)shape.channels;
    if (!how->profile && how->colors == 4 && stored_bytes == 4)
        convert_plain_inks(from, to, (size_t)shape.width);
    else if (how->profile || how->colors == 4)
        for (int x = 0; x < shape.width; x += SPAN)
            convert_span(how, from + (ptrdiff_t)x * stored_bytes,
                         to + (size_t)x * shape_pixel_bytes(shape), min_int(SPAN, shape.width - x));
    else if (how->from == SAMPLE_FLOAT && how->to != SAMPLE_FLOAT)
        round_floats(to, how->to, (const float *)from, samples);
    else if (how->from != how->to)
        row_round(to, from, samples, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

enum {
    RANGE_LANES = 16 /* Separate extremes, which vectorise. */
};

/* Of the finite samples. */
VECTORIZED static void find_range(struct image stored, float *least, float *most)
{
    float lows[RANGE_LANES], highs[RANGE_LANES];
    for (size_t k = 0; k < RANGE_LANES; k++)
        lows[k] = FLT_MAX, highs[k] = -FLT_MAX;
    const size_t count = shape_row_bytes(image_shape(stored)) / sizeof(float);
    for (int y = 0; y < stored.height; y++) {
        const float *row = (const float *)image_row(stored, y);
        for (size_t i = 0; i < count; i += RANGE_LANES) {
            for (size_t k = 0; k < min_size(RANGE_LANES, count - i); k++) {
                const float sample = row[i + k];
                lows[k] = ((sample < lows[k]) & (sample >= -FLT_MAX)) ? sample : lows[k];
                highs[k] = ((sample > highs[k]) & (sample <= FLT_MAX)) ? sample : highs[k];
            }
        }
    }
    *least = FLT_MAX;
    *most = -FLT_MAX;
    for (size_t k = 0; k < RANGE_LANES; k++) {
        *least = lows[k] < *least ? lows[k] : *least;
        *most = larger(highs[k], *most);
    }
}

static bool check_range(const struct decoding *decoding, struct image stored)
{
    float least, most;
    find_range(stored, &least, &most);
    const float overshoot = larger(-least, most - 1);
    if (overshoot > FLOAT_OVERSHOOT)
        return error_set(decoding->error, ERROR_FORMAT_LIMIT,
                         "the image's floats run from %g to %g, and the output holds only 0 to 1; "
                         "start with normalize, or use format=tiff",
                         least, most);
    if (overshoot > 0.5f / 255)
        warnings_add(decoding->warnings, "floats from %g to %g were clipped to 0 to 1", least,
                     most);
    return true;
}

/* `profile` fits the page, or is NULL for samples that are sRGB or plain inks. */
static bool convert_page(const struct decoding *decoding, struct page page, struct profile *profile,
                         struct image stored, struct image result)
{
    struct conversion how = {page_colors(page), channels_have_alpha(result.channels),
                             page_sample(page), result.sample,
                             profile,           NULL};
    if (how.from == SAMPLE_FLOAT && (decoding->clips_floats || how.to != SAMPLE_FLOAT) &&
        !check_range(decoding, stored))
        return false;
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
    if (!how.profile && !premultiplied && page_suits(page, image_shape(result)))
        return true;
    for (int y = 0; y < result.height; y++) {
        if (y % 16 == 0 && !deadline_allows(decoding->deadline, decoding->error))
            return false;
        if (premultiplied)
            unpremultiply(image_row(stored, y), result.width,
                          stored.channels / (int)sample_bytes(how.from), how.from);
        convert_row(&how, image_row(stored, y), stored.channels, image_row(result, y),
                    image_shape(result));
    }
    return true;
}

static bool convert_by_profile(const struct decoding *decoding, struct page page,
                               struct image stored, struct image result)
{
    struct header header = *decoding->picture->header;
    if (page.icc_size > 0)
        header.icc = bytes_slice(header.page_profiles, page.icc_start, page.icc_size);
    struct profile *profile = NULL;
    if (decoding->picture->converts_on_host && !(page.flags & PAGE_UNTAGGED) &&
        !profile_acquire(&header, decoding->deadline, &profile, decoding->error))
        return false;
    const bool applies = profile && profile->kind != PROFILE_SRGB && profile_fits(profile, page);
    const bool ok = convert_page(decoding, page, applies ? profile : NULL, stored, result);
    profile_release(profile);
    return ok;
}

bool samples_convert(const struct decoding *decoding, const struct image *stored)
{
    const struct header *header = decoding->picture->header;
    for (int i = 0; i < header->page_count; i++)
        if (!convert_by_profile(decoding, header->pages[i], stored[i], decoding->frames[i]))
            return false;
    return true;
}
