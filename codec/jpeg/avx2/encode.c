/* The host's encoder. It works a row of MCUs at a time, so that only pixels come from memory. */
#include <string.h>

#include "codec/jpeg/avx2/avx2.h"
#include "codec/jpeg/avx2/coder.h"
#include "codec/jpeg/avx2/forward.h"
#include "codec/jpeg/avx2/ycc.h"

struct compressor {
    struct coder coder;
    struct divisors divisors[2]; /* For luma and for chroma. */
    struct image image;
    struct image planes[3]; /* One row of MCUs. */
    struct image whole[2];  /* Two rows of each chroma plane before it is halved. */
};

static bool allocate_planes(struct compressor *encoder, struct pool *pool, struct error *error)
{
    const struct grid *grid = &encoder->coder.grid;
    const int width =
        8 * grid->luma_across * (int)align_up((size_t)grid->mcus_across, BATCH_BLOCKS);
    for (int i = 0; i < encoder->image.channels; i++)
        if (!allocate_rows(&encoder->planes[i], width, i == 0 ? 8 * grid->luma_down : 8, pool,
                           error) ||
            (i > 0 && !allocate_rows(&encoder->whole[i - 1], width, 2, pool, error)))
            return false;
    return true;
}

/* Makes row `y` of the chroma planes, and the luma that it covers, from the pixels at row `top`. */
static void sample_colors(const struct compressor *encoder, int top, int y)
{
    const struct grid *grid = &encoder->coder.grid;
    const struct image image = encoder->image;
    const bool halved = grid->luma_across == 2;
    const struct image *chroma = halved ? encoder->whole : &encoder->planes[1];
    for (int i = 0; i < grid->luma_down; i++)
        convert_to_ycc(image_row(image, min_int(top + i, image.height - 1)), image.width,
                       image_row(encoder->planes[0], y * grid->luma_down + i),
                       image_row(chroma[0], halved ? i : y), image_row(chroma[1], halved ? i : y));
    for (int c = 0; halved && c < 2; c++)
        halve_chroma(chroma[c].pixels, grid->luma_down == 2 ? image_row(chroma[c], 1) : NULL,
                     8 * grid->mcus_across, image_row(encoder->planes[c + 1], y));
}

static void sample_gray(const struct compressor *encoder, int top, int y)
{
    const size_t width = (size_t)encoder->image.width;
    const uint8_t *pixels = image_row(encoder->image, top);
    memset(mempcpy(image_row(encoder->planes[0], y), pixels, width), pixels[width - 1], -width % 8);
}

/* Past the image, the last column of pixels and the last row of samples repeat. */
static void sample_mcus(const struct compressor *encoder, int row)
{
    const int down = encoder->coder.grid.luma_down;
    const int height = min_int(encoder->image.height - 8 * down * row, 8 * down);
    const int rows = divide_up(height, down);
    for (int y = 0; y < rows; y++)
        (encoder->image.channels == 1 ? sample_gray : sample_colors)(encoder, (8 * row + y) * down,
                                                                     y);
    for (int i = 0; i < encoder->image.channels; i++) {
        const struct image plane = encoder->planes[i];
        for (int y = i == 0 ? height : rows; y < plane.height; y++)
            memcpy(image_row(plane, y), image_row(plane, y - 1), (size_t)plane.width);
    }
}

/* As in libjpeg, a luma block wholly outside the image gets the previous block's DC and no AC. */
static void blank_fillers(struct compressor *encoder, int first, int count, int row)
{
    struct coder *coder = &encoder->coder;
    const struct grid *grid = &coder->grid;
    for (int i = 1; i < count * grid->slots; i++) {
        if (!is_filler(grid, image_shape(encoder->image), first + i / grid->slots, row,
                       i % grid->slots))
            continue;
        const struct batch_place it = coder->places[i];
        const struct batch_place before = coder->places[i - 1];
        coder->nonzero[it.batch][it.lane] = 0;
        coder->batches[it.batch].coefficients[0][it.lane] =
            coder->batches[before.batch].coefficients[0][before.lane];
    }
}

/* Appends up to BATCH_BLOCKS MCUs. */
static bool encode_mcus(struct compressor *encoder, int first, int row, struct buffer *out,
                        struct error *error)
{
    struct coder *coder = &encoder->coder;
    const struct grid *grid = &coder->grid;
    const int count = min_int(grid->mcus_across - first, BATCH_BLOCKS);
    for (int slot = 0; slot < grid->slots; slot++) {
        const struct batch_origin at = batch_origin(grid, slot, first, 0);
        const struct image plane = encoder->planes[at.component];
        if (at.inside)
            forward_transform(image_row(plane, 8 * at.y) + 8 * at.x, plane.stride,
                              &encoder->divisors[at.component > 0], &coder->batches[slot],
                              coder->nonzero[slot]);
    }
    if (is_filler(grid, image_shape(encoder->image), first + count - 1, row, grid->luma_slots - 1))
        blank_fillers(encoder, first, count, row);
    return coder_write(coder, count, out, error);
}

bool jpeg_avx2_encode(const struct jpeg_scan *scan, const struct encoding *encoding)
{
    const struct image image = encoding->frames[0];
    struct error *error = encoding->error;
    struct compressor *encoder = allocate_vectors(sizeof *encoder, encoding->pool, error);
    if (!encoder)
        return false;
    encoder->image = image;
    coder_init(&encoder->coder, scan);
    for (int i = 0; i < min_int(image.channels, 2); i++)
        divisors_init(&encoder->divisors[i], scan->components[i].quantizers);
    if (!allocate_planes(encoder, encoding->pool, error))
        return false;

    const struct grid *grid = &encoder->coder.grid;
    for (int row = 0; row < grid->mcus / grid->mcus_across; row++) {
        if (row % 8 == 7 && !deadline_allows(encoding->deadline, error))
            return false;
        sample_mcus(encoder, row);
        for (int mcu = 0; mcu < grid->mcus_across; mcu += BATCH_BLOCKS)
            if (!encode_mcus(encoder, mcu, row, encoding->out, error))
                return false;
    }
    return coder_finish(&encoder->coder, encoding->out, error);
}
