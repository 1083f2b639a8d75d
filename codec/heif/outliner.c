#include "codec/heif/outliner.h"

#include "codec/heif/hevc_headers.h"
#include "codec/heif/hevc_units.h"
#include "codec/heif/matrix.h"
#include "codec/heif/outline.h"

/* A decoder that meets a start code would take what follows for a header, which nobody checked. */
static bool holds_start_code(struct bytes unit)
{
    const uint8_t *end = unit.data + unit.size - 2;
    for (const uint8_t *at = unit.data; (at = memchr(at, 0, (size_t)(end - at))); at++)
        if (at[1] == 0 && at[2] < 3)
            return true;
    return false;
}

/* Takes one SPS, then one PPS, and then the only slice. Empty for any other picture. */
static struct bytes find_slice(const struct tile *tile, struct hevc_sets *sets)
{
    struct hevc_units units = hevc_units_of(tile->config, tile->samples[0]);
    struct bytes slice = {0};
    for (struct bytes unit; hevc_next_unit(&units, &unit);) {
        while (unit.size > 3 && unit.data[unit.size - 1] == 0) /* Some encoders pad. */
            unit.size--;
        if (slice.data)
            return (struct bytes){0};
        if (unit_type(unit) <= NAL_LAST_SLICE)
            slice = unit;
        else if (unit_type(unit) == NAL_SPS)
            *sets = hevc_read_sps(unit);
        else if (unit_type(unit) == NAL_PPS)
            hevc_add_pps(unit, sets);
    }
    const bool is_plain = slice.data && !units.is_broken && hevc_slice_is_plain(slice, sets) &&
                          !holds_start_code(slice);
    return is_plain ? slice : (struct bytes){0};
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

static bool add_tile(struct outline *outline, const struct tile *tile, struct bytes file)
{
    struct hevc_sets sets = {0};
    const struct bytes slice =
        tile->coding == CODING_HEVC ? find_slice(tile, &sets) : (struct bytes){0};
    /* An item that is stored in pieces has been joined outside the file. */
    const uintptr_t offset = (uintptr_t)slice.data - (uintptr_t)file.data;
    struct fixed_matrix matrix;
    if (!slice.data || offset >= file.size || !find_matrix(tile_nclx(tile), &matrix) ||
        sets.summary.width < tile->width || sets.summary.height < tile->height)
        return false;
    if (outline->tile_count == 0) {
        outline->parameters = sets.parameters;
        outline->matrix = matrix;
    }
    outline->tiles[outline->tile_count++] =
        (struct outline_tile){placement_of(tile, &sets), (uint32_t)offset, (uint32_t)slice.size};
    return memcmp(&outline->parameters, &sets.parameters, sizeof sets.parameters) == 0 &&
           memcmp(&outline->matrix, &matrix, sizeof matrix) == 0;
}

bool outline_make(const struct reading *reading, const struct composition *composition,
                  struct bytes *outline)
{
    const int count = composition->tile_count;
    if (composition->has_alpha || composition->is_overlay || count > MAX_OUTLINE_TILES ||
        reading->file.size > UINT32_MAX)
        return true;
    struct outline *made = pool_alloc(reading->pool, outline_bytes(count), reading->error);
    if (!made)
        return false;
    for (int i = 0; i < count; i++)
        if (!add_tile(made, &composition->tiles[i], reading->file))
            return true;
    *outline = (struct bytes){(uint8_t *)made, outline_bytes(count)};
    return true;
}
