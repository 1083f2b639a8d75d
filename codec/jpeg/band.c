#include "codec/jpeg/band.h"

struct band_reader {
    struct cursor cursor;
    uint32_t empty_blocks; /* The end-of-band run: how many more blocks get no new coefficient. */
    uint32_t predictors[3];
};

/* Reads `count` correction bits, at most 63. */
static uint64_t take_corrections(struct cursor *cursor, unsigned count)
{
    if (__builtin_expect(count <= PEEK_BITS - CODE_BITS, 1))
        return take_bits(cursor, count);
    const uint64_t high = take_bits(cursor, count - 32);
    return high << 32 | take_bits(cursor, 32);
}

/* Whether the symbol is an end-of-band code. If so, this reads the length of its run of blocks. */
static bool starts_empty_run(struct band_reader *reader, struct symbol symbol)
{
    if (!symbol_ends_block(symbol))
        return false;
    reader->empty_blocks =
        (1U << symbol.zeros) + (uint32_t)take_bits(&reader->cursor, symbol.zeros);
    return true;
}

static bool read_dc(struct band_reader *reader, const struct band *band, int component,
                    uint32_t *dc)
{
    if (band->refines) {
        *dc |= (uint32_t)take_bits(&reader->cursor, 1) << band->shift;
        return true;
    }
    const struct symbol symbol = take_symbol(&reader->cursor, band->tables[component]);
    reader->predictors[component] += (uint32_t)symbol.value;
    *dc = reader->predictors[component] << band->shift;
    return symbol.length > 0;
}

static bool read_first_bits(struct band_reader *reader, const struct band *band,
                            int16_t *coefficients, uint64_t *nonzero)
{
    uint64_t found = 0;
    for (int index = band->first; reader->empty_blocks == 0 && index <= band->last; index++) {
        const struct symbol symbol = take_symbol(&reader->cursor, band->tables[band->component]);
        if (symbol.length == 0 || (int)symbol.size + band->shift > 14)
            return false;
        if (starts_empty_run(reader, symbol))
            break;
        index += (int)symbol.zeros;
        if (index > band->last)
            return false;
        coefficients[index] = (int16_t)(symbol.value * (1 << band->shift));
        found |= (uint64_t)(symbol.size > 0) << index;
    }
    *nonzero |= found;
    return true;
}

static uint64_t drop_lowest(uint64_t bits, unsigned count)
{
    /*
     * Most counts are small, and a loop over them would be mispredicted, so four rounds always run.
     */
    for (unsigned i = 0; i < 4; i++)
        bits &= bits - (count > i);
    for (; count > 4; count--)
        bits &= bits - 1;
    return bits;
}

/*
 * Applies correction bits to the coefficients in the mask `known`; the last one's bit is lowest. A
 * set bit moves its coefficient away from zero.
 */
static void correct(int16_t *coefficients, uint64_t known, uint64_t bits, int shift)
{
    bits <<= 1;
    bits <<= 63 - __builtin_popcountll(known);
    for (; bits; known &= known - 1, bits <<= 1) {
        int16_t *coefficient = &coefficients[__builtin_ctzll(known)];
        const int sign = *coefficient >> 15 | 1;
        *coefficient = (int16_t)(*coefficient + sign * (int)(bits >> 63 << shift));
    }
}

/*
 * Reads one block of a refinement scan (T.81 G.1.2.3). A zero run skips only coefficients that are
 * still zero, and each nonzero one on the way takes a correction bit. With a mask for each kind, a
 * symbol costs a few instructions, where libjpeg-turbo walks the block.
 */
static bool read_next_bit(struct band_reader *reader, const struct band *band,
                          int16_t *coefficients, uint64_t *nonzero)
{
    const uint64_t in_band = UINT64_MAX >> (63 - band->last) >> band->first << band->first;
    const uint64_t known = *nonzero & in_band;
    uint64_t known_ahead = known;
    uint64_t zeros_ahead = in_band & ~known;
    uint64_t corrections = 0;
    uint64_t found = 0;

    while (reader->empty_blocks == 0 && (zeros_ahead | known_ahead)) {
        const struct symbol symbol = take_symbol(&reader->cursor, band->tables[band->component]);
        if (symbol.length == 0 || symbol.size > 1)
            return false;
        if (starts_empty_run(reader, symbol))
            break;
        zeros_ahead = drop_lowest(zeros_ahead, symbol.zeros);
        if (zeros_ahead == 0)
            return false;

        const uint64_t target = zeros_ahead & -zeros_ahead;
        const unsigned passed = (unsigned)__builtin_popcountll(known_ahead & (target - 1));
        corrections = corrections << passed | take_corrections(&reader->cursor, passed);
        known_ahead &= -target;
        zeros_ahead ^= target;
        coefficients[__builtin_ctzll(target)] = (int16_t)(symbol.value * (1 << band->shift));
        found |= target * symbol.size;
    }

    const unsigned left = (unsigned)__builtin_popcountll(known_ahead);
    correct(coefficients, known, corrections << left | take_corrections(&reader->cursor, left),
            band->shift);
    *nonzero |= found;
    return true;
}

static bool read_block(struct band_reader *reader, const struct band *band,
                       const struct spectrum *spectrum, int index)
{
    if (band->first == 0)
        return read_dc(reader, band, band->component, &spectrum->dc[index]);
    spectrum_prefetch(spectrum, index);
    int16_t *coefficients = spectrum->blocks[index].coefficients;
    const bool sound = band->refines
                           ? read_next_bit(reader, band, coefficients, &spectrum->nonzero[index])
                           : read_first_bits(reader, band, coefficients, &spectrum->nonzero[index]);
    reader->empty_blocks -= reader->empty_blocks > 0;
    return sound;
}

static bool read_mcu(struct band_reader *reader, const struct band *band,
                     const struct spectrum *spectrum, int mcu)
{
    const struct grid *grid = &spectrum->grid;
    for (int slot = 0; slot < grid->slots; slot++) {
        const int component = slot_component(grid, slot);
        if (band->tables[component] &&
            !read_dc(reader, band, component, &spectrum->dc[mcu * grid->slots + slot]))
            return false;
    }
    return true;
}

VECTORIZED bool band_decode(const struct band *scan_band, struct bytes data, int first_unit,
                            int end_unit, const struct spectrum *image_spectrum)
{
    /* Local copies can stay in registers, since no store to a coefficient can alias them. */
    const struct band band = *scan_band;
    const struct spectrum spectrum = *image_spectrum;
    struct band_reader reader = {.cursor = cursor_at(data.data, 0)};

    int x = first_unit % band.units_across;
    int y = first_unit / band.units_across;
    for (int unit = first_unit; unit < end_unit; unit++) {
        const bool sound = band.component < 0
                               ? read_mcu(&reader, &band, &spectrum, unit)
                               : read_block(&reader, &band, &spectrum,
                                            block_index(&spectrum.grid, band.component, x, y));
        if (!sound || reader.cursor.position > 8 * data.size)
            return false;
        if (++x == band.units_across) {
            x = 0;
            y++;
        }
    }
    return true;
}
