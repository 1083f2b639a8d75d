#include "codec/png/write.h"

#include <stdlib.h>

#include "codec/common/stb_write.h"
#include "codec/palette/reduce.h"
#include "codec/png/chunks.h"
#include "codec/png/deflate.h"
#include "codec/png/few_colors.h"
#include "codec/png/filter.h"

enum {
    SMALL_IMAGE_BYTES = 256 << 10,
    COMPRESSOR_BYTES = 700 << 10 /* libdeflate's tables, at the levels that we use. */
};

bool png_begin_file(const struct encoding *encoding, int depth, enum png_color_type color_type)
{
    uint8_t ihdr[PNG_IHDR_BYTES] = {[8] = (uint8_t)depth, (uint8_t)color_type};
    store_be32(ihdr, (uint32_t)encoding->frames[0].width);
    store_be32(ihdr + 4, (uint32_t)encoding->frames[0].height);
    return buffer_append(encoding->out, PNG_SIGNATURE.data, PNG_SIGNATURE.size, encoding->error) &&
           chunk_append(encoding->out, "IHDR", (struct bytes){0}, (struct bytes){ihdr, sizeof ihdr},
                        encoding->error) &&
           png_append_metadata(encoding);
}

bool png_end_file(const struct encoding *encoding, struct bytes deflated)
{
    const struct bytes none = {0};
    return buffer_reserve(encoding->out, deflated.size + 2 * PNG_CHUNK_OVERHEAD, encoding->error) &&
           chunk_append(encoding->out, "IDAT", none, deflated, encoding->error) &&
           chunk_append(encoding->out, "IEND", none, none, encoding->error);
}

/* A small image may not repay its palette, and gray with alpha gains little from one. */
static bool plain_may_be_smaller(const struct encoding *encoding)
{
    return encoding_bytes(encoding) <= SMALL_IMAGE_BYTES || encoding->frames[0].channels == 2;
}

static bool takes(const struct encoding *encoding, struct needs *needs)
{
    const size_t filtered = encoding_bytes(encoding) + (size_t)encoding->frames[0].height;
    needs->file = filtered + filtered / 100;
    /* Two of the filtered rows, the deflated data and the file are held at a time. */
    needs->heap = COMPRESSOR_BYTES + 2 * needs->file;
    needs->ms = megapixels(encoding_pixels(encoding)) *
                (encoding->frames[0].sample == SAMPLE_8 ? PNG_ENCODE_MS : 10);
    needs->unstoppable_ms = megapixels(filtered) * 12;
    if (encoding->options.effort == EFFORT_BEST) {
        needs->heap += needs->file; /* It keeps one stream while it makes another. */
        needs->ms = megapixels(filtered) * 30;
        needs->unstoppable_ms = megapixels(filtered) * 1000;
    }
    if (encoding->frames[0].sample != SAMPLE_8 || encoding->options.plain_samples)
        return true;
    /* A palette's indices, their rows and the deflated data are held together. */
    const size_t pixels = encoding_pixels(encoding);
    needs->heap = max_size(needs->heap, COMPRESSOR_BYTES + 2 * pixels + needs->file) +
                  (plain_may_be_smaller(encoding) ? needs->file : 0);
    if (encoding->options.colors > 0) {
        needs->heap += palette_reduce_bytes(encoding->frames[0].width);
        needs->ms += megapixels(pixels) * 30;
        needs->unstoppable_ms += megapixels(pixels) * 200;
    }
    return true;
}

static enum verdict write_samples(const struct encoding *encoding)
{
    size_t size;
    uint8_t *file = stb_write_png(encoding->frames[0], encoding->options.effort, &size);
    if (!file)
        return done_or_failed(error_no_memory(encoding->error));
    const bool ok = buffer_append(encoding->out, file, PNG_OPENING_BYTES, encoding->error) &&
                    png_append_metadata(encoding) &&
                    buffer_append(encoding->out, file + PNG_OPENING_BYTES, size - PNG_OPENING_BYTES,
                                  encoding->error);
    free(file);
    return done_or_failed(ok);
}

static enum verdict encode(const struct encoding *encoding)
{
    const enum verdict verdict =
        encoding->options.plain_samples ? VERDICT_DECLINED : png_write_few_colors(encoding);
    if (verdict == VERDICT_DECLINED)
        return write_samples(encoding);
    if (verdict == VERDICT_FAILED || encoding->options.colors > 0 ||
        !plain_may_be_smaller(encoding))
        return verdict;

    struct buffer other = {0};
    struct encoding plain = *encoding;
    plain.out = &other;
    const enum verdict compared = write_samples(&plain);
    if (compared == VERDICT_DONE && other.size < encoding->out->size) {
        const struct buffer larger = *encoding->out;
        *encoding->out = other;
        other = larger;
    }
    buffer_free(&other);
    return compared;
}

const struct encoder png_encoder = {.name = STB_WRITE_NAME, .takes = takes, .start = encode};

static bool wide_takes(const struct encoding *encoding, struct needs *needs)
{
    return encoding->frames[0].sample == SAMPLE_16 && takes(encoding, needs);
}

static enum verdict encode_wide(const struct encoding *encoding)
{
    const struct image image = encoding->frames[0];
    const size_t row_size = shape_row_bytes(image_shape(image));
    uint8_t *rows =
        pool_alloc_raw(encoding->pool, (1 + row_size) * (size_t)image.height, encoding->error);
    if (!rows)
        return VERDICT_FAILED;
    for (int y = 0; y < image.height; y++) {
        uint8_t *row = rows + (1 + row_size) * (size_t)y;
        row[0] = PNG_FILTER_NONE;
        row_to_big_endian(row + 1, (const uint16_t *)image_row(image, y), row_size / 2);
    }

    size_t size = 0;
    uint8_t *packed = png_deflate(rows, image_shape(image), encoding->options.effort, &size);
    const bool ok = packed ? png_begin_file(encoding, 16, png_color_type_of(image.channels)) &&
                                 png_end_file(encoding, (struct bytes){packed, size})
                           : error_no_memory(encoding->error);
    free(packed);
    return done_or_failed(ok);
}

const struct encoder png_wide_encoder = {
    .name = "libdeflate", .takes = wide_takes, .start = encode_wide};
