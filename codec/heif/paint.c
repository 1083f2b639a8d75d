#include "codec/heif/paint.h"

#include <libyuv/planar_functions.h>
#include <libyuv/scale.h>
#include <stdlib.h>

#include "codec/common/pixels.h"

enum {
    LARGEST_PIXEL = 8,
    CACHED_ROWS = 512 /* Of the page, when a tile's rows become its columns. */
};

/* The page, seen as a tile's picture is stored. */
struct sheet {
    uint8_t *origin;        /* Of the first pixel that shows. */
    ptrdiff_t across, down; /* Bytes to the next pixel, and to the next row. */
    ptrdiff_t size;         /* Of what is painted: a whole pixel, or the alpha at its end. */
    bool is_rgba_alpha;     /* 8-bit alpha in a row that runs forward, which libyuv can place. */
};

static struct sheet sheet_of(const struct tile *tile, struct image page, ptrdiff_t size)
{
    const struct turn turn = tile->turn;
    const struct rectangle area = tile->visible;
    const ptrdiff_t x = area.x + (turn.left_to_right ? area.width - 1 : 0);
    const int y = area.y + (turn.top_to_bottom ? area.height - 1 : 0);
    const ptrdiff_t right = turn.left_to_right ? -page.channels : page.channels;
    const ptrdiff_t lower = turn.top_to_bottom ? -(ptrdiff_t)page.stride : (ptrdiff_t)page.stride;
    return (struct sheet){image_row(page, y) + (x + 1) * page.channels - size,
                          turn.transposed ? lower : right, turn.transposed ? right : lower, size,
                          size == 1 && right == 4 && !turn.transposed};
}

/* Paints pixels `x` to before `end` of a row, of which the first goes to `to`. */
static void paint_row(const struct converter *converter, const struct sheet *sheet, uint8_t *to,
                      int x, int end, int y)
{
    _Alignas(uint16_t) uint8_t span[LARGEST_PIXEL * SPAN];
    for (const int first = x; x < end;) {
        const int skipped = x & 1, count = min_int(SPAN - skipped, end - x);
        const bool direct = sheet->across == sheet->size && !skipped;
        uint8_t *place = to + (x - first) * sheet->across;
        convert_span(converter, direct ? place : span, x - skipped, y, (size_t)count + skipped);
        if (sheet->is_rgba_alpha)
            ARGBCopyYToAlpha(span + skipped, 0, place - 3, 0, count, 1);
        else if (!direct)
            row_spread(place, sheet->across, span + skipped * sheet->size, (size_t)sheet->size,
                       count);
        x += count;
    }
}

static void paint(const struct tile *tile, const struct converter *converter, struct image page)
{
    const struct sheet sheet =
        sheet_of(tile, page, (ptrdiff_t)converter->channels << converter->wide);
    const struct rectangle source = tile_source(tile);
    const int strip = tile->turn.transposed ? CACHED_ROWS : source.width;
    for (int x = 0; x < source.width; x += strip)
        for (int y = 0; y < source.height; y++)
            paint_row(converter, &sheet, sheet.origin + x * sheet.across + y * sheet.down,
                      source.x + x, source.x + min_int(x + strip, source.width), source.y + y);
}

/* Moves the plane to `memory`, and returns the end of it there. */
static uint8_t *scale_plane(struct plane *plane, struct rectangle from, struct rectangle to,
                            uint8_t *memory)
{
    if (plane->depth > 8)
        ScalePlane_16((const uint16_t *)plane->samples, (int)plane->stride / 2, from.width,
                      from.height, (uint16_t *)memory, to.width, to.width, to.height, kFilterBox);
    else
        ScalePlane(plane->samples, (int)plane->stride, from.width, from.height, memory, to.width,
                   to.width, to.height, kFilterBox);
    plane->samples = memory;
    plane->stride = (ptrdiff_t)to.width << (plane->depth > 8);
    return memory + 2 * (size_t)to.width * (size_t)to.height;
}

static struct rectangle chroma_size(const struct planes *planes, struct rectangle luma)
{
    return (struct rectangle){0, 0, divide_up(luma.width, 1 + planes->half_width),
                              divide_up(luma.height, 1 + planes->half_height)};
}

static void scale_planes(struct planes *planes, struct rectangle to, uint8_t *memory)
{
    const struct rectangle from = {0, 0, planes->width, planes->height};
    memory = scale_plane(&planes->luma, from, to, memory);
    for (int i = 0; i < 2 && planes->chroma[i].samples; i++)
        memory = scale_plane(&planes->chroma[i], chroma_size(planes, from), chroma_size(planes, to),
                             memory);
    planes->width = to.width;
    planes->height = to.height;
}

size_t tile_scaled_bytes(const struct tile *tile)
{
    const size_t pixels = (size_t)tile->place.width * (size_t)tile->place.height;
    return (tile->is_alpha ? 1 : 3) * sizeof(uint16_t) * pixels;
}

enum outcome tile_paint(const struct tile *tile, struct planes planes, struct image page, bool wide)
{
    const size_t channels = tile->is_alpha ? 1 : (size_t)page.channels >> wide;
    if (channels < 3)
        planes.chroma[0].samples = NULL;

    /* A layer of AV1, or an alpha plane, may have a resolution of its own. */
    const struct rectangle size = tile_size(tile);
    uint8_t *scaled = NULL;
    if (planes.width != size.width || planes.height != size.height) {
        if (max_int(max_int(planes.width, planes.height), max_int(size.width, size.height)) >
            MAX_SCALED_SIDE)
            return OUTCOME_WRONG_SIZE;
        scaled = malloc(tile_scaled_bytes(tile));
        if (!scaled)
            return OUTCOME_NO_MEMORY;
        scale_planes(&planes, size, scaled);
    }
    struct converter converter;
    const bool known = converter_make(planes, channels, wide, &converter);
    if (known)
        paint(tile, &converter, page);
    free(scaled);
    return known ? OUTCOME_OK : OUTCOME_UNKNOWN_MATRIX;
}
