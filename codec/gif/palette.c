#include "codec/gif/palette.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum {
    HASH_BITS = 11,
    MAX_SAMPLES = 1 << 15,
    CELL_BITS = 6, /* Of each channel, in the table of nearest colours. */
    CELLS = 1 << 3 * CELL_BITS,
    FAR_FROM_ALL = 1000,
    MAX_ERROR = 24 /* Larger errors would smear across edges. */
};

struct color {
    uint8_t rgb[4]; /* The fourth makes it one word. */
};

static bool is_clear(struct image image, int x, int y)
{
    return channels_have_alpha(image.channels) &&
           image_row(image, y)[(x + 1) * image.channels - 1] < 128;
}

static struct color color_at(struct image image, int x, int y)
{
    const uint8_t *pixel = image_row(image, y) + x * image.channels;
    const int step = image.channels >= 3;
    return (struct color){{pixel[0], pixel[step], pixel[2 * step]}};
}

static void begin_palette(struct image image, struct palette *palette)
{
    *palette = (struct palette){.transparent = -1};
    for (int y = 0; channels_have_alpha(image.channels) && y < image.height; y++) {
        for (int x = 0; x < image.width; x++) {
            if (is_clear(image, x, y)) {
                palette->transparent = palette->count++;
                return;
            }
        }
    }
}

/* False once there are too many colours. */
static bool index_exactly(struct image image, struct palette *palette, uint8_t *indices)
{
    uint32_t keys[1 << HASH_BITS] = {0};
    uint8_t found[1 << HASH_BITS];
    for (int y = 0; y < image.height; y++) {
        for (int x = 0; x < image.width; x++) {
            if (is_clear(image, x, y)) {
                *indices++ = (uint8_t)palette->transparent;
                continue;
            }
            const struct color color = color_at(image, x, y);
            const uint32_t key = 1U << 24 | color.rgb[0] << 16 | color.rgb[1] << 8 | color.rgb[2];
            uint32_t slot = key * 2654435761U >> (32 - HASH_BITS);
            while (keys[slot] && keys[slot] != key)
                slot = (slot + 1) % COUNT_OF(keys);
            if (!keys[slot]) {
                if (palette->count == 256)
                    return false;
                keys[slot] = key;
                found[slot] = (uint8_t)palette->count;
                memcpy(palette->colors[palette->count++], color.rgb, 3);
            }
            *indices++ = found[slot];
        }
    }
    return true;
}

/* Some of the sampled colours, which one entry of the palette stands for. */
struct box {
    struct color *colors;
    int count;
    double mean[3];
    int axis;      /* The channel that varies most, */
    double spread; /* and its squared error. */
};

VECTORIZED static struct box measure_box(struct color *colors, int count)
{
    struct box box = {.colors = colors, .count = count};
    uint32_t sums[3] = {0}, squares[3] = {0}; /* MAX_SAMPLES keeps them in range. */
    for (int i = 0; i < count; i++) {
        for (int c = 0; c < 3; c++) {
            sums[c] += colors[i].rgb[c];
            squares[c] += (uint32_t)(colors[i].rgb[c] * colors[i].rgb[c]);
        }
    }
    for (int c = 0; c < 3 && count > 0; c++) {
        const int64_t sum = sums[c];
        box.mean[c] = (double)sum / count;
        const double spread = (double)((int64_t)squares[c] * count - sum * sum) / count;
        if (spread > box.spread) {
            box.spread = spread;
            box.axis = c;
        }
    }
    return box;
}

/* Keeps the colours below the mean, and returns the others. A branch would be guessed wrong. */
static struct box split_box(struct box *box)
{
    struct color *colors = box->colors;
    const int axis = box->axis, limit = (int)ceil(box->mean[axis]), count = box->count;
    int low = 0;
    for (int i = 0; i < count; i++) {
        const struct color color = colors[i];
        const bool is_low = colors[i].rgb[axis] < limit;
        colors[i] = colors[low];
        colors[low] = color;
        low += is_low;
    }
    const struct box high = measure_box(box->colors + low, box->count - low);
    *box = measure_box(box->colors, low);
    return high;
}

/* Takes evenly spaced visible pixels. An odd step keeps clear of the usual patterns. */
static int sample_colors(struct image image, struct color *samples)
{
    const size_t step = (shape_pixels(image_shape(image)) / MAX_SAMPLES + 1) | 1;
    int count = 0;
    size_t wait = 0;
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++)
            if (!is_clear(image, x, y) && wait-- == 0) {
                samples[count++] = color_at(image, x, y);
                wait = step - 1;
            }
    return count;
}

/* Splits the box with the largest error until the palette is full. */
static void choose_colors(struct color *samples, int sample_count, struct palette *palette)
{
    struct box boxes[256] = {measure_box(samples, sample_count)};
    int count = 1;
    while (palette->count + count < 256) {
        struct box *worst = boxes;
        for (struct box *box = boxes; box < boxes + count; box++)
            worst = box->spread > worst->spread ? box : worst;
        if (worst->spread == 0)
            break;
        boxes[count++] = split_box(worst);
    }
    for (int i = 0; i < count; i++, palette->count++)
        for (int c = 0; c < 3; c++)
            palette->colors[palette->count][c] = (uint8_t)(boxes[i].mean[c] + 0.5);
}

/* The palette by channel, which vectorises, and the answers so far. */
struct finder {
    int16_t channels[3][256];
    uint8_t nearest[CELLS];
    uint64_t known[CELLS / 64]; /* A bit for each of `nearest`, so only this needs clearing. */
};

static void begin_finder(struct finder *finder, const struct palette *palette)
{
    memset(finder->known, 0, sizeof finder->known);
    for (int i = 0; i < 256; i++) {
        const bool usable = i != palette->transparent && i < palette->count;
        for (int c = 0; c < 3; c++)
            finder->channels[c][i] = usable ? palette->colors[i][c] : FAR_FROM_ALL;
    }
}

static int find_nearest(struct finder *finder, const int rgb[3])
{
    const int shift = 8 - CELL_BITS;
    const int cell =
        (rgb[0] >> shift << CELL_BITS | rgb[1] >> shift) << CELL_BITS | rgb[2] >> shift;
    if (!(finder->known[cell / 64] >> cell % 64 & 1)) {
        int best = INT_MAX;
        for (int i = 0; i < 256; i++) {
            int distance = 0;
            for (int c = 0; c < 3; c++) {
                const int16_t gap = (int16_t)(finder->channels[c][i] - rgb[c]);
                distance += gap * gap;
            }
            best = min_int(best, distance << 8 | i);
        }
        finder->known[cell / 64] |= 1ULL << cell % 64;
        finder->nearest[cell] = (uint8_t)best;
    }
    return finder->nearest[cell];
}

/*
 * Sierra's lightest error diffusion: half to the right, a quarter below, a quarter below left.
 * It runs at half strength, because noise is what makes a GIF large.
 */
VECTORIZED static void dither(struct image image, const struct palette *palette,
                              struct finder *finder, int (*below)[3], uint8_t *indices)
{
    for (int y = 0; y < image.height; y++) {
        int carried[3] = {0};
        for (int x = 0; x < image.width; x++) {
            const struct color color = color_at(image, x, y);
            const bool clear = is_clear(image, x, y);
            int wanted[3];
            for (int c = 0; c < 3; c++)
                wanted[c] = clamp_byte(color.rgb[c] + (2 * carried[c] + below[x + 1][c]) / 8);
            const int index = clear ? palette->transparent : find_nearest(finder, wanted);
            for (int c = 0; c < 3; c++) {
                carried[c] =
                    clear ? 0
                          : clamp_int(wanted[c] - palette->colors[index][c], -MAX_ERROR, MAX_ERROR);
                below[x][c] += carried[c];
                below[x + 1][c] = carried[c];
            }
            *indices++ = (uint8_t)index;
        }
        memset(below[0], 0, sizeof below[0]);
    }
}

bool palette_reduce(struct image image, struct palette *palette, uint8_t *indices,
                    struct error *error)
{
    begin_palette(image, palette);
    if (index_exactly(image, palette, indices))
        return true;

    struct pool scratch = {0};
    struct color *samples = pool_alloc_raw(&scratch, sizeof *samples * MAX_SAMPLES, error);
    struct finder *finder = pool_alloc_raw(&scratch, sizeof *finder, error);
    int(*errors)[3] = pool_alloc(&scratch, sizeof *errors * ((size_t)image.width + 1), error);
    const bool ok = samples && finder && errors;
    if (ok) {
        palette->count = palette->transparent + 1;
        choose_colors(samples, sample_colors(image, samples), palette);
        begin_finder(finder, palette);
        dither(image, palette, finder, errors, indices);
    }
    pool_free(&scratch);
    return ok;
}
