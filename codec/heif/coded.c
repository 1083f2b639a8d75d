#include "codec/heif/coded.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

#include "codec/heif/format.h"

enum {
    PADDING = 64 /* Encoders round each side up to a block, or to this at least. */
};

static const struct {
    const char *types, *feature;
} other_codings[] = {
    {"avc1avc3", "AVC (H.264) pictures"},  {"vvc1vvi1", "VVC (H.266) pictures"},
    {"jpegmjpg", "JPEG pictures"},         {"j2k1j2ki", "JPEG 2000 pictures"},
    {"unciuncv", "uncompressed pictures"}, {"lhv1", "layered HEVC pictures"},
    {"encv", "encrypted pictures"},
};

bool refuse_type(const struct reading *reading, const char *feature, const char *type)
{
    char code[5] = {0}, text[80];
    for (int i = 0; i < 4; i++)
        code[i] = g_ascii_isalnum(type[i]) ? type[i] : '?';
    snprintf(text, sizeof text, "%s '%s'", feature, code);
    return reading_unsupported(reading, text);
}

static bool find_coding(const struct reading *reading, const char *type, enum coding *coding)
{
    for (size_t i = 0; i < COUNT_OF(other_codings); i++)
        if (type_in(type, other_codings[i].types))
            return reading_unsupported(reading, other_codings[i].feature);
    if (!type_in(type, "av01hvc1"))
        return refuse_type(reading, "pictures of the type", type);

    /* A file's brands must not lead it to a decoder that `input_formats` leaves out. */
    const bool av1 = type_in(type, "av01");
    *coding = av1 ? CODING_AV1 : CODING_HEVC;
    const struct format *format = av1 ? &avif_format : &heic_format;
    return (format->readable && reading->options->accepted_formats & 1U << format_index(format)) ||
           reading_unsupported(reading, av1 ? "AV1 pictures" : "HEVC pictures");
}

uint64_t coded_pixel_limit(const struct reading *reading)
{
    return max_size(reading->options->max_pixels, USUAL_TILE_PIXELS);
}

static bool check_pixels(const struct reading *reading, int width, int height)
{
    const uint64_t pixels = (uint64_t)width * (uint64_t)height;
    return (pixels <= coded_pixel_limit(reading) && max_int(width, height) <= MAX_STORED_SIDE) ||
           error_set(reading->error, ERROR_TOO_LARGE,
                     "the image is coded as %dx%d, %" PRIu64 " pixels, and the limit is %" PRIu64
                     " (max_pixels)",
                     width, height, pixels, reading->options->max_pixels);
}

/* The lower layers of AV1 have a half or a quarter of each side, and one may be the picture. */
static bool check_sizes(const struct reading *reading, const struct tile *tile)
{
    const struct bitstream *coded = &tile->bitstream;
    const int slack = tile->operating_point > 0 || tile->spatial_layer >= 0 ? 4 : 2;
    if (!check_pixels(reading, tile->width, tile->height))
        return false;
    if (coded->coded_width > slack * tile->width + PADDING ||
        coded->coded_height > slack * tile->height + PADDING ||
        (tile->coding == CODING_HEVC &&
         (coded->width < tile->width || coded->height < tile->height)))
        return reading_damaged(reading, "its pixels and its header differ in size");
    return check_pixels(reading, max_int(coded->coded_width - PADDING, coded->width),
                        max_int(coded->coded_height - PADDING, coded->height));
}

static void select_layer(struct properties properties, struct tile *tile)
{
    struct bytes point = property_find(properties, "a1op", LITERAL(""));
    struct bytes layer = property_find(properties, "lsel", LITERAL(""));
    tile->operating_point = (int)box_take(&point, 1) & 31;
    if (layer.size >= 2 && load_be16(layer.data) != 0xffff)
        tile->spatial_layer = (int)box_take(&layer, 2);
}

bool coded_describe(const struct reading *reading, const char *type, struct properties properties,
                    int frame_count, struct tile *tile)
{
    if (!find_coding(reading, type, &tile->coding))
        return false;
    struct bitstream *coded = &tile->bitstream;
    tile->spatial_layer = -1;
    if (tile->coding == CODING_AV1) {
        tile->config = property_find(properties, "av1C", LITERAL(""));
        select_layer(properties, tile);
        for (int i = 0; i < frame_count; i++)
            av1_inspect(tile->samples[i], coded);
    } else {
        tile->config = property_find(properties, "hvcC", LITERAL(""));
        hevc_inspect(tile->config, tile->samples[0], coded);
    }
    if (coded->width <= 0 || coded->height <= 0 || coded->depth > 16)
        return reading_damaged(reading, tile->samples[0].size > 0
                                            ? "a picture has no valid header"
                                            : "it is cut off, or a picture is missing");
    if (tile->width == 0 || tile->height == 0) {
        tile->width = coded->width;
        tile->height = coded->height;
    }
    tile->place = tile->visible = (struct rectangle){0, 0, tile->width, tile->height};
    return check_sizes(reading, tile);
}
