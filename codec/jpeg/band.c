#include "codec/jpeg/band.h"

struct cursor {
    const uint8_t *data;
    size_t position;       /* In bits. */
    uint32_t empty_blocks; /* From this one on, that get no new coefficient. */
    uint32_t predictors[3];
};

/* Up to 63 bits. */
static uint64_t take(struct cursor *cursor, unsigned count)
{
    const unsigned rest = (unsigned)cursor->data[cursor->position / 8 + 8] << cursor->position % 8;
    const uint64_t window = peek_bits(cursor->data, cursor->position) | rest >> 8;
    cursor->position += count;
    return window >> 1 >> (63 - count);
}

static struct symbol take_symbol(struct cursor *cursor, const struct code_table *table)
{
    const struct symbol symbol = symbol_at(peek_bits(cursor->data, cursor->position), table);
    cursor->position += symbol.length;
    return symbol;
}

/* Whether the symbol ends this block's new coefficients, and perhaps those of more blocks. */
static bool starts_empty_run(struct cursor *cursor, struct symbol symbol)
{
    if (!symbol_ends_block(symbol))
        return false;
    cursor->empty_blocks = (1U << symbol.zeros) + (uint32_t)take(cursor, symbol.zeros);
    return true;
}

static bool read_dc(struct cursor *cursor, const struct band *band, int component, uint32_t *dc)
{
    if (band->refines) {
        *dc |= (uint32_t)take(cursor, 1) << band->shift;
        return true;
    }
    const struct symbol symbol = take_symbol(cursor, band->tables[component]);
    cursor->predictors[component] += (uint32_t)symbol.value;
    *dc = cursor->predictors[component] << band->shift;
    return symbol.length > 0;
}

static bool read_first_bits(struct cursor *cursor, const struct band *band, int16_t *coefficients,
                            uint64_t *nonzero)
{
    uint64_t found = 0;
    for (int index = band->first; cursor->empty_blocks == 0 && index <= band->last; index++) {
        const struct symbol symbol = take_symbol(cursor, band->tables[band->component]);
        if (symbol.length == 0 || (int)symbol.size + band->shift > 14)
            return false;
        if (starts_empty_run(cursor, symbol))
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
    /* Most counts are small, and would only mislead the branch predictor. */
    for (unsigned i = 0; i < 4; i++)
        bits &= bits - (count > i);
    for (; count > 4; count--)
        bits &= bits - 1;
    return bits;
}

/* `bits` has one for each coefficient in `known`, the last one lowest: a step away from zero. */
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
 * A run counts only coefficients that are still zero, and each other one on the way takes a bit.
 * With those kinds as masks, a symbol costs a few instructions, where libjpeg-turbo walks the
 * block.
 */
static bool read_next_bit(struct cursor *cursor, const struct band *band, int16_t *coefficients,
                          uint64_t *nonzero)
{
    const uint64_t in_band = UINT64_MAX >> (63 - band->last) >> band->first << band->first;
    const uint64_t known = *nonzero & in_band;
    uint64_t known_ahead = known;
    uint64_t zeros_ahead = in_band & ~known;
    uint64_t corrections = 0;
    uint64_t found = 0;

    while (cursor->empty_blocks == 0 && (zeros_ahead | known_ahead)) {
        const struct symbol symbol = take_symbol(cursor, band->tables[band->component]);
        if (symbol.length == 0 || symbol.size > 1)
            return false;
        if (starts_empty_run(cursor, symbol))
            break;
        zeros_ahead = drop_lowest(zeros_ahead, symbol.zeros);
        if (zeros_ahead == 0)
            return false;

        const uint64_t target = zeros_ahead & -zeros_ahead;
        const unsigned passed = (unsigned)__builtin_popcountll(known_ahead & (target - 1));
        corrections = corrections << passed | take(cursor, passed);
        known_ahead &= -target;
        zeros_ahead ^= target;
        coefficients[__builtin_ctzll(target)] = (int16_t)(symbol.value * (1 << band->shift));
        found |= target * symbol.size;
    }

    const unsigned left = (unsigned)__builtin_popcountll(known_ahead);
    correct(coefficients, known, corrections << left | take(cursor, left), band->shift);
    *nonzero |= found;
    return true;
}

static bool read_block(struct cursor *cursor, const struct band *band,
                       const struct spectrum *spectrum, int index)
{
    if (band->first == 0)
        return read_dc(cursor, band, band->component, &spectrum->dc[index]);
    int16_t *coefficients = spectrum->blocks[index].coefficients;
    const bool sound = band->refines
                           ? read_next_bit(cursor, band, coefficients, &spectrum->nonzero[index])
                           : read_first_bits(cursor, band, coefficients, &spectrum->nonzero[index]);
    cursor->empty_blocks -= cursor->empty_blocks > 0;
    return sound;
}

static bool read_mcu(struct cursor *cursor, const struct band *band,
                     const struct spectrum *spectrum, int mcu)
{
    const struct grid *grid = &spectrum->grid;
    for (int slot = 0; slot < grid->slots; slot++) {
        const int component = slot_component(grid, slot);
        if (band->tables[component] &&
            !read_dc(cursor, band, component, &spectrum->dc[mcu * grid->slots + slot]))
            return false;
    }
    return true;
}

VECTORIZED bool band_decode(const struct band *scan_band, struct bytes data, int first_unit,
                            int end_unit, const struct spectrum *image_spectrum)
{
    /* Copies, which the compiler knows that no store can change. */
    const struct band band = *scan_band;
    const struct spectrum spectrum = *image_spectrum;
    struct cursor cursor = {.data = data.data};

    int x = first_unit % band.units_across;
    int y = first_unit / band.units_across;
    for (int unit = first_unit; unit < end_unit; unit++) {
        const bool sound = band.component < 0
                               ? read_mcu(&cursor, &band, &spectrum, unit)
                               : read_block(&cursor, &band, &spectrum,
                                            block_index(&spectrum.grid, band.component, x, y));
        if (!sound || cursor.position > 8 * data.size)
            return false;
        if (++x == band.units_across) {
            x = 0;
            y++;
        }
    }
    return true;
}
