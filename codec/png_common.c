/*
 * 8-bit PNG without interlacing. libpng inflates with zlib and undoes the filters a
 * byte at a time. Here ISA-L inflates, and one vector holds a pixel from each of
 * eight rows. A pixel needs the one above it, so each row runs one pixel behind the last.
 */
#include <isa-l/igzip_lib.h>

#include "codec/png_chunks.h"
#include "codec/png_pixels.h"

enum {
    BATCH_BYTES = 256 << 10, /* Inflated at a time, and unfiltered while still in the cache. */
    BAND = 8,                /* Rows at a time. */
    MARGIN = (BAND + 1) * 4  /* Bytes that the staggered rows touch beyond either end. */
};

/* The same 32 bytes. A pixel takes four, of which its channels count and the rest is noise. */
typedef uint8_t samples __attribute__((vector_size(32)));
typedef uint32_t pixels __attribute__((vector_size(32)));

/* Compilers turn each of these two loops into one instruction. */
static inline samples larger(samples a, samples b)
{
    for (size_t i = 0; i < sizeof a; i++)
        a[i] = a[i] > b[i] ? a[i] : b[i];
    return a;
}

static inline samples smaller(samples a, samples b)
{
    for (size_t i = 0; i < sizeof a; i++)
        a[i] = a[i] < b[i] ? a[i] : b[i];
    return a;
}

static inline samples choose(samples mask, samples yes, samples no)
{
    return (yes & mask) | (no & ~mask);
}

/*
 * The neighbour nearest to left + above - corner. That is the corner only while it lies in the
 * middle third between the other two; otherwise it is the one farther from the corner.
 */
static inline samples paeth(samples left, samples above, samples corner)
{
    const samples low = smaller(left, above), high = larger(left, above);
    const samples to_high = larger(high, corner) - corner, to_low = corner - smaller(low, corner);
    return choose((samples)(to_high <= to_low >> 1), low,
                  choose((samples)(to_low <= to_high >> 1), high, corner));
}

static inline uint32_t load_pixel(const uint8_t *at)
{
    uint32_t pixel;
    memcpy(&pixel, at, sizeof pixel);
    return pixel;
}

/* Moves each pixel down a row, and puts `first` at the top. */
static inline pixels shift_down(pixels vector, uint32_t first)
{
    return __builtin_shufflevector(vector, (pixels){0}, BAND, 0, 1, 2, 3, 4, 5, 6) |
           (pixels){first};
}

/*
 * `coded` is a band of rows, each a filter type and `size` bytes. `rows[0]` is the row above them,
 * and the others get the result. Paeth's predictor becomes None, Sub or Up if neighbours are
 * masked.
 */
VECTORIZED static bool unfilter_band(const uint8_t *coded, uint8_t *const rows[BAND + 1],
                                     ptrdiff_t size, ptrdiff_t step)
{
    const uint8_t *from[BAND];
    uint8_t *to[BAND];
    pixels filter;
    for (int i = 0; i < BAND; i++, coded += 1 + size) {
        if (coded[0] > PNG_FILTER_PAETH)
            return false;
        filter[i] = coded[0];
        from[i] = coded + 1 - i * step;
        to[i] = rows[i + 1] - i * step;
    }
    const samples uses_corner = (samples)(filter == PNG_FILTER_PAETH);
    const samples uses_left = uses_corner | (samples)(filter == PNG_FILTER_SUB);
    const samples uses_above = uses_corner | (samples)(filter == PNG_FILTER_UP);
    const samples uses_mean = (samples)(filter == PNG_FILTER_AVERAGE);

    const uint8_t *top = rows[0];
    samples left = {0}, corner = {0};
    pixels started = {0};
    for (ptrdiff_t at = 0; at < size + (BAND - 1) * step; at += step) {
        const pixels deltas = {load_pixel(from[0] + at), load_pixel(from[1] + at),
                               load_pixel(from[2] + at), load_pixel(from[3] + at),
                               load_pixel(from[4] + at), load_pixel(from[5] + at),
                               load_pixel(from[6] + at), load_pixel(from[7] + at)};
        const samples above = (samples)shift_down((pixels)left, load_pixel(top + at));
        const samples mean = (left & above) + ((left ^ above) >> 1);
        started = shift_down(started, UINT32_MAX);
        left = (samples)(deltas & started) + (mean & uses_mean) +
               paeth(left & uses_left, above & uses_above, corner & uses_corner);
        corner = above;
        for (int i = 0; i < BAND; i++)
            memcpy(to[i] + at, &(uint32_t){((pixels)left)[i]}, sizeof(uint32_t));
    }
    return true;
}

/* As in libpng, an index beyond the palette is opaque black. False if there is no palette. */
static bool read_palette(struct bytes file, struct rgba palette[256])
{
    const struct bytes colors = chunk_before_pixels(file, "PLTE");
    const struct bytes alphas = chunk_before_pixels(file, "tRNS");
    for (size_t i = 0; i < 256; i++) {
        palette[i] = (struct rgba){.alpha = i < alphas.size ? alphas.data[i] : 255};
        if (i < colors.size / 3)
            memcpy(&palette[i], colors.data + 3 * i, 3);
    }
    return colors.size > 0;
}

static void look_up(const uint8_t *indices, const struct rgba *palette, uint8_t *row, int width,
                    int channels)
{
    for (int x = 0; x < width - 1; x++, row += channels)
        memcpy(row, &palette[indices[x]], sizeof *palette);
    memcpy(row, &palette[indices[width - 1]], (size_t)channels);
}

struct decoder {
    struct inflate_state inflater;
    struct bytes rest;
    size_t
        chunks_left; /* The inflater copies its window after each, so tiny ones are for libpng. */
    struct image image;
    ptrdiff_t step, size;       /* Of a stored pixel, and a stored row. */
    const struct rgba *palette; /* Or NULL. */
    uint8_t *rows[BAND + 1];
};

/* The chunks' own checksums make that of the zlib stream needless. */
static bool feed_next_chunk(struct decoder *decoder)
{
    struct chunk chunk;
    do {
        if (!chunk_next(&decoder->rest, &chunk))
            return false;
    } while (!chunk_is(chunk, "IDAT"));
    decoder->inflater.next_in = (uint8_t *)chunk.content.data;
    decoder->inflater.avail_in = (uint32_t)chunk.content.size;
    return chunk_is_sound(chunk) && decoder->chunks_left-- > 0;
}

static bool skip_zlib_header(struct inflate_state *inflater)
{
    const uint8_t *header = inflater->next_in;
    if (inflater->avail_in < 2 || (header[0] & 15) != 8 || header[1] & 32)
        return false;
    inflater->next_in += 2;
    inflater->avail_in -= 2;
    return true;
}

static bool inflate_exactly(struct decoder *decoder, uint8_t *to, size_t size)
{
    struct inflate_state *inflater = &decoder->inflater;
    inflater->next_out = to;
    inflater->avail_out = (uint32_t)size;
    do {
        if (isal_inflate(inflater) != ISAL_DECOMP_OK)
            return false;
    } while (inflater->avail_out > 0 && inflater->avail_in == 0 && feed_next_chunk(decoder));
    return inflater->avail_out == 0;
}

static bool decode_rows(struct decoder *decoder, uint8_t *coded, int top, int bottom)
{
    const struct image image = decoder->image;
    const ptrdiff_t stride = 1 + decoder->size;
    uint8_t **rows = decoder->rows;
    if (!inflate_exactly(decoder, coded, (size_t)stride * (size_t)(bottom - top)))
        return false;

    for (int y = top; y < bottom; y += BAND, coded += BAND * stride) {
        if (!unfilter_band(coded, rows, decoder->size, decoder->step))
            return false;
        for (int i = 0; i < min_int(BAND, bottom - y); i++) {
            uint8_t *row = image_row(image, y + i);
            if (decoder->palette)
                look_up(rows[i + 1], decoder->palette, row, image.width, image.channels);
            else
                memcpy(row, rows[i + 1], (size_t)decoder->size);
        }
        uint8_t *last = rows[BAND];
        rows[BAND] = rows[0];
        rows[0] = last;
    }
    return true;
}

static bool decode(struct decoder *decoder, struct pool *pool)
{
    const int height = decoder->image.height;
    const size_t stride = 1 + (size_t)decoder->size, padded = stride + 2 * MARGIN;
    const size_t batch = align_up(min_size(BATCH_BYTES / stride + 1, (size_t)height), BAND);
    struct error ignored;
    uint8_t *coded = pool_alloc(pool, batch * stride + MARGIN, &ignored);
    uint8_t *scratch = pool_alloc(pool, (BAND + 1) * padded, &ignored);
    isal_inflate_init(&decoder->inflater);
    bool ok = coded && scratch && feed_next_chunk(decoder) && skip_zlib_header(&decoder->inflater);
    for (size_t i = 0; ok && i <= BAND; i++)
        decoder->rows[i] = scratch + i * padded + MARGIN;
    for (int y = 0; ok && y < height; y += (int)batch)
        ok = decode_rows(decoder, coded, y, min_int(y + (int)batch, height));
    return ok;
}

bool png_is_common(struct png_layout layout, int channels)
{
    return layout.depth == 8 && !layout.interlaced &&
           (layout.color_type == PNG_PALETTE || layout.samples == channels);
}

bool png_decode_common(struct bytes file, struct image image)
{
    const struct png_layout layout = png_layout_of(file);
    const bool indexed = layout.color_type == PNG_PALETTE;
    struct rgba palette[256];
    if (!png_is_common(layout, image.channels) || (indexed && !read_palette(file, palette)))
        return false;

    struct decoder decoder; /* Not zeroed: the inflater is large, and sets itself up. */
    decoder.rest = bytes_from(file, PNG_OPENING_BYTES);
    decoder.chunks_left = 16 + file.size / 256;
    decoder.image = image;
    decoder.step = layout.samples;
    decoder.size = decoder.step * image.width;
    decoder.palette = indexed ? palette : NULL;
    struct pool pool = {0};
    const bool ok = decode(&decoder, &pool);
    pool_free(&pool);
    return ok;
}
