#include "gpu/codec/jpeg/progressive/decoding.h"

#include "image/layout.h"

enum {
    /* Positions and sums of blocks then fit in 32 bits. */
    MAX_INTERVAL_BYTES = 1 << 28,
    MAX_INTERVAL_UNITS = 1 << 22
};

/* The kernel loads one word more than it uses. */
static size_t padded_words(size_t bytes)
{
    return bytes / sizeof(uint32_t) + 2;
}

static struct shared_scans lay_out_shared(const struct jpeg_scan *scan, struct layout *layout)
{
    const size_t blocks = (size_t)grid_of(scan).blocks;
    const size_t words = padded_words(scan->data.size) + MAX_INTERVALS * padded_words(0);
    struct shared_scans shared;
    shared.scans = layout_add(layout, MAX_PROGRESSIVE_SCANS * sizeof *shared.scans);
    shared.intervals = layout_add(layout, MAX_INTERVALS * sizeof *shared.intervals);
    shared.words = layout_add(layout, words * sizeof *shared.words);
    shared.nonzero = layout_add(layout, blocks * sizeof *shared.nonzero);
    shared.refinements = layout_add(layout, blocks * sizeof *shared.refinements);
    return shared;
}

size_t progressive_reading_init(struct progressive_reading *reading, const struct jpeg_scan *scan,
                                void *scratch)
{
    struct layout layout = {.base = scratch};
    *reading = (struct progressive_reading){.scan = *scan, .grid = grid_of(scan)};
    reading->shared = lay_out_shared(scan, &layout);
    reading->dc = layout_add(&layout, (size_t)reading->grid.blocks * sizeof *reading->dc);
    reading->clean = layout_add(&layout, progressive_clean_bytes(scan));
    return layout.size;
}

size_t progressive_decoding_init(struct progressive_decoding *decoding,
                                 const struct jpeg_decoding *whole, const struct jpeg_scan *scan,
                                 void *scratch)
{
    struct layout layout = {.base = scratch};
    *decoding = (struct progressive_decoding){.grid = whole->grid,
                                              .shared = lay_out_shared(scan, &layout),
                                              .blocks = whole->blocks,
                                              .rejected = whole->rejected};
    return layout.size;
}

static bool gather_interval(const struct band *band, struct bytes data, int first_unit,
                            int end_unit, void *context)
{
    struct progressive_reading *reading = context;
    if (band->first == 0)
        return true;
    if (band->refines) {
        reading->refines = true;
        return band->shift < REFINED_BITS;
    }
    if (reading->interval_count == MAX_INTERVALS || data.size > MAX_INTERVAL_BYTES ||
        end_unit - first_unit > MAX_INTERVAL_UNITS)
        return false;

    const struct shared_scans *shared = &reading->shared;
    if (first_unit == 0)
        shared->scans[reading->scan_count++] =
            (struct first_scan){band->tables[band->component]->table,
                                band->first,
                                band->last,
                                band->shift,
                                band->component,
                                band->units_across};
    shared->intervals[reading->interval_count++] =
        (struct scan_interval){reading->scan_count - 1, first_unit, end_unit,
                               (uint32_t)reading->word_count, 8 * (uint32_t)data.size};
    const size_t words = padded_words(data.size);
    memcpy(shared->words + reading->word_count, data.data, words * sizeof *shared->words);
    reading->word_count += words;
    return true;
}

bool gather_first_scans(struct progressive_reading *reading, const struct deadline *deadline)
{
    return progressive_walk(&reading->scan, reading->clean, deadline, gather_interval, reading);
}

static bool read_other_interval(const struct band *band, struct bytes data, int first_unit,
                                int end_unit, void *spectrum)
{
    return (band->first > 0 && !band->refines) ||
           band_decode(band, data, first_unit, end_unit, spectrum);
}

bool read_other_scans(struct progressive_reading *reading, const struct deadline *deadline)
{
    const size_t blocks = (size_t)reading->grid.blocks;
    struct spectrum spectrum = {.grid = reading->grid,
                                .dc = reading->dc,
                                .nonzero = reading->shared.nonzero,
                                .refinements = reading->shared.refinements};
    memset(spectrum.dc, 0, blocks * sizeof *spectrum.dc);
    if (reading->refines)
        memset(spectrum.refinements, 0, blocks * sizeof *spectrum.refinements);
    return progressive_walk(&reading->scan, reading->clean, deadline, read_other_interval,
                            &spectrum);
}
