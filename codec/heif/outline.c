#include "codec/heif/outline.h"

#include "codec/heif/format.h"
#include "codec/heif/hevc_units.h"

enum {
    MAX_BYTES_PER_PIXEL = 3, /* Lossless noise takes about 2. */
    MAX_OVERHANG = 4         /* Times the frame's area, which its tiles may have in all. */
};

static bool spans_within(int start, int length, int whole)
{
    return is_within(length, 1, whole) && is_within(start, 0, whole - length);
}

static bool is_in_bounds(struct placement place, const struct hevc_parameters *tile,
                         struct shape frame)
{
    const bool transposed = place.turn & PLACE_TRANSPOSED;
    return spans_within(place.x, place.width, frame.width) &&
           spans_within(place.y, place.height, frame.height) &&
           spans_within(place.source_x, transposed ? place.height : place.width, tile->width) &&
           spans_within(place.source_y, transposed ? place.width : place.height, tile->height);
}

/* Of the base layer and the lowest temporal one. */
static bool is_idr_slice(struct bytes unit)
{
    return unit.size > 2 &&
           (unit.data[0] == NAL_IDR_W_RADL << 1 || unit.data[0] == NAL_IDR_N_LP << 1) &&
           unit.data[1] == 1;
}

size_t outline_largest_tile(const struct outline *outline)
{
    size_t largest = 0;
    for (int i = 0; i < outline->tile_count; i++)
        largest = max_size(largest, outline->tiles[i].size);
    return START_CODE_BYTES + largest;
}

const struct outline *outline_check(struct bytes claim, struct bytes file, struct shape frame)
{
    const struct outline *outline = (const struct outline *)claim.data;
    if (claim.size < sizeof *outline || !is_within(outline->tile_count, 1, MAX_OUTLINE_TILES) ||
        claim.size != outline_bytes(outline->tile_count))
        return NULL;

    const struct hevc_parameters *parameters = &outline->parameters;
    if (frame.channels != 3 || frame.sample != SAMPLE_8 || !hevc_parameters_conform(parameters))
        return NULL;
    const size_t tile_pixels = (size_t)parameters->width * (size_t)parameters->height;
    if (tile_pixels * (size_t)outline->tile_count >
        MAX_OVERHANG * shape_pixels(frame) + USUAL_TILE_PIXELS)
        return NULL;
    for (int i = 0; i < outline->tile_count; i++)
        if (!is_in_bounds(outline->tiles[i].placement, parameters, frame) ||
            !is_idr_slice(bytes_slice(file, outline->tiles[i].offset, outline->tiles[i].size)))
            return NULL;
    return outline_largest_tile(outline) <= MAX_BYTES_PER_PIXEL * tile_pixels ? outline : NULL;
}
