#include "codec/png/few_colors.h"

#include <stdlib.h>

#include "codec/palette/reduce.h"
#include "codec/png/chunks.h"
#include "codec/png/deflate.h"
#include "codec/png/filter.h"
#include "codec/png/write.h"

enum {
    MAX_GRAYS = 16 /* With more, an index is as wide as a sample. */
};

/* The unfiltered rows of a file. */
struct rows {
    uint8_t *data;
    size_t stride;
    int depth;
};

static bool allocate_rows(const struct encoding *encoding, int depth, struct pool *pool,
                          struct rows *rows)
{
    const struct image image = encoding->frames[0];
    rows->depth = depth;
    rows->stride = 1 + align_up((size_t)image.width * (size_t)depth, 8) / 8;
    rows->data = pool_alloc_raw(pool, rows->stride * (size_t)image.height, encoding->error);
    for (int y = 0; rows->data && y < image.height; y++)
        rows->data[rows->stride * (size_t)y] = PNG_FILTER_NONE;
    return rows->data != NULL;
}

static bool append_rows(const struct encoding *encoding, struct rows rows)
{
    size_t size = 0;
    const struct shape shape = {(int)rows.stride - 1, encoding->frames[0].height, 1};
    uint8_t *packed = png_deflate_indices(rows.data, shape, &encoding->options, &size);
    const bool ok = packed ? png_end_file(encoding, (struct bytes){packed, size})
                           : error_no_memory(encoding->error);
    free(packed);
    return ok;
}

static bool write_bilevel(const struct encoding *encoding, struct pool *pool)
{
    const struct image image = encoding->frames[0];
    struct rows rows;
    if (!allocate_rows(encoding, 1, pool, &rows))
        return false;
    for (int y = 0; y < image.height; y++)
        bilevel_pack_row(image, y, rows.data + rows.stride * (size_t)y + 1);
    return png_begin_file(encoding, 1, PNG_GRAY) && append_rows(encoding, rows);
}

/*
 * Entries with alpha come first, which keeps tRNS short. Then dark to light, which suits filters.
 */
static int compare_colors(const void *first, const void *second)
{
    const uint8_t *a = first, *b = second;
    const int by_alpha = (a[3] == 255) - (b[3] == 255);
    const int by_light = 2 * (a[0] - b[0]) + 4 * (a[1] - b[1]) + a[2] - b[2];
    return by_alpha ? by_alpha : by_light ? by_light : memcmp(a, b, sizeof(union color));
}

/* An image with alpha gets a tRNS chunk even if it is opaque, and so keeps its channels. */
static bool append_palette(const struct encoding *encoding, const union color *colors, int count)
{
    uint8_t rgb[MAX_COLORS][3], alphas[MAX_COLORS];
    size_t alpha_count = channels_have_alpha(encoding->frames[0].channels);
    for (int i = 0; i < count; i++) {
        memcpy(rgb[i], colors[i].at, sizeof rgb[i]);
        alphas[i] = colors[i].at[3];
        alpha_count = alphas[i] < 255 ? (size_t)i + 1 : alpha_count;
    }
    const struct bytes none = {0};
    return chunk_append(encoding->out, "PLTE", none, (struct bytes){rgb[0], 3 * (size_t)count},
                        encoding->error) &&
           (alpha_count == 0 || chunk_append(encoding->out, "tRNS", none,
                                             (struct bytes){alphas, alpha_count}, encoding->error));
}

static void pack_row(uint8_t *to, const uint8_t *indices, int width, const uint8_t *renumbered,
                     int depth)
{
    for (int x = 0; x < width;) {
        unsigned byte = 0;
        for (int bit = 0; bit < 8; bit += depth, x++)
            byte = byte << depth | (x < width ? renumbered[indices[x]] : 0);
        *to++ = (uint8_t)byte;
    }
}

/* As index 0, a background runs on through the byte that starts each row, which is 0 too. */
static void put_background_first(union color *sorted, const struct palette *palette,
                                 const uint8_t *indices, size_t pixels)
{
    size_t like_corner = 0;
    for (size_t i = 0; i < pixels; i++)
        like_corner += indices[i] == indices[0];
    if (2 * like_corner <= pixels)
        return;
    union color *place = bsearch(&palette->colors[indices[0]], sorted, (size_t)palette->count,
                                 sizeof *sorted, compare_colors);
    memmove(sorted + 1, sorted, (size_t)(place - sorted) * sizeof *sorted);
    sorted[0] = palette->colors[indices[0]];
}

static bool write_indexed(const struct encoding *encoding, const struct palette *palette,
                          const uint8_t *indices, struct pool *pool)
{
    const struct image image = encoding->frames[0];
    union color sorted[MAX_COLORS];
    uint8_t renumbered[MAX_COLORS];
    memcpy(sorted, palette->colors, sizeof sorted);
    qsort(sorted, (size_t)palette->count, sizeof *sorted, compare_colors);
    put_background_first(sorted, palette, indices, shape_pixels(image_shape(image)));
    for (int i = 0; i < palette->count; i++)
        renumbered[palette_find(palette, sorted[i])] = (uint8_t)i;

    const int bits = palette_bits(palette->count);
    struct rows rows;
    if (!allocate_rows(encoding, bits > 4 ? 8 : bits > 2 ? 4 : bits, pool, &rows))
        return false;
    for (size_t y = 0; y < (size_t)image.height; y++)
        pack_row(rows.data + rows.stride * y + 1, indices + (size_t)image.width * y, image.width,
                 renumbered, rows.depth);
    return png_begin_file(encoding, rows.depth, PNG_PALETTE) &&
           append_palette(encoding, sorted, palette->count) && append_rows(encoding, rows);
}

int png_few_colors_limit(struct image image)
{
    return image.channels == 1 ? MAX_GRAYS : MAX_COLORS;
}

static enum verdict write_file(const struct encoding *encoding, struct pool *pool)
{
    const struct image image = encoding->frames[0];
    const int colors = encoding->options.colors;
    /* A profile must be of the file's kind, and a palette counts as RGB. */
    const bool has_profile = encoding->metadata.icc.size > 0;
    if (colors == 0 && (image.channels == 1 || !has_profile) && image_is_bilevel(image))
        return done_or_failed(write_bilevel(encoding, pool));
    if (colors == 0 && has_profile && image.channels < 3)
        return VERDICT_DECLINED;

    uint8_t *indices = pool_alloc_raw(pool, shape_pixels(image_shape(image)), encoding->error);
    struct palette palette = {0};
    if (!indices || (colors > 0 && !palette_reduce(image, ALPHA_GRADED, colors, &palette, indices,
                                                   encoding->error)))
        return VERDICT_FAILED;
    if (colors == 0 &&
        !palette_of_image(image, ALPHA_EXACT, png_few_colors_limit(image), &palette, indices))
        return VERDICT_DECLINED;
    return done_or_failed(write_indexed(encoding, &palette, indices, pool));
}

enum verdict png_write_few_colors(const struct encoding *encoding)
{
    struct pool pool = {0};
    const enum verdict verdict = write_file(encoding, &pool);
    pool_free(&pool);
    return verdict;
}
