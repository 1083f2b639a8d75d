/*
 * 8-bit PNG without interlacing. libpng inflates with zlib and undoes the filters a
 * byte at a time. Here libdeflate inflates in one call, and one vector holds a pixel from each of
 * four rows. A pixel needs the one above it, so each row runs one pixel behind the last.
 */
#include <libdeflate.h>
#include <stdlib.h>

#include "codec/png_chunks.h"
#include "codec/png_pixels.h"

enum {
    BAND = 4,               /* Rows at a time. */
    MARGIN = (BAND + 1) * 4 /* Bytes that the staggered rows touch beyond either end. */
};

/* The same 16 bytes. A pixel takes four, of which its channels count and the rest is noise. */
typedef uint8_t samples __attribute__((vector_size(16)));
typedef uint32_t pixels __attribute__((vector_size(16)));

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
    return __builtin_shufflevector(vector, (pixels){0}, 4, 0, 1, 2) | (pixels){first};
}

/*
 * `coded` is four rows, each a filter type and `size` bytes. `rows[0]` is the row above them, and
 * the other four get the result. Paeth's predictor becomes None, Sub or Up if neighbours are
 * masked.
 */
static bool unfilter_band(const uint8_t *coded, uint8_t *const rows[BAND + 1], ptrdiff_t size,
                          ptrdiff_t step)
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
                               load_pixel(from[2] + at), load_pixel(from[3] + at)};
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

/* `scratch` is five zeroed rows with margins. `palette` may be NULL. */
static bool unfilter(const uint8_t *coded, uint8_t *scratch, const struct rgba *palette,
                     struct image image)
{
    const ptrdiff_t step = palette ? 1 : image.channels, size = image.width * step;
    uint8_t *rows[BAND + 1];
    for (int i = 0; i <= BAND; i++)
        rows[i] = scratch + MARGIN + i * (size + 2 * MARGIN);
    for (int y = 0; y < image.height; y += BAND, coded += BAND * (1 + size)) {
        if (!unfilter_band(coded, rows, size, step))
            return false;
        for (int i = 0; i < min_int(BAND, image.height - y); i++) {
            if (palette)
                look_up(rows[i + 1], palette, image_row(image, y + i), image.width, image.channels);
            else
                memcpy(image_row(image, y + i), rows[i + 1], (size_t)size);
        }
        uint8_t *last = rows[BAND];
        rows[BAND] = rows[0];
        rows[0] = last;
    }
    return true;
}

/* Joins the IDAT chunks in `joined`, which is as large as the file, and inflates them. */
static bool inflate_rows(struct bytes file, uint8_t *joined, uint8_t *rows, size_t size)
{
    uint8_t *end = joined;
    struct bytes rest = bytes_from(file, PNG_OPENING_BYTES);
    for (struct chunk chunk; chunk_next(&rest, &chunk);) {
        if (!chunk_is(chunk, "IDAT"))
            continue;
        if (!chunk_is_sound(chunk))
            return false;
        end = mempcpy(end, chunk.content.data, chunk.content.size);
    }
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    const bool ok = inflater && libdeflate_zlib_decompress(inflater, joined, (size_t)(end - joined),
                                                           rows, size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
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

    /* The coded rows, zeros that fill their last band, the scratch rows, and the joined chunks. */
    const size_t size = (size_t)image.width * (size_t)layout.samples;
    const size_t coded_size = (1 + size) * (size_t)image.height;
    const size_t filler_size = (1 + size) * (BAND - 1) + MARGIN;
    const size_t zeroed_size = filler_size + (size + 2 * MARGIN) * (BAND + 1);
    uint8_t *coded = malloc(coded_size + zeroed_size + file.size);
    if (!coded)
        return false;
    uint8_t *zeros = memset(coded + coded_size, 0, zeroed_size);
    const bool ok = inflate_rows(file, zeros + zeroed_size, coded, coded_size) &&
                    unfilter(coded, zeros + filler_size, indexed ? palette : NULL, image);
    free(coded);
    return ok;
}
