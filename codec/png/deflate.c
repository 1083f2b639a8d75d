#include "codec/png/deflate.h"

#include <glib.h>
#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>
#include <zlib.h>

#include "codec/common/content.h"
#include "codec/png/chunks.h"
#include "codec/png/run_deflate.h"

enum {
    FILTERED_LEVEL = 1,
    TINTED_LEVEL = 2,
    DRAWING_LEVEL = 6, /* Up to a quarter smaller than level 4, for a quarter more time. */
    /* There is a third of the data at most, so it can take three times as long. */
    INDEXED_LEVEL = 7,
    /* Rows that shrink by this much are mostly flat areas, where even the best level is quick. */
    FLAT_RATIO = 32,
    BEST_LEVEL = 9,
    /* Of deflated bytes. zlib cannot be stopped, and takes up to 6 ms for each KiB of them. */
    MOST_FOR_ZLIB = 96 << 10,
    SMALLEST_FOR_RUNS = 1 << 18, /* Bytes. Below this, the table of codes weighs too much. */
    TRIAL_WIDTH = 2048,
    SPAN = 512
};

/* Black and white, and not in blocks whose rows repeat, as a barcode's do. */
static bool is_line_work(struct image image)
{
    if (image.channels != 1)
        return false;
    int repeats = 0;
    for (int y = 1; y < image.height; y += divide_up(image.height, SAMPLED_ROWS)) {
        const uint8_t *row = image_row(image, y);
        uint8_t between = 0, varies = 0;
        for (int x = 0; x < image.width; x++) {
            between |= (uint8_t)(row[x] + 1) >> 1;
            varies |= row[x] ^ row[0];
        }
        if (between)
            return false;
        repeats += varies && memcmp(row, image_row(image, y - 1), (size_t)image.width) == 0;
    }
    return repeats < SAMPLED_ROWS / 4;
}

/* In place, so from the right, through a copy that lets the loop vectorise. */
static void subtract_left(uint8_t *row, int size, int step)
{
    for (int end = size; end > step; end -= SPAN) {
        const int count = min_int(SPAN, end - step);
        uint8_t left[SPAN], *span = row + end - count;
        memcpy(left, span - step, (size_t)count);
        for (int i = 0; i < count; i++)
            span[i] -= left[i];
    }
}

/* `image` is the pixels among `rows`. */
static void subtract_left_of_rows(uint8_t *rows, struct image image)
{
    for (int y = 0; y < image.height; y++) {
        rows[image.stride * (size_t)y] = PNG_FILTER_SUB;
        subtract_left(image_row(image, y), image.width * image.channels, image.channels);
    }
}

uint8_t *deflate_with_matches(struct bytes plain, int level, size_t *size)
{
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(level);
    if (!deflater)
        return NULL;
    const size_t capacity = libdeflate_zlib_compress_bound(deflater, plain.size);
    uint8_t *packed = malloc(capacity);
    if (packed)
        *size = libdeflate_zlib_compress(deflater, plain.data, plain.size, packed, capacity);
    libdeflate_free_compressor(deflater);
    return packed;
}

/* `at` is a byte's place in `row`, which is not the first row. */
static inline uint8_t filtered_byte(struct image image, const uint8_t *row, int at, int filter)
{
    const uint8_t *above = row - image.stride;
    const int left = at - image.channels;
    return (uint8_t)(row[at] - predict(filter, left < 0 ? 0 : row[left], above[at],
                                       left < 0 ? 0 : above[left]));
}

/* The one that leaves the row's bytes with the least entropy. */
static int cheapest_filter(struct image image, const uint8_t *row)
{
    int cheapest = PNG_FILTER_PAETH;
    float most_order = 0;
    for (int filter = PNG_FILTER_PAETH; filter >= PNG_FILTER_SUB; filter--) {
        int counts[256] = {0};
        for (int i = 0; i < image.width * image.channels; i++)
            counts[filtered_byte(image, row, i, filter)]++;
        float order = 0;
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            order += counts[i] > 1 ? (float)counts[i] * log2f((float)counts[i]) : 0;
        if (order > most_order) {
            most_order = order;
            cheapest = filter;
        }
    }
    return cheapest;
}

/* In place, so from the bottom right. Each row's filter byte stands before its pixels. */
static void filter_each_row_best(struct image image)
{
    const int step = image.channels, size = image.width * step;
    for (int y = image.height - 1; y > 0; y--) {
        uint8_t *row = image_row(image, y);
        const int filter = cheapest_filter(image, row);
        for (int i = size - 1; i >= 0; i--)
            row[i] = filtered_byte(image, row, i, filter);
        row[-1] = (uint8_t)filter;
    }
    subtract_left(image.pixels, size, step);
    image.pixels[-1] = PNG_FILTER_SUB;
}

/*
 * Subtracts the row above wherever that removes most of a row's edges, as in a chart's bars. In
 * place, so from the bottom. Returns whether it filtered any row.
 */
static bool filter_upright_edges(struct image image)
{
    bool filtered = false;
    for (int y = image.height - 1; y > 0; y--) {
        uint8_t *row = image_row(image, y);
        const uint8_t *above = image_row(image, y - 1);
        int edges = 0, remaining = 0;
        for (int x = 1; x < image.width; x++) {
            const uint8_t step = row[x] - row[x - 1], step_above = above[x] - above[x - 1];
            edges += step != 0;
            remaining += step != step_above;
        }
        if (2 * remaining >= edges)
            continue;
        for (int x = 0; x < image.width; x++)
            row[x] -= above[x];
        row[-1] = PNG_FILTER_UP;
        filtered = true;
    }
    return filtered;
}

static void unfilter_upright_edges(struct image image)
{
    for (int y = 1; y < image.height; y++) {
        uint8_t *row = image_row(image, y);
        const uint8_t *above = image_row(image, y - 1);
        for (int x = 0; row[-1] == PNG_FILTER_UP && x < image.width; x++)
            row[x] += above[x];
        row[-1] = PNG_FILTER_NONE;
    }
}

static bool is_flat(struct bytes rows, size_t deflated)
{
    return deflated * FLAT_RATIO <= rows.size;
}

/* Frees one of two streams, either of which may be NULL. `*size` is that of `other`. */
static uint8_t *keep_smaller(uint8_t *own, size_t own_size, uint8_t *other, size_t *size)
{
    if (!own || (other && *size <= own_size)) {
        free(own);
        return other;
    }
    free(other);
    *size = own_size;
    return own;
}

/* Deflates the rows, and keeps that stream or `other`, whichever is smaller. */
static uint8_t *deflate_or_keep(struct bytes rows, int level, uint8_t *other, size_t *size)
{
    size_t own_size = 0;
    uint8_t *own = deflate_with_matches(rows, level, &own_size);
    return keep_smaller(own, own_size, other, size);
}

/* The same for flat rows, in whose long runs zlib finds matches that libdeflate gives up on. */
static uint8_t *search_runs_or_keep(struct bytes rows, uint8_t *other, size_t *size)
{
    if (*size > MOST_FOR_ZLIB)
        return deflate_or_keep(rows, BEST_LEVEL, other, size);
    uLongf own_size = *size;
    uint8_t *own = malloc(own_size);
    if (own && compress2(own, &own_size, rows.data, rows.size, Z_BEST_COMPRESSION) != Z_OK)
        g_clear_pointer(&own, free);
    return keep_smaller(own, own_size, other, size);
}

/* Leaves the rows as they are, or with their upright edges filtered if that deflates better. */
static uint8_t *deflate_flat(struct image image, struct bytes rows, uint8_t *unfiltered,
                             size_t *size)
{
    const size_t unfiltered_size = *size;
    uint8_t *packed = filter_upright_edges(image)
                          ? deflate_or_keep(rows, INDEXED_LEVEL, unfiltered, size)
                          : unfiltered;
    if (*size == unfiltered_size)
        unfilter_upright_edges(image);
    return search_runs_or_keep(rows, packed, size);
}

/* Tries the rows as flat indices are by default, as they are, and each with its best filter. */
static uint8_t *deflate_best(struct image image, struct bytes rows, size_t *size)
{
    uint8_t *packed = image.channels == 1 ? deflate_with_matches(rows, INDEXED_LEVEL, size) : NULL;
    if (packed && is_flat(rows, *size)) {
        packed = deflate_flat(image, rows, packed, size);
        unfilter_upright_edges(image);
    }
    packed = deflate_or_keep(rows, BEST_LEVEL, packed, size);
    filter_each_row_best(image);
    packed = deflate_or_keep(rows, BEST_LEVEL, packed, size);
    /* In a photo's grain, a short match costs more than its bytes would. */
    size_t runs_size = 0;
    uint8_t *runs = run_deflate(rows, &runs_size);
    return keep_smaller(runs, runs_size, packed, size);
}

static size_t deflated_size(struct bytes plain)
{
    size_t size = 0;
    free(deflate_with_matches(plain, FILTERED_LEVEL, &size));
    return size;
}

/*
 * Screenshots, text and masks repeat pixels exactly, and filtering only hides that from deflate.
 * Scaled text repeats as few as a photo on a white ground does, so there a trial of some rows
 * decides.
 */
static bool is_smaller_unfiltered(struct image image)
{
    if (image_is_drawing(image))
        return true;
    if (image_share_repeated(image, (size_t)image.channels) < 0.2)
        return false;
    const int width = min_int(image.width, TRIAL_WIDTH), size = width * image.channels;
    uint8_t *rows = g_malloc((size_t)size * SAMPLED_ROWS), *end = rows;
    for (int y = 0; y < image.height; y += divide_up(image.height, SAMPLED_ROWS))
        end = mempcpy(end, image_row(image, y) + (image.width - width) / 2 * image.channels,
                      (size_t)size);
    const struct bytes trial = {rows, (size_t)(end - rows)};
    const size_t unfiltered = deflated_size(trial);
    subtract_left(rows, (int)trial.size, image.channels);
    const bool smaller = unfiltered < deflated_size(trial);
    g_free(rows);
    return smaller;
}

/* Such as a sepia photo. Filtered, its pixels are mostly three equal bytes, which matches find. */
static bool is_tinted(struct image image)
{
    size_t gray_steps = 0, count = 0;
    for (int y = 1; image.channels == 3 && y < image.height;
         y += divide_up(image.height, SAMPLED_ROWS))
        for (int x = 1; x < image.width; x += 2, count++)
            gray_steps += is_gray_step(image_row(image, y) + 3 * (ptrdiff_t)x);
    return 3 * gray_steps > 2 * count;
}

uint8_t *png_deflate(uint8_t *rows, struct shape shape, enum effort effort, size_t *size)
{
    /* PNG's filters work on bytes, so here each byte of a pixel is a channel. */
    const struct image image = {rows + 1, 1 + shape_row_bytes(shape), shape.width, shape.height,
                                (int)shape_pixel_bytes(shape)};
    const struct bytes plain = {rows, image.stride * (size_t)image.height};
    if (effort == EFFORT_BEST)
        return deflate_best(image, plain, size);
    const bool large = plain.size >= SMALLEST_FOR_RUNS;
    if (large && is_line_work(image))
        return run_deflate(plain, size);
    if (is_smaller_unfiltered(image))
        return deflate_with_matches(plain, DRAWING_LEVEL, size);

    const bool tinted = is_tinted(image);
    subtract_left_of_rows(rows, image);
    if (tinted)
        return deflate_with_matches(plain, TINTED_LEVEL, size);
    /*
     * A photo's grain leaves no matches worth the search. A gradient's rows do, and so do 16-bit
     * samples that were widened from 8.
     */
    if (large && shape.sample == SAMPLE_8 && !channels_have_alpha(shape.channels) &&
        image_share_repeated(image, image.stride) < 0.25)
        return run_deflate(plain, size);
    return deflate_with_matches(plain, FILTERED_LEVEL, size);
}

/* Whether neighbours mostly differ, but little, as in a gray photo whose palette is in order. */
static bool is_smooth(struct image image)
{
    size_t equal = 0, near = 0, count = 0;
    for (int y = 0; y < image.height; y += divide_up(image.height, SAMPLED_ROWS)) {
        const uint8_t *row = image_row(image, y);
        for (int x = 1; x < image.width; x++, count++) {
            equal += row[x] == row[x - 1];
            near += abs(row[x] - row[x - 1]) <= 4;
        }
    }
    return 2 * equal < count && 3 * near > 2 * count;
}

uint8_t *png_deflate_indices(uint8_t *rows, struct shape shape,
                             const struct encode_options *options, size_t *size)
{
    const struct image image = {rows + 1, 1 + (size_t)shape.width, shape.width, shape.height, 1};
    const struct bytes plain = {rows, image.stride * (size_t)image.height};
    if (options->effort == EFFORT_BEST)
        return deflate_best(image, plain, size);
    if (options->is_line_work && plain.size >= SMALLEST_FOR_RUNS / 8)
        return run_deflate(plain, size);
    const bool smooth = is_smooth(image);
    if (smooth)
        subtract_left_of_rows(rows, image);
    uint8_t *packed = deflate_with_matches(plain, INDEXED_LEVEL, size);
    if (!packed || !is_flat(plain, *size))
        return packed;
    return smooth ? search_runs_or_keep(plain, packed, size)
                  : deflate_flat(image, plain, packed, size);
}
