/* What one block puts into one scan (T.81 G.1.2). Its bits lie together, whatever the scan. */
#pragma once

#include "gpu/codec/jpeg/fitted/encoding.h"
#include "gpu/codec/jpeg/fitted/runs.h"
#include "gpu/codec/jpeg/symbols.h"

PORTABLE bool keeps_filler(const struct kept_blocks *kept, int index)
{
    const struct grid *grid = &kept->grid;
    const int mcu = index / grid->slots;
    return is_filler(grid, kept->shape, mcu % grid->mcus_across, mcu / grid->mcus_across,
                     index % grid->slots);
}

/* A filler repeats the DC value before it, and the one before the scan is 0. */
PORTABLE int dc_value(const struct kept_blocks *kept, int index)
{
    if (index < 0)
        return 0;
    while (keeps_filler(kept, index))
        index--;
    return kept->coefficients[index][0];
}

PORTABLE void put_dc(struct bit_writer *writer, uint32_t *table, const struct kept_blocks *kept,
                     const struct fitted_scan *scan, int index)
{
    const int value = dc_value(kept, index) >> scan->shift;
    if (scan->refines) {
        put_bits(writer, value & 1, 1);
        return;
    }
    const int previous = dc_value(kept, previous_in_component(&kept->grid, index));
    put_value(writer, table, 0, value - (previous >> scan->shift));
}

PORTABLE void put_run(struct bit_writer *writer, uint32_t *table, int blocks)
{
    const int size = bit_length((uint32_t)blocks / 2);
    put_symbol(writer, table, size << 4, blocks, size);
}

/* A block's AC coefficients in a scan, as masks of their places. */
struct band_bits {
    const int16_t *coefficients;
    int shift;
    uint64_t fresh; /* This scan is the first to show that they are not 0. Each gets a symbol. */
    uint64_t known; /* An earlier scan has. Each gets a correction bit. */
};

PORTABLE void put_corrections(struct bit_writer *writer, const struct band_bits *band,
                              uint64_t places)
{
    if (!writer->stream) {
        writer->position += count_bits(places);
        return;
    }
    while (places) {
        uint32_t bits = 0;
        int count = 0;
        for (; places && count < 31; places &= places - 1, count++)
            bits = bits << 1 | (abs(band->coefficients[lowest_of_64(places)]) >> band->shift & 1);
        put_bits(writer, bits, count);
    }
}

/*
 * Writes a refining scan's symbols, each followed by the corrections that it passed (T.81 G.1.2.3).
 * Returns the place of the last, and leaves the corrections after that in `band->known`.
 */
PORTABLE int put_refinements(struct bit_writer *writer, uint32_t *table, struct band_bits *band,
                             int previous)
{
    uint64_t passed = 0;
    int zeros = 0;
    while (band->fresh) {
        const int place = lowest_of_64(band->fresh | band->known);
        const uint64_t bit = (uint64_t)1 << place;
        for (zeros += place - previous - 1; zeros > 15; zeros -= 16, passed = 0) {
            put_symbol(writer, table, SIXTEEN_ZEROS, 0, 0);
            put_corrections(writer, band, passed);
        }
        previous = place;
        if (band->known & bit) {
            band->known ^= bit;
            passed |= bit;
        } else {
            band->fresh ^= bit;
            put_value(writer, table, zeros, band->coefficients[place] < 0 ? -1 : 1);
            put_corrections(writer, band, passed);
            passed = zeros = 0;
        }
    }
    return previous;
}

PORTABLE struct band_bits band_of(const struct kept_blocks *kept, const struct fitted_scan *scan,
                                  int index)
{
    struct band_bits band = {kept->coefficients[index], scan->shift, 0, 0};
    if (scan_is_sequential(scan) && keeps_filler(kept, index))
        return band;
    const uint64_t *at_least = kept->magnitudes[index].at_least;
    const uint64_t places = UINT64_MAX >> (63 - scan->last) >> scan->first << scan->first;
    band.known = scan->refines ? at_least[scan->shift + 1] & places : 0;
    band.fresh = at_least[scan->shift] & places & ~band.known;
    return band;
}

/* Returns the block's ending. */
PORTABLE uint8_t put_ac(struct bit_writer *writer, uint32_t *table, const struct kept_blocks *kept,
                        const struct fitted_scan *scan, int index, int run)
{
    struct band_bits band = band_of(kept, scan, index);
    const uint32_t halves[2] = {(uint32_t)band.fresh, (uint32_t)(band.fresh >> 32)};
    const int before = max_int(scan->first - 1, 0);
    const int last = scan->refines ? put_refinements(writer, table, &band, before)
                                   : put_coefficients(writer, table, band.coefficients, halves,
                                                      before, scan->shift);
    if (scan_is_sequential(scan))
        run = last < scan->last;
    if (run > 0)
        put_run(writer, table, run);
    put_corrections(writer, &band, band.known);
    return (uint8_t)(count_bits(band.known) | (last > before ? HAS_SYMBOLS : 0) |
                     (last == scan->last ? FILLS_BAND : 0));
}

/*
 * Writes the scan's block of that number, which starts a run of `run` blocks. Returns its ending.
 */
PORTABLE uint8_t put_scan_block(struct bit_writer *writer, struct scan_symbols *symbols,
                                const struct kept_blocks *kept, const struct fitted_scan *scan,
                                int number, int run)
{
    const int index = scan->component == ALL_COMPONENTS
                          ? number
                          : block_index(&kept->grid, scan->component, number % scan->blocks_across,
                                        number / scan->blocks_across);
    const bool is_chroma = index % kept->grid.slots >= kept->grid.luma_slots;
    if (scan->first == 0)
        put_dc(writer, symbols->tables[is_chroma].dc, kept, scan, index);
    return scan->last > 0 ? put_ac(writer, symbols->tables[is_chroma].ac, kept, scan, index, run)
                          : 0;
}
