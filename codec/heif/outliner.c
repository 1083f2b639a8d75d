#include "codec/heif/outliner.h"

#include "codec/heif/hevc_headers.h"
#include "codec/heif/hevc_units.h"
#include "codec/heif/matrix.h"
#include "codec/heif/outline.h"

struct outliner {
    struct bytes file;
    struct outline *outline;
    struct outline_slice *slices;
};

/* A decoder that meets a start code would take what follows for a header, which nobody checked. */
static bool holds_start_code(struct bytes unit)
{
    const uint8_t *end = unit.data + unit.size - 2;
    for (const uint8_t *at = unit.data; (at = memchr(at, 0, (size_t)(end - at))); at++)
        if (at[1] == 0 && at[2] < 3)
            return true;
    return false;
}

static bool add_slice(struct outliner *outliner, struct bytes unit)
{
    /* An item that is stored in pieces has been joined outside the file. */
    const uintptr_t offset = (uintptr_t)unit.data - (uintptr_t)outliner->file.data;
    if (offset >= outliner->file.size || holds_start_code(unit))
        return false;
    outliner->slices[outliner->outline->slice_count++] =
        (struct outline_slice){(uint32_t)offset, (uint32_t)unit.size};
    return true;
}

/* Takes one SPS, then one PPS, and then slices in the order of their blocks. */
static bool add_units(struct outliner *outliner, const struct tile *tile, struct hevc_sets *sets)
{
    struct hevc_units units = hevc_units_of(tile->config, tile->samples[0]);
    int last_address = -1;
    for (struct bytes unit; hevc_next_unit(&units, &unit);) {
        while (unit.size > 3 && unit.data[unit.size - 1] == 0) /* Some encoders pad. */
            unit.size--;
        if (unit_type(unit) <= NAL_LAST_SLICE) {
            const int address = hevc_slice_address(unit, sets);
            const bool follows = last_address < 0 ? address == 0 : address > last_address;
            if (!follows || !add_slice(outliner, unit))
                return false;
            last_address = address;
        } else if (last_address >= 0) {
            return false;
        } else if (unit_type(unit) == NAL_SPS) {
            *sets = hevc_read_sps(unit);
        } else if (unit_type(unit) == NAL_PPS) {
            hevc_add_pps(unit, sets);
        }
    }
    return last_address >= 0 && !units.is_broken;
}

static bool find_matrix(struct nclx nclx, struct fixed_matrix *fixed)
{
    struct matrix matrix;
    if (nclx.matrix == MATRIX_YCGCO_RE || nclx.matrix == MATRIX_YCGCO_RO ||
        !matrix_of_colors(nclx, 8, 8, UINT8_MAX, &matrix))
        return false;
    *fixed = matrix_to_fixed(matrix, (const int[]){8, 8, 8});
    return true;
}

static struct placement placement_of(const struct tile *tile, const struct hevc_sets *sets)
{
    const struct rectangle area = tile->visible, source = tile_source(tile);
    return (struct placement){area.x,
                              area.y,
                              area.width,
                              area.height,
                              sets->left + source.x,
                              sets->top + source.y,
                              (tile->turn.transposed ? PLACE_TRANSPOSED : 0) |
                                  (tile->turn.left_to_right ? PLACE_LEFT_TO_RIGHT : 0) |
                                  (tile->turn.top_to_bottom ? PLACE_TOP_TO_BOTTOM : 0)};
}

static bool add_tile(struct outliner *outliner, const struct tile *tile)
{
    struct outline *outline = outliner->outline;
    const int first_slice = outline->slice_count;
    struct hevc_sets sets = {0};
    struct fixed_matrix matrix;
    if (!add_units(outliner, tile, &sets) || !find_matrix(tile_nclx(tile), &matrix) ||
        sets.summary.width < tile->width || sets.summary.height < tile->height)
        return false;
    if (outline->tile_count == 0) {
        outline->parameters = sets.parameters;
        outline->matrix = matrix;
    }
    outline->tiles[outline->tile_count++] = (struct outline_tile){
        placement_of(tile, &sets), first_slice, outline->slice_count - first_slice};
    return memcmp(&outline->parameters, &sets.parameters, sizeof sets.parameters) == 0 &&
           memcmp(&outline->matrix, &matrix, sizeof matrix) == 0;
}

/* An upper bound on the slices of all tiles, or 0 if the composition can have no outline. */
static size_t count_slices(const struct composition *composition)
{
    if (composition->has_alpha || composition->is_overlay || composition->depth != 8 ||
        composition->tile_count > MAX_OUTLINE_TILES)
        return 0;
    size_t count = 0;
    for (int i = 0; i < composition->tile_count; i++) {
        const struct tile *tile = &composition->tiles[i];
        if (tile->coding != CODING_HEVC || tile->bitstream.unit_count > MAX_TILE_SLICES)
            return 0;
        count += tile->bitstream.unit_count;
    }
    return count;
}

bool outline_make(const struct reading *reading, const struct composition *composition,
                  struct bytes *outline)
{
    const size_t most_slices = count_slices(composition), tiles = (size_t)composition->tile_count;
    if (most_slices == 0 || reading->file.size > UINT32_MAX)
        return true;
    struct outline *made =
        pool_alloc(reading->pool, outline_bytes(tiles, most_slices), reading->error);
    if (!made)
        return false;
    struct outliner outliner = {reading->file, made, (struct outline_slice *)(made->tiles + tiles)};
    for (size_t i = 0; i < tiles; i++)
        if (!add_tile(&outliner, &composition->tiles[i]))
            return true;
    *outline = (struct bytes){(uint8_t *)made, outline_bytes(tiles, (size_t)made->slice_count)};
    return true;
}
