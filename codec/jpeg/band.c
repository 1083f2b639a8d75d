#include "codec/jpeg/band.h"

#include "image/vector_level.h"

struct band_reader {
    struct cursor cursor;
    size_t data_bits;
    uint32_t empty_blocks; /* The end-of-band run: how many more blocks get no new coefficient. */
    uint32_t predictors[3];
    bool has_bmi2;
};

/* Reads `count` correction bits, at most 63. */
static uint64_t take_corrections(struct cursor *cursor, unsigned count)
{
    if (__builtin_expect(count <= PEEK_BITS - CODE_BITS, 1))
        return take_bits(cursor, count);
    const uint64_t high = take_bits(cursor, count - 32);
    return high << 32 | take_bits(cursor, 32);
}

/* The same, straight after a symbol of at most 17 bits, whose load has brought these bits too. */
static uint64_t take_after_symbol(struct cursor *cursor, unsigned count)
{
    if (__builtin_expect(count > PEEK_BITS - CODE_BITS - 17, 0))
        return take_corrections(cursor, count);
    const uint64_t window = cursor->ahead;
    skip_bits(cursor, window, count);
    return window >> 1 >> (63 - count);
}

/* How many blocks an end-of-band symbol ends. */
static uint32_t take_run(struct cursor *cursor, struct symbol symbol)
{
    return (1U << symbol.zeros) + (uint32_t)take_bits(cursor, symbol.zeros);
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

/*
 * Reads the blocks from column `x` to `end` of a row, in an AC scan that does not refine. Returns
 * the next column, which a run can take past `end`; or -1 at a flaw.
 *
 * A block has only a few symbols here, so a branch at its end would often be mispredicted. Instead,
 * a symbol that ends one block takes the path of all others, and stores a 0.
 */
static int read_first_bits(struct band_reader *reader, const struct band *band,
                           const struct spectrum *spectrum, int x, int end, int y)
{
    const struct grid *grid = &spectrum->grid;
    const struct code_table *table = band->tables[band->component];
    const int row = block_index(grid, band->component, 0, y);
    const int wide = band->component == 0 ? grid->luma_across - 1 : 0;
    for (int next = band->first; x < end && reader->cursor.position <= reader->data_bits;) {
        const struct symbol symbol = take_symbol(&reader->cursor, table);
        if (__builtin_expect((symbol.size == 0) & (symbol.zeros % 15 > 0), 0)) {
            x += (int)take_run(&reader->cursor, symbol);
            next = band->first;
            continue;
        }
        const int place = next + (int)symbol.zeros;
        if (symbol.length == 0 || (int)symbol.size + band->shift > 14 || place > band->last)
            return -1;
        const int index = row + (x >> wide) * grid->slots + (x & wide);
        spectrum_prefetch(spectrum, index);
        spectrum->blocks[index].coefficients[place] = (int16_t)(symbol.value * (1 << band->shift));
        spectrum->nonzero[index] |= (uint64_t)(symbol.size > 0) << place;
        const int ends_block = ((symbol.size | symbol.zeros) == 0) | (place == band->last);
        x += ends_block;
        next = place + 1 + ((band->first - place - 1) & -ends_block);
    }
    return reader->cursor.position <= reader->data_bits ? x : -1;
}

/* Spreads the lowest of `bits` over the places that are set in `mask`, as BMI2's PDEP does. */
static uint64_t deposit(const struct band_reader *reader, uint64_t bits, uint64_t mask)
{
    uint64_t spread = 0;
    if (__builtin_expect(reader->has_bmi2, 1)) {
#ifdef __x86_64__ /* The intrinsic would not compile in the clone for older processors. */
        __asm__ volatile("pdep %2, %1, %0" : "=r"(spread) : "r"(bits), "r"(mask));
#endif
        return spread;
    }
    for (; bits && mask; bits >>= 1, mask &= mask - 1)
        spread |= (mask & -mask) * (bits & 1);
    return spread;
}

static uint64_t reversed(uint64_t bits)
{
    bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    bits = (bits & 0x0F0F0F0F0F0F0F0F) << 4 | (bits >> 4 & 0x0F0F0F0F0F0F0F0F);
    return __builtin_bswap64(bits);
}

/* What one refining scan says of a block. */
struct next_bit {
    uint64_t places;   /* The coefficients that move away from zero. */
    uint64_t negative; /* Those of them that were zero, and move down. */
};

static void add_next_bit(int16_t *coefficients, struct next_bit bit, int shift)
{
    static const uint16_t lanes[16] = {1,   2,   4,    8,    16,   32,   64,    128,
                                       256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    const int16_t step = (int16_t)(1 << shift);
    for (int first = 0; first < 64; first += 16) {
        const uint16_t part = (uint16_t)(bit.places >> first);
        const uint16_t negative = (uint16_t)(bit.negative >> first);
#pragma GCC unroll 1 /* So that the loop becomes one vector. */
        for (int i = 0; i < 16; i++) {
            const int16_t value = coefficients[first + i];
            const int16_t change = part & lanes[i] ? step : 0;
            const bool moves_down = (value < 0) | ((negative & lanes[i]) != 0);
            coefficients[first + i] = (int16_t)(moves_down ? value - change : value + change);
        }
    }
}

/*
 * Reads one block of a refinement scan (T.81 G.1.2.3). A zero run skips only coefficients that are
 * still zero, and each nonzero one on the way takes a correction bit. With a mask for each kind, a
 * symbol costs a few instructions, where libjpeg-turbo walks the block.
 */
static bool read_next_bit(struct band_reader *reader, const struct band *band, uint64_t nonzero,
                          struct next_bit *bit)
{
    const uint64_t in_band = UINT64_MAX >> (63 - band->last) >> band->first << band->first;
    const uint64_t known = nonzero & in_band;
    uint64_t known_ahead = known;
    uint64_t zeros_ahead = in_band & ~known;
    uint64_t corrections = 0;
    uint64_t found = 0, negative = 0;

    while (reader->empty_blocks == 0 && (zeros_ahead | known_ahead)) {
        const struct symbol symbol = take_symbol(&reader->cursor, band->tables[band->component]);
        if (symbol.length == 0 || symbol.size > 1)
            return false;
        if (symbol_ends_block(symbol)) {
            reader->empty_blocks = take_run(&reader->cursor, symbol);
            break;
        }
        const uint64_t target = deposit(reader, 1U << symbol.zeros, zeros_ahead);
        if (target == 0)
            return false;

        const unsigned passed = (unsigned)__builtin_popcountll(known_ahead & (target - 1));
        corrections = corrections << passed | take_after_symbol(&reader->cursor, passed);
        known_ahead &= -target;
        zeros_ahead &= -target ^ target;
        negative |= target * (symbol.value < 0);
        found |= target * symbol.size;
    }

    const unsigned left = (unsigned)__builtin_popcountll(known_ahead);
    corrections = corrections << left | take_corrections(&reader->cursor, left);
    const uint64_t first_lowest = reversed(corrections) >> 1 >> (63 - __builtin_popcountll(known));
    *bit = (struct next_bit){deposit(reader, first_lowest, known) | found, negative};
    reader->empty_blocks -= reader->empty_blocks > 0;
    return true;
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

static bool read_unit(struct band_reader *reader, const struct band *band,
                      const struct spectrum *spectrum, int x, int y)
{
    if (band->component < 0)
        return read_mcu(reader, band, spectrum, y * band->units_across + x);
    const int index = block_index(&spectrum->grid, band->component, x, y);
    if (band->first == 0)
        return read_dc(reader, band, band->component, &spectrum->dc[index]);
    struct next_bit bit;
    if (!read_next_bit(reader, band, spectrum->nonzero[index], &bit))
        return false;
    spectrum->nonzero[index] |= bit.places;
    if (spectrum->refinements) {
        spectrum->refinements[index].bits[band->shift] |= bit.places;
        spectrum->refinements[index].negative |= bit.negative;
    } else {
        spectrum_prefetch(spectrum, index);
        add_next_bit(spectrum->blocks[index].coefficients, bit, band->shift);
    }
    return true;
}

/* As read_first_bits(), for any scan. */
static int read_row(struct band_reader *reader, const struct band *band,
                    const struct spectrum *spectrum, int x, int end, int y)
{
    if (band->first > 0 && !band->refines)
        return read_first_bits(reader, band, spectrum, x, end, y);
    for (; x < end; x++)
        if (!read_unit(reader, band, spectrum, x, y) || reader->cursor.position > reader->data_bits)
            return -1;
    return x;
}

VECTORIZED bool band_decode(const struct band *scan_band, struct bytes data, int first_unit,
                            int end_unit, const struct spectrum *image_spectrum)
{
    /* Local copies can stay in registers, since no store to a coefficient can alias them. */
    const struct band band = *scan_band;
    const struct spectrum spectrum = *image_spectrum;
    struct band_reader reader = {.cursor = cursor_at(data.data, 0),
                                 .data_bits = 8 * data.size,
                                 .has_bmi2 = vector_level() >= VECTORS_AVX2};

    for (int unit = first_unit; unit < end_unit;) {
        const int y = unit / band.units_across;
        const int row = y * band.units_across;
        const int end = min_int(end_unit - row, band.units_across);
        const int x = read_row(&reader, &band, &spectrum, unit - row, end, y);
        if (x < 0)
            return false;
        unit = row + x;
    }
    return true;
}
