#include "codec/heif/composition.h"

#include <math.h>

#include "codec/heif/assembly.h"
#include "codec/heif/coded.h"
#include "codec/heif/format.h"

/* Damaged metadata costs no pixels, so it is left out with a warning. */
static struct bytes load_metadata(struct items *items, struct item *item)
{
    if (!item)
        return (struct bytes){0};
    const struct reading *reading = items->reading;
    struct reading quiet = *reading;
    quiet.error = &(struct error){0};
    items->reading = &quiet;
    const bool loaded = !item->is_protected && !item->is_compressed && item_load(items, item);
    items->reading = reading;

    struct bytes data = loaded ? item->data : (struct bytes){0};
    if (item->is_exif) { /* It starts with the count of bytes to skip. */
        const uint64_t skipped = box_take(&data, 4);
        data = bytes_from(data, skipped);
    }
    if (data.size == 0)
        warnings_add(reading->warnings, "the file's %s cannot be read, and was left out",
                     item->is_exif ? "EXIF" : "XMP");
    return data;
}

/* Takes what the composition still lacks. */
static void keep_metadata(struct items *items, struct item *exif, struct item *xmp,
                          struct composition *composition)
{
    const struct decode_options *options = items->reading->options;
    if ((options->keep_metadata || options->describe) && composition->exif.size == 0)
        composition->exif = load_metadata(items, exif);
    if (options->keep_metadata && composition->xmp.size == 0)
        composition->xmp = load_metadata(items, xmp);
}

/* A track's metadata is in a `meta` box of its own, where nothing needs to refer to it. */
static bool keep_track_metadata(const struct reading *reading, const struct track *track,
                                struct composition *composition)
{
    struct items items;
    if (!items_read(reading, box_find(track->boxes, "meta"), &items))
        return false;
    for (struct item *item = items.list; item < items.list + items.count; item++)
        keep_metadata(&items, item->is_exif ? item : NULL, item->is_xmp ? item : NULL, composition);
    return true;
}

static bool read_sequence(struct assembly *assembly, const struct track *track,
                          struct mosaic *mosaic)
{
    const struct reading *reading = assembly->reading;
    struct composition *composition = assembly->composition;
    composition->stored_frames = track->sample_count;
    if (reading->options->all_frames)
        composition->frame_count = (int)min_size(track->sample_count, MAX_PAGES + 1);
    composition->plays = track_plays(track);
    if (track->sample_count > 1) {
        composition->delays_ms = pool_alloc(
            reading->pool, sizeof(int) * (size_t)composition->frame_count, reading->error);
        if (!composition->delays_ms)
            return false;
        track_list_delays(track, composition->delays_ms, composition->frame_count);
    }
    struct track alpha;
    const bool has_alpha = track_find_alpha(reading->file, track, &alpha);
    return assemble_tracks(assembly, track, has_alpha ? &alpha : NULL, mosaic) &&
           keep_track_metadata(reading, track, composition);
}

static bool read_still(struct assembly *assembly, struct mosaic *mosaic)
{
    const struct reading *reading = assembly->reading;
    struct items *items = &assembly->items;
    struct item *item = items->primary;
    if (type_in(item->type, "tmap")) /* Its inputs are the SDR image and a gain map. */
        item = item_input(items, item, 0);
    const bool as_stored = reading->format == &heic_format && !reading->options->autorotate;
    return assemble_item(assembly, item, !as_stored, mosaic);
}

static bool refuse_without_still(const struct reading *reading, const struct track *track)
{
    if (track && type_in(track->coding, "hvc1hev1"))
        return reading_unsupported(reading, "a HEVC sequence and no still picture");
    if (track && !type_in(track->coding, "av01"))
        return refuse_type(reading, "no still picture and a sequence of the type", track->coding);
    if (track && box_find(reading->file, "moof").size > 0)
        return reading_unsupported(reading, "a fragmented sequence");
    if (box_find(reading->file, "mini").size > 0)
        return reading_unsupported(reading, "a minimized header");
    return reading_damaged(reading, "it is cut off, or holds no image");
}

/* Of a file that has both, browsers show the sequence, unless its major brand is a still's. */
static bool read_picture(struct assembly *assembly, struct mosaic *mosaic)
{
    const struct reading *reading = assembly->reading;
    struct track track;
    const bool has_track = track_find_color(reading->file, &track);
    const bool plays = has_track && type_in(track.coding, "av01") && track.sample_count > 0;
    if (assembly->items.primary && (!plays || bytes_match(reading->file, 8, LITERAL("avif"))))
        return read_still(assembly, mosaic);
    if (plays)
        return read_sequence(assembly, &track, mosaic);
    return refuse_without_still(reading, has_track ? &track : NULL);
}

static void note_tile(struct composition *composition, const struct tile *tile)
{
    if (tile->is_alpha) {
        composition->has_alpha |= !tile->blends;
        return;
    }
    composition->depth = max_int(composition->depth, tile->bitstream.depth);
    composition->has_color |= tile->bitstream.samples_per_quad > 4 || composition->is_overlay;
    if (!composition->nclx.is_stated)
        composition->nclx = tile_nclx(tile);
}

/* Drops the tiles that do not show, and sums up the rest. */
static bool survey_tiles(const struct reading *reading, struct composition *composition)
{
    const struct tile *end = composition->tiles + composition->tile_count;
    double pixels = 0;
    composition->tile_count = 0;
    for (const struct tile *tile = composition->tiles; tile < end; tile++) {
        if (tile->visible.width == 0 || tile->visible.height == 0)
            continue;
        pixels += fmax((double)tile->width * tile->height,
                       (double)tile->place.width * tile->place.height);
        note_tile(composition, tile);
        composition->tiles[composition->tile_count++] = *tile;
    }
    if (composition->depth == 0)
        return reading_damaged(reading, "none of its pictures lies within it");
    /* Overhanging tiles come to under four times the picture's area, and alpha doubles that. */
    return pixels <= 8 * (double)coded_pixel_limit(reading) ||
           error_set(reading->error, ERROR_TOO_LARGE,
                     "the image's parts have %.0f pixels in all, which is far beyond max_pixels",
                     pixels);
}

bool composition_read(const struct reading *reading, struct composition *composition)
{
    *composition = (struct composition){.orientation = 1, .stored_frames = 1, .frame_count = 1};
    struct assembly assembly = {.reading = reading, .composition = composition};
    struct items *items = &assembly.items;
    struct mosaic mosaic = {0};
    if (!items_read(reading, box_find(reading->file, "meta"), items) ||
        !read_picture(&assembly, &mosaic))
        return false;

    /* An AVIF is turned by the operations, after shrinking. A HEIC reports its upright size. */
    if (reading->format == &avif_format) {
        composition->orientation = turn_orientation(mosaic.turn);
        mosaic_turn(composition->tiles, &mosaic, turn_inverse(mosaic.turn));
    }
    composition->width = mosaic.width;
    composition->height = mosaic.height;

    const struct item *item = items->primary;
    if (item)
        keep_metadata(items, item->exif, item->xmp, composition);
    if (item && type_in(item->type, "identmap") && (item = item_input(items, item, 0)))
        keep_metadata(items, item->exif, item->xmp, composition);
    return survey_tiles(reading, composition);
}
