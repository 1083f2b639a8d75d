#include "codec/heif/assembly.h"

#include <math.h>
#include <stdlib.h>

#include "codec/heif/coded.h"

enum {
    MAX_IMAGES = 1 << 18, /* The largest grid has a quarter as many tiles. */
    MAX_NESTING = 8,
    MAX_REUSED_BYTES = 64 << 20 /* Tiles and frames may share their data. */
};

/* What an image takes over from those that are derived from it. */
struct context {
    int nesting;
    bool is_alpha;
    bool has_alpha; /* An image above has alpha, so its own does not count. */
    bool is_part;   /* Of a grid or an overlay. */
    struct nclx nclx;
};

static bool add_item(struct assembly *assembly, struct item *item, struct context context,
                     bool transform, struct mosaic *mosaic);

static int take_side(struct bytes *rest, size_t size)
{
    return (int)min_size(box_take(rest, size), MAX_STORED_SIDE + 1);
}

static struct rectangle stated_size(struct properties properties)
{
    struct bytes rest = bytes_from(property_find(properties, "ispe", LITERAL("")), VERSION_BYTES);
    const int width = take_side(&rest, 4);
    return (struct rectangle){0, 0, width, take_side(&rest, 4)};
}

/* The outermost image that describes its colours does so for all that it is made of. */
static void read_color(struct assembly *assembly, struct properties properties,
                       struct context *context)
{
    const struct bytes nclx = bytes_slice(property_find(properties, "colr", LITERAL("nclx")), 0, 7);
    if (nclx.data && !context->nclx.is_stated)
        context->nclx = (struct nclx){.is_stated = true,
                                      .primaries = (uint16_t)load_be16(nclx.data),
                                      .transfer = (uint16_t)load_be16(nclx.data + 2),
                                      .matrix = (uint16_t)load_be16(nclx.data + 4),
                                      .full_range = nclx.data[6] >> 7};
    struct bytes *icc = &assembly->composition->icc;
    if (icc->size == 0 && !context->is_alpha)
        *icc = property_find(properties, "colr", LITERAL("prof"));
    if (icc->size == 0 && !context->is_alpha)
        *icc = property_find(properties, "colr", LITERAL("rICC"));
}

static bool append(struct assembly *assembly, const struct tile *tile)
{
    struct composition *composition = assembly->composition;
    const size_t count = (size_t)composition->tile_count;
    if ((count & (count - 1)) == 0) { /* The list doubles at each power of two. */
        const struct reading *reading = assembly->reading;
        struct tile *tiles =
            pool_alloc_raw(reading->pool, sizeof *tile * max_size(1, 2 * count), reading->error);
        if (!tiles)
            return false;
        if (count > 0)
            memcpy(tiles, composition->tiles, sizeof *tile * count);
        composition->tiles = tiles;
    }
    composition->tiles[composition->tile_count++] = *tile;
    return true;
}

static bool add_tile(struct assembly *assembly, const char *type, struct properties properties,
                     struct tile tile, struct mosaic *mosaic)
{
    const struct reading *reading = assembly->reading;
    const int first = assembly->composition->tile_count;
    const int frame_count = assembly->composition->frame_count;
    assembly->inspected_bytes += property_find(properties, "hvcC", LITERAL("")).size;
    for (int i = 0; i < frame_count; i++)
        assembly->inspected_bytes += tile.samples[i].size;
    if (assembly->inspected_bytes > 4 * reading->file.size + MAX_REUSED_BYTES)
        return error_set(reading->error, ERROR_TOO_LARGE,
                         "the file's pictures use the same data too many times");
    tile.layer = assembly->layer;
    if (!coded_describe(reading, type, properties, frame_count, &tile))
        return false;
    *mosaic = (struct mosaic){first, first + 1, tile.width, tile.height, {0}};
    return append(assembly, &tile);
}

static double take_fraction(struct bytes *rest)
{
    const double numerator = (int32_t)box_take(rest, 4);
    return numerator / (double)box_take(rest, 4);
}

/* The "clean aperture" is given from the centre. Like browsers, we ignore one that is invalid. */
static void crop_to_aperture(struct tile *tiles, struct mosaic *mosaic, struct bytes clap)
{
    const double width = round(take_fraction(&clap)), height = round(take_fraction(&clap));
    const double x = floor(take_fraction(&clap) + (mosaic->width - width) / 2);
    const double y = floor(take_fraction(&clap) + (mosaic->height - height) / 2);
    if (width >= 1 && height >= 1 && x >= 0 && y >= 0 && x + width <= mosaic->width &&
        y + height <= mosaic->height)
        mosaic_crop(tiles, mosaic, (struct rectangle){(int)x, (int)y, (int)width, (int)height});
}

static void apply_transforms(struct tile *tiles, struct mosaic *mosaic,
                             struct properties properties)
{
    static const struct turn anticlockwise[] = {
        {false, false, false}, {true, false, true}, {false, true, true}, {true, true, false}};
    for (struct box box; property_next(&properties, &box);) {
        const int value = box.content.size > 0 ? box.content.data[0] : 0;
        if (type_in(box.type, "clap"))
            crop_to_aperture(tiles, mosaic, box.content);
        else if (type_in(box.type, "irot"))
            mosaic_turn(tiles, mosaic, anticlockwise[value & 3]);
        else if (type_in(box.type, "imir"))
            mosaic_turn(tiles, mosaic, (struct turn){false, value & 1, !(value & 1)});
    }
}

static bool has_transforms(struct properties properties)
{
    return property_find(properties, "clapirotimir", LITERAL("")).size > 0;
}

/* Stretches the alpha over the picture, whose tiles it follows in the list. */
static bool join_alpha(struct assembly *assembly, struct mosaic *mosaic, struct mosaic alpha)
{
    mosaic->end = alpha.end;
    return mosaic_scale(assembly->composition->tiles, &alpha, mosaic->width, mosaic->height) ||
           reading_unsupported(assembly->reading, "a huge alpha plane of another size");
}

/* Starts a grid or an overlay, whose size is next in `rest`. */
static bool begin_canvas(struct assembly *assembly, const struct item *item, struct bytes *rest,
                         size_t field_size, struct mosaic *canvas)
{
    const int first = assembly->composition->tile_count, width = take_side(rest, field_size);
    *canvas = (struct mosaic){first, first, width, take_side(rest, field_size), {0}};
    const struct rectangle stated = stated_size(item->properties);
    if (stated.width > 0 && stated.width <= canvas->width && stated.height > 0 &&
        stated.height <= canvas->height) {
        canvas->width = stated.width;
        canvas->height = stated.height;
    }
    return (canvas->width > 0 && canvas->height > 0) ||
           reading_damaged(assembly->reading, "its width or height is zero");
}

static void lay_on_canvas(struct assembly *assembly, struct mosaic *canvas, struct mosaic part,
                          int64_t x, int64_t y)
{
    const int64_t far = 2 * (int64_t)MAX_STORED_SIDE;
    const bool near = llabs(x) < far && llabs(y) < far;
    const struct rectangle area = {(int)(near ? -x : far), (int)(near ? -y : far), canvas->width,
                                   canvas->height};
    mosaic_crop(assembly->composition->tiles, &part, area);
    canvas->end = part.end;
}

/* NOLINTBEGIN(misc-no-recursion): images are made of images, up to MAX_NESTING deep. */

static bool add_grid(struct assembly *assembly, const struct item *item, struct context context,
                     struct mosaic *grid)
{
    struct bytes rest = item->data;
    if (box_take(&rest, 1) != 0)
        return reading_unsupported(assembly->reading, "a later version of grids");
    const size_t field_size = box_take(&rest, 1) & 1 ? 4 : 2;
    const int64_t rows = (int64_t)box_take(&rest, 1) + 1, columns = (int64_t)box_take(&rest, 1) + 1;
    if (!begin_canvas(assembly, item, &rest, field_size, grid))
        return false;
    if (item_input_count(&assembly->items, item) != (size_t)(rows * columns))
        return reading_damaged(assembly->reading, "its grid has the wrong number of tiles");

    context.is_part = true;
    struct mosaic first, part;
    for (int i = 0; i < rows * columns; i++) {
        if (!add_item(assembly, item_input(&assembly->items, item, (size_t)i), context, true,
                      &part))
            return false;
        first = i == 0 ? part : first;
        if (part.width != first.width || part.height != first.height ||
            columns * part.width < grid->width || rows * part.height < grid->height)
            return reading_damaged(assembly->reading, "its tiles do not fill its grid");
        lay_on_canvas(assembly, grid, part, i % columns * part.width, i / columns * part.height);
    }
    return true;
}

static int64_t take_offset(struct bytes *rest, size_t size)
{
    return size == 2 ? (int16_t)box_take(rest, 2) : (int32_t)box_take(rest, 4);
}

static void blend_if_alpha(struct tile *tiles, struct mosaic layer)
{
    bool has_alpha = false;
    for (int i = layer.first; i < layer.end; i++)
        has_alpha |= tiles[i].is_alpha;
    for (int i = layer.first; i < layer.end; i++)
        tiles[i].blends = has_alpha;
}

static bool add_overlay(struct assembly *assembly, const struct item *item, struct context context,
                        struct mosaic *overlay)
{
    struct composition *composition = assembly->composition;
    struct bytes rest = item->data;
    if (context.is_part || context.is_alpha)
        return reading_unsupported(assembly->reading, "an overlay inside another image");
    if (box_take(&rest, 1) != 0)
        return reading_unsupported(assembly->reading, "a later version of overlays");
    const size_t field_size = box_take(&rest, 1) & 1 ? 4 : 2;
    composition->is_overlay = true;
    for (int c = 0; c < 3; c++)
        composition->background[c] = (uint16_t)box_take(&rest, 2);
    box_take(&rest, 2); /* Its opacity, which libheif leaves 0 and viewers ignore. */
    if (!begin_canvas(assembly, item, &rest, field_size, overlay))
        return false;

    if (item_input_count(&assembly->items, item) == 0)
        return reading_damaged(assembly->reading, "a picture is missing");

    context.is_part = true;
    context.has_alpha = false;
    for (size_t i = 0; i < item_input_count(&assembly->items, item); i++, assembly->layer++) {
        struct mosaic layer;
        if (!add_item(assembly, item_input(&assembly->items, item, i), context, true, &layer))
            return false;
        const int64_t x = take_offset(&rest, field_size);
        lay_on_canvas(assembly, overlay, layer, x, take_offset(&rest, field_size));
        blend_if_alpha(composition->tiles, layer);
    }
    return true;
}

static bool check_item(struct assembly *assembly, const struct item *item, int nesting)
{
    const struct reading *reading = assembly->reading;
    if (nesting > MAX_NESTING)
        return reading_damaged(reading, "its pictures are derived from each other without end");
    if (++assembly->images > MAX_IMAGES)
        return error_set(reading->error, ERROR_TOO_LARGE,
                         "the image has more than %d parts, which is the limit", MAX_IMAGES);
    if (item->is_protected)
        return reading_unsupported(reading, "encrypted pictures");
    if (item->is_predicted)
        return reading_unsupported(reading, "a picture that is predicted from another");
    return true;
}

/* An item as it is before its transforms, and without its alpha. */
static bool add_untransformed(struct assembly *assembly, struct item *item, struct context context,
                              struct mosaic *mosaic)
{
    if (!check_item(assembly, item, context.nesting++) || !item_load(&assembly->items, item))
        return false;
    const char *unknown = property_unknown(item->properties);
    if (unknown && type_in(item->type, "av01hvc1gridideniovl"))
        return refuse_type(assembly->reading, "the essential property", unknown);
    read_color(assembly, item->properties, &context);

    if (type_in(item->type, "grid"))
        return add_grid(assembly, item, context, mosaic);
    if (type_in(item->type, "iovl"))
        return add_overlay(assembly, item, context, mosaic);
    if (type_in(item->type, "iden"))
        return add_item(assembly, item_input(&assembly->items, item, 0), context, true, mosaic);
    const struct rectangle size = stated_size(item->properties);
    const struct tile tile = {.samples = &item->data,
                              .nclx = context.nclx,
                              .width = size.width,
                              .height = size.height,
                              .is_alpha = context.is_alpha};
    return add_tile(assembly, item->type, item->properties, tile, mosaic);
}

static bool add_item(struct assembly *assembly, struct item *item, struct context context,
                     bool transform, struct mosaic *mosaic)
{
    *mosaic = (struct mosaic){0};
    if (!item)
        return reading_damaged(assembly->reading, "a picture is missing");
    struct item *alpha_item = !context.is_alpha && !context.has_alpha ? item->alpha : NULL;
    if (alpha_item && property_unknown(alpha_item->properties))
        alpha_item = NULL; /* The standard has a reader pass over such an item. */
    context.has_alpha |= alpha_item != NULL;
    if (!add_untransformed(assembly, item, context, mosaic))
        return false;

    struct composition *composition = assembly->composition;
    if (alpha_item) {
        struct mosaic alpha = {0};
        const struct context of_alpha = {.nesting = context.nesting, .is_alpha = true};
        if (!add_untransformed(assembly, alpha_item, of_alpha, &alpha))
            return false;
        composition->is_premultiplied |= item->is_premultiplied;
        /* Some encoders repeat the picture's transforms for its alpha, and some do not. */
        const bool alike = alpha.width == mosaic->width && alpha.height == mosaic->height;
        if (!alike && transform && has_transforms(alpha_item->properties)) {
            apply_transforms(composition->tiles, mosaic, item->properties);
            apply_transforms(composition->tiles, &alpha, alpha_item->properties);
            return join_alpha(assembly, mosaic, alpha);
        }
        if (!join_alpha(assembly, mosaic, alpha))
            return false;
    }
    if (transform)
        apply_transforms(composition->tiles, mosaic, item->properties);
    return true;
}

/* NOLINTEND(misc-no-recursion) */

bool assemble_item(struct assembly *assembly, struct item *item, bool transform,
                   struct mosaic *mosaic)
{
    return add_item(assembly, item, (struct context){0}, transform, mosaic);
}

static bool add_track(struct assembly *assembly, const struct track *track, bool is_alpha,
                      struct mosaic *mosaic)
{
    const struct reading *reading = assembly->reading;
    const int count = assembly->composition->frame_count;
    struct bytes *samples =
        pool_alloc(reading->pool, sizeof *samples * (size_t)count, reading->error);
    if (!samples)
        return false;
    track_list_samples(reading->file, track, samples, (int)min_size(count, track->sample_count));
    struct context context = {.is_alpha = is_alpha};
    read_color(assembly, track->properties, &context);
    const struct tile tile = {.samples = samples,
                              .nclx = context.nclx,
                              .width = (int)track->width,
                              .height = (int)track->height,
                              .is_alpha = is_alpha};
    return add_tile(assembly, track->coding, track->properties, tile, mosaic);
}

/* Muxers of video leave the colours unstated, and Chromium then takes the range as limited. */
static void assume_video_range(const struct track *track, struct tile *tile)
{
    const struct nclx coded = tile->bitstream.nclx;
    if (property_find(track->properties, "colr", LITERAL("")).size == 0 &&
        coded.primaries == CICP_UNSPECIFIED && coded.matrix == CICP_UNSPECIFIED) {
        tile->nclx = coded;
        tile->nclx.full_range = false;
    }
}

bool assemble_tracks(struct assembly *assembly, const struct track *color,
                     const struct track *alpha, struct mosaic *mosaic)
{
    struct mosaic of_alpha;
    if (!add_track(assembly, color, false, mosaic) ||
        (alpha &&
         !(add_track(assembly, alpha, true, &of_alpha) && join_alpha(assembly, mosaic, of_alpha))))
        return false;
    assume_video_range(color, &assembly->composition->tiles[0]);
    assembly->composition->is_premultiplied = alpha && color->is_premultiplied;
    apply_transforms(assembly->composition->tiles, mosaic, color->properties);
    return true;
}
