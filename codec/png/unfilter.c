/*
 * One vector holds a pixel from each of eight rows. A pixel needs the one above it, so each row
 * runs one pixel behind the last.
 */
#include "codec/png/unfilter.h"

#include "codec/png/chunks.h"

enum {
    BAND = PNG_BAND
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
 * Unfilters the four bytes at `offset` of each pixel. Masking a row's neighbours to zero turns
 * Paeth's predictor into None, Sub or Up, so rows need no branches.
 */
VECTORIZED static void unfilter_staggered(const uint8_t *coded, uint8_t *const rows[BAND + 1],
                                          ptrdiff_t size, ptrdiff_t step, ptrdiff_t offset)
{
    const uint8_t *from[BAND];
    uint8_t *to[BAND];
    pixels filter;
    for (int i = 0; i < BAND; i++, coded += 1 + size) {
        filter[i] = coded[0];
        from[i] = coded + 1 + offset - i * step;
        to[i] = rows[i + 1] + offset - i * step;
    }
    const samples uses_corner = (samples)(filter == PNG_FILTER_PAETH);
    const samples uses_left = uses_corner | (samples)(filter == PNG_FILTER_SUB);
    const samples uses_above = uses_corner | (samples)(filter == PNG_FILTER_UP);
    const samples uses_mean = (samples)(filter == PNG_FILTER_AVERAGE);

    const uint8_t *top = rows[0] + offset;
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
}

VECTORIZED static void add_above(uint8_t *restrict to, const uint8_t *deltas, const uint8_t *above,
                                 ptrdiff_t size)
{
    for (ptrdiff_t i = 0; i < size; i++)
        to[i] = deltas[i] + above[i];
}

bool png_unfilter(const uint8_t *coded, uint8_t *const rows[PNG_BAND + 1], ptrdiff_t size,
                  ptrdiff_t step)
{
    bool looks_left = false;
    for (int i = 0; i < BAND; i++) {
        const int filter = coded[i * (1 + size)];
        if (filter > PNG_FILTER_PAETH)
            return false;
        looks_left |= filter != PNG_FILTER_NONE && filter != PNG_FILTER_UP;
    }
    if (looks_left) {
        unfilter_staggered(coded, rows, size, step, 0);
        if (step > 4)
            unfilter_staggered(coded, rows, size, step, step - 4);
        return true;
    }
    for (int i = 0; i < BAND; i++, coded += 1 + size) {
        if (coded[0] == PNG_FILTER_UP)
            add_above(rows[i + 1], coded + 1, rows[i], size);
        else
            memcpy(rows[i + 1], coded + 1, (size_t)size);
    }
    return true;
}
