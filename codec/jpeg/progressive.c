#include "codec/jpeg/progressive.h"

#include "codec/jpeg/header.h"
#include "codec/jpeg/markers.h"
#include "image/layout.h"

enum {
    MAX_SHIFT = 13,
    UNSENT = MAX_SHIFT + 2,
};

struct parser {
    const struct jpeg_scan *scan;
    struct grid grid;
    interval_visitor *visit;
    void *context;
    struct bytes rest;
    uint8_t *clean; /* Room for all the data. */

    const uint8_t *components; /* The frame header's three bytes for each. */
    struct code_table tables[2][TABLE_SLOTS];
    bool defined[2][TABLE_SLOTS];
    int restart_interval;
    int scans;
    /* For each coefficient, the lowest bit that the scans so far have sent. */
    uint8_t shifts[3][64];
};

/* The entropy-coded data up to the next marker, without its stuffing. */
static struct bytes take_interval(struct parser *parser)
{
    const size_t size = take_unstuffed(&parser->rest, parser->clean, parser->rest.size);
    memset(parser->clean + size, 0, BLOCK_READ_BYTES);
    return (struct bytes){parser->clean, size};
}

static bool read_tables(struct parser *parser, struct bytes segment)
{
    for (struct huffman_entry entry; segment.size > 0;) {
        if (!take_huffman_entry(&segment, &entry))
            return false;
        parser->defined[entry.is_ac][entry.slot] =
            code_table_init(&parser->tables[entry.is_ac][entry.slot], &entry.spec, !entry.is_ac);
    }
    return true;
}

/* Each coefficient must get its top bits once, then the others one by one (T.81 G.1.1.1). */
static bool note_bits(uint8_t *shifts, const struct band *band)
{
    if (band->first > 0 && shifts[0] == UNSENT)
        return false;
    for (int i = band->first; i <= band->last; i++) {
        if (shifts[i] != (band->refines ? band->shift + 1 : UNSENT))
            return false;
        shifts[i] = (uint8_t)band->shift;
    }
    return true;
}

/* `selectors` has two bytes for each component of the scan, in the frame's order. */
static bool select_components(struct parser *parser, struct band *band, const uint8_t *selectors,
                              int count)
{
    const int is_ac = band->first > 0;
    int selected = 0;
    for (int i = 0; i < parser->scan->shape.channels && selected < count; i++) {
        if (parser->components[3 * i] != selectors[2 * selected])
            continue;
        const int number = selectors[2 * selected++ + 1] >> (is_ac ? 0 : 4) & 15;
        const bool coded = is_ac || !band->refines;
        if (number >= TABLE_SLOTS || (coded && !parser->defined[is_ac][number]) ||
            !note_bits(parser->shifts[i], band))
            return false;
        band->tables[i] = &parser->tables[is_ac][number];
        band->component = count == 1 ? i : -1;
    }
    return selected == count;
}

static bool read_scan_header(struct parser *parser, struct bytes segment, struct band *band)
{
    const int count = segment.size > 0 ? segment.data[0] : 0;
    if (count == 0 || segment.size != 4 + 2 * (size_t)count || !parser->components)
        return false;
    const uint8_t *range = segment.data + segment.size - 3;
    const int earlier_shift = range[2] >> 4;
    *band = (struct band){
        .first = range[0], .last = range[1], .shift = range[2] & 15, .refines = earlier_shift > 0};

    const bool sound_range = band->first == 0
                                 ? band->last == 0
                                 : count == 1 && band->first <= band->last && band->last < 64;
    return sound_range && band->shift <= MAX_SHIFT &&
           (!band->refines || earlier_shift == band->shift + 1) &&
           select_components(parser, band, segment.data + 1, count);
}

/* A later scan may need the one that it refines, so only a coefficient's last scan can go. */
static bool may_leave_out(const struct jpeg_scan *scan, const struct band *band)
{
    if (band->first == 0)
        return false;
    const int unseen = scan->unseen_coefficients[band->component];
    if (band->shift > 0)
        return unseen == 63;
    return band->first >= 64 - unseen ||
           (band->refines && band->component == 0 && scan->unseen_last_bit);
}

static bool read_scan(struct parser *parser, struct bytes segment)
{
    struct band band;
    if (++parser->scans > MAX_PROGRESSIVE_SCANS || !read_scan_header(parser, segment, &band))
        return false;

    /* A scan of several components has as many MCUs as a chroma component has blocks. */
    const struct grid *grid = &parser->grid;
    band.units_across = component_blocks_across(grid, parser->scan->shape, band.component);
    const int units = component_blocks(grid, parser->scan->shape, band.component);
    const int interval = parser->restart_interval > 0 ? parser->restart_interval : units;

    for (int unit = 0; unit < units; unit += interval) {
        if (unit > 0 && take_marker(&parser->rest) != restart_marker(unit / interval - 1))
            return false;
        const struct bytes data = take_interval(parser);
        if (!may_leave_out(parser->scan, &band) &&
            !parser->visit(&band, data, unit, min_int(unit + interval, units), parser->context))
            return false;
    }
    return true;
}

static bool read_segment(struct parser *parser, int marker)
{
    struct bytes segment;
    if (!take_segment(&parser->rest, &segment))
        return false;

    switch (marker) {
    case PROGRESSIVE_FRAME:
        if (parser->components || segment.size != 6 + 3 * (size_t)parser->scan->shape.channels)
            return false;
        parser->components = segment.data + 6;
        return true;
    case HUFFMAN_TABLES:
        return read_tables(parser, segment);
    case RESTART_INTERVAL:
        parser->restart_interval = segment.size == 2 ? (int)load_be16(segment.data) : -1;
        return parser->restart_interval >= 0;
    case START_OF_SCAN:
        return read_scan(parser, segment);
    case QUANTIZATION_TABLES:
        return parser->scans == 0; /* header.c has read the segments before the first scan. */
    default:
        return marker_is_annotation(marker);
    }
}

static bool has_every_bit(const struct parser *parser)
{
    for (int i = 0; i < parser->scan->shape.channels * 64; i++)
        if (parser->shifts[i / 64][i % 64] != 0)
            return false;
    return true;
}

bool progressive_walk(const struct jpeg_scan *scan, uint8_t *clean, const struct deadline *deadline,
                      interval_visitor *visit, void *context)
{
    struct parser parser = {.scan = scan,
                            .grid = grid_of(scan),
                            .visit = visit,
                            .context = context,
                            .rest = bytes_from(scan->data, 2)};
    parser.clean = clean;
    memset(parser.shifts, UNSENT, sizeof parser.shifts);

    for (int marker; (marker = take_marker(&parser.rest)) != END_OF_IMAGE;)
        if (!read_segment(&parser, marker) ||
            (marker == START_OF_SCAN && !deadline_allows(deadline, &(struct error){0})))
            return false;
    return has_every_bit(&parser);
}

static uint8_t *lay_out(const struct jpeg_scan *scan, struct spectrum *spectrum,
                        struct layout *layout)
{
    *spectrum = (struct spectrum){.grid = grid_of(scan)};
    const size_t blocks = (size_t)spectrum->grid.blocks;
    spectrum->dc = layout_add(layout, blocks * sizeof *spectrum->dc);
    spectrum->blocks = layout_add(layout, blocks * sizeof *spectrum->blocks);
    spectrum->nonzero = layout_add(layout, blocks * sizeof *spectrum->nonzero);
    return layout_add(layout, progressive_clean_bytes(scan));
}

/*
 * The last bit is about a third of a file. Without it, the lowest frequencies are off by up to a
 * step, which a lossy result hides if the steps are fine for the scale.
 */
static bool hides_last_bit(const struct decoding *decoding, const uint16_t quantizers[64])
{
    const int step = (quantizers[1] + quantizers[8] + quantizers[9]) / 3;
    return decoding->reduction.rough && decoding->hides_noise &&
           step <= 2 * decoding->reduction.shrink;
}

struct jpeg_scan progressive_scan_for(const struct decoding *decoding)
{
    struct jpeg_scan scan = *jpeg_scan_of(decoding->picture);
    const struct scaling scaling = scaling_of(&scan, decoding->reduction.shrink);
    /* Replacing a block's padding takes all of its frequencies. */
    const bool padded = blocks_have_padding(scan.shape, scan.luma_across, scan.luma_down);
    for (int i = 0; i < scan.shape.channels; i++) {
        const int size = i > 0 && decoding->reduction.gray ? 1
                         : padded                          ? 8
                                                           : scaling.block_sizes[i];
        scan.unseen_coefficients[i] = 63 - zigzag(size - 1, size - 1);
    }
    scan.unseen_last_bit = hides_last_bit(decoding, scan.components[0].quantizers);
    return scan;
}

size_t progressive_scratch_bytes(const struct jpeg_scan *scan)
{
    struct spectrum spectrum;
    struct layout layout = {0};
    lay_out(scan, &spectrum, &layout);
    return layout.size;
}

static bool decode_interval(const struct band *band, struct bytes data, int first_unit,
                            int end_unit, void *spectrum)
{
    return band_decode(band, data, first_unit, end_unit, spectrum);
}

bool progressive_read(const struct jpeg_scan *scan, void *scratch, const struct deadline *deadline,
                      struct spectrum *spectrum)
{
    uint8_t *clean = lay_out(scan, spectrum, &(struct layout){.base = scratch});
    memset(scratch, 0, (size_t)(clean - (uint8_t *)scratch));
    return progressive_walk(scan, clean, deadline, decode_interval, spectrum);
}
