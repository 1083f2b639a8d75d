/*
 * BMP. stb_image lacks run lengths, misreads some palettes and is slow on plain rows, so those are
 * read here. It gets only files with unusual bit masks, behind a header that is rewritten into a
 * form that it always understands.
 */
#include <stdlib.h>

#include "codec/common/stb_read.h"

/* Offsets from the start of the file. */
enum {
    AT_PIXELS_OFFSET = 10,
    AT_INFO = 14, /* The second header, which starts with its own size. */
    AT_WIDTH = 18,
    AT_HEIGHT = 22,
    AT_PLANES = 26,
    AT_DEPTH = 28,
    AT_COMPRESSION = 30,
    AT_DENSITY = 38,
    AT_MASKS = 54,
    AT_ALPHA_MASK = 66,
    AT_COLOR_SPACE = 70,
    AT_PROFILE_OFFSET = 126,
    AT_PROFILE_SIZE = 130
};

/* Sizes of the second header. */
enum {
    INFO_OS2 = 12,
    INFO_WITH_ALPHA = 56,
    INFO_V4 = 108,
    INFO_V5 = 124
};

enum compression {
    PLAIN,
    RUNS_8,
    RUNS_4,
    MASKS,
    MASKS_WITH_ALPHA = 6
};

struct bmp {
    uint8_t head[AT_INFO + INFO_V5]; /* Zero where the file's headers are shorter. */
    uint32_t info_size, width, height, depth, compression;
    bool top_down, has_alpha;
    struct bytes palette, pixels;
};

static struct bmp parse(struct bytes file)
{
    struct bmp bmp = {0};
    memcpy(bmp.head, file.data, min_size(file.size, AT_WIDTH));
    bmp.info_size = load_le32(bmp.head + AT_INFO);
    const uint64_t info_end = AT_INFO + (uint64_t)bmp.info_size;
    memcpy(bmp.head, file.data, min_size(min_size(file.size, info_end), sizeof bmp.head));
    if (bmp.info_size == INFO_OS2) {
        bmp.width = load_le16(bmp.head + AT_WIDTH);
        bmp.height = load_le16(bmp.head + AT_WIDTH + 2);
        bmp.depth = load_le16(bmp.head + AT_WIDTH + 6);
    } else {
        const int64_t height = (int32_t)load_le32(bmp.head + AT_HEIGHT);
        bmp.width = load_le32(bmp.head + AT_WIDTH);
        bmp.height = (uint32_t)llabs(height);
        bmp.top_down = height < 0;
        bmp.depth = load_le16(bmp.head + AT_DEPTH);
        bmp.compression = load_le32(bmp.head + AT_COMPRESSION);
    }

    /* The masks lie at one offset, whether inside the header or after it. */
    const bool fourth = bmp.compression == MASKS_WITH_ALPHA || bmp.info_size >= INFO_WITH_ALPHA;
    const struct bytes masks = bytes_slice(file, AT_MASKS, fourth ? 16 : 12);
    if (masks.data)
        memcpy(bmp.head + AT_MASKS, masks.data, masks.size);
    if (bmp.compression == MASKS_WITH_ALPHA)
        bmp.compression = MASKS;
    bmp.has_alpha =
        load_le32(bmp.head + AT_ALPHA_MASK) != 0 && (bmp.compression == MASKS || bmp.depth == 32);

    const uint32_t pixels_offset = load_le32(bmp.head + AT_PIXELS_OFFSET);
    bmp.palette = bytes_slice(file, info_end, pixels_offset - info_end);
    bmp.pixels = bytes_from(file, pixels_offset);
    return bmp;
}

static bool is_supported(const struct bmp *bmp)
{
    const uint32_t depth = bmp->depth;
    switch (bmp->compression) {
    case PLAIN:
        return depth == 24 || (depth >= 1 && depth <= 32 && (depth & (depth - 1)) == 0);
    case RUNS_8:
        return depth == 8;
    case RUNS_4:
        return depth == 4;
    case MASKS:
        return depth == 16 || depth == 32;
    default:
        return false;
    }
}

static bool needs_masks(const struct bmp *bmp)
{
    const uint8_t *masks = bmp->head + AT_MASKS;
    const bool whole_bytes = bmp->compression == PLAIN
                                 ? !bmp->has_alpha
                                 : load_le32(masks) == 0xff0000 && load_le32(masks + 4) == 0xff00 &&
                                       load_le32(masks + 8) == 0xff &&
                                       load_le32(masks + 12) == 0xff000000 * bmp->has_alpha;
    return bmp->depth == 16 || (bmp->depth == 32 && !whole_bytes);
}

/* Indices beyond the file's palette are black. Returns whether every colour is gray. */
static bool read_palette(const struct bmp *bmp, struct rgba colors[256])
{
    const size_t step = bmp->info_size == INFO_OS2 ? 3 : 4;
    bool gray = true;
    memset(colors, 0, 256 * sizeof *colors);
    for (size_t i = 0; i < min_size(bmp->palette.size / step, 1U << bmp->depth); i++) {
        const uint8_t *bgr = bmp->palette.data + i * step;
        colors[i] = (struct rgba){bgr[2], bgr[1], bgr[0], 255};
        gray = gray && bgr[0] == bgr[1] && bgr[1] == bgr[2];
    }
    return gray;
}

static bool probe(const struct reading *reading, struct header *header)
{
    const struct bmp bmp = parse(reading->file);
    if (bmp.info_size < INFO_OS2 || bmp.info_size > INFO_V5 ||
        reading->file.size < AT_INFO + bmp.info_size ||
        (bmp.depth <= 8 && bmp.depth > 0 && !bmp.palette.data))
        return reading_damaged(reading, "its header is cut off or invalid");
    if (!is_supported(&bmp))
        return reading_unsupported(reading, "this compression or bit depth");

    header_name_decoder(header, needs_masks(&bmp) ? "stb_image" : "rasterd");
    if (needs_masks(&bmp))
        header->decoder_bytes = (size_t)bmp.width * bmp.height * 4;
    header->density = density_of(load_le32(bmp.head + AT_DENSITY),
                                 load_le32(bmp.head + AT_DENSITY + 4), METERS_PER_INCH);
    struct rgba colors[256];
    const int channels = bmp.depth > 8 ? 3 + bmp.has_alpha : read_palette(&bmp, colors) ? 1 : 3;
    if (!header_add_page(reading, header, page_of(bmp.width, bmp.height, channels, PAGE_LOSSLESS)))
        return false;
    /* The tag for an embedded profile, "MBED", as it is stored. */
    if (memcmp(bmp.head + AT_COLOR_SPACE, "DEBM", 4) != 0)
        return true;
    const struct bytes icc =
        bytes_slice(reading->file, AT_INFO + (uint64_t)load_le32(bmp.head + AT_PROFILE_OFFSET),
                    load_le32(bmp.head + AT_PROFILE_SIZE));
    header->icc = BROKEN_ICC;
    return header_keep_tag(reading, icc.data, icc.size, &header->icc);
}

static bool decode_masked(const struct reading *reading, const struct bmp *bmp, struct image image)
{
    uint8_t head[AT_INFO + INFO_V4] = {
        'B', 'M', [AT_PIXELS_OFFSET] = sizeof head, [AT_INFO] = INFO_V4, [AT_PLANES] = 1};
    store_le32(head + AT_WIDTH, bmp->width);
    store_le32(head + AT_HEIGHT, bmp->top_down ? -bmp->height : bmp->height);
    store_le32(head + AT_DEPTH, bmp->depth);
    store_le32(head + AT_COMPRESSION, bmp->compression);
    for (int at = AT_MASKS; bmp->compression == MASKS && at <= AT_ALPHA_MASK; at += 4) {
        /* stb takes at most 8 bits a channel, so a deeper mask loses its lowest. */
        uint32_t mask = load_le32(bmp->head + at);
        while (__builtin_popcount(mask) > 8)
            mask &= mask - 1;
        store_le32(head + at, mask);
    }
    return stb_decode(reading, (struct bytes){head, sizeof head}, bmp->pixels, image);
}

struct painter {
    struct image image;
    bool top_down;
    uint32_t depth;
    struct rgba colors[256];
    int x, y;
};

static uint8_t *current_row(const struct painter *painter)
{
    const struct image image = painter->image;
    return image_row(image, painter->top_down ? painter->y : image.height - 1 - painter->y);
}

/* Paints `count` packed indices, which start over after `period`, as far as the row goes. */
static void paint(struct painter *painter, const uint8_t *indices, int count, int period)
{
    const struct image image = painter->image;
    const uint32_t depth = painter->depth;
    count = min_int(count, image.width - painter->x);
    uint8_t *to = current_row(painter) + painter->x * image.channels;
    for (int i = 0, next = 0; i < count; i++, to += image.channels) {
        const uint32_t bit = (uint32_t)next * depth;
        const struct rgba *color =
            &painter->colors[indices[bit / 8] >> (8 - depth - bit % 8) & ((1U << depth) - 1)];
        if (image.channels == 1)
            *to = color->red;
        else
            memcpy(to, color, 3);
        next = next + 1 == period ? 0 : next + 1;
    }
    painter->x += count;
}

/* Pairs of bytes: a count and what to repeat, or 0 and a command. Returns whether they all came. */
static bool paint_runs(struct painter *painter, struct bytes data)
{
    enum {
        END_OF_ROW,
        END_OF_IMAGE,
        JUMP
    };
    const int depth = (int)painter->depth;
    while (data.size >= 2 && painter->y < painter->image.height) {
        const int count = data.data[0], command = data.data[1];
        const size_t extra = count > 0 || command < JUMP ? 0
                             : command == JUMP           ? 2
                                               : 2 * (size_t)divide_up(command * depth, 16);
        if (data.size < 2 + extra)
            return false;
        if (count > 0) {
            paint(painter, data.data + 1, count, 8 / depth);
        } else if (command == END_OF_ROW) {
            painter->x = 0;
            painter->y++;
        } else if (command == END_OF_IMAGE) {
            return true;
        } else if (command == JUMP) {
            painter->x = min_int(painter->x + data.data[2], painter->image.width);
            painter->y += data.data[3];
        } else {
            paint(painter, data.data + 2, command, command);
        }
        data = bytes_from(data, 2 + extra);
    }
    return painter->y + (painter->x == painter->image.width) >= painter->image.height;
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    (void)header;
    (void)reduction;
    const struct bmp bmp = parse(reading->file);
    const bool has_runs = bmp.compression == RUNS_8 || bmp.compression == RUNS_4;
    const size_t row_size = align_up((size_t)bmp.width * bmp.depth, 8) / 8;
    const size_t stride = align_up(row_size, 4);
    if (!has_runs && bmp.pixels.size < stride * (bmp.height - 1) + row_size &&
        !reading_incomplete(reading, "it ends early"))
        return false;
    if (needs_masks(&bmp))
        return decode_masked(reading, &bmp, pages[0]);

    struct painter painter = {.image = pages[0], .top_down = bmp.top_down, .depth = bmp.depth};
    if (bmp.depth <= 8)
        read_palette(&bmp, painter.colors);
    if (has_runs)
        return paint_runs(&painter, bmp.pixels) || reading_incomplete(reading, "it ends early");
    struct lookup lookup;
    if (bmp.depth <= 8)
        lookup_init(&lookup, painter.colors, (int)bmp.depth, pages[0].channels);
    for (; painter.y < pages[0].height; painter.y++) {
        const struct bytes row = bytes_slice(bmp.pixels, stride * (size_t)painter.y, row_size);
        if (row.data && bmp.depth > 8)
            row_swap_colors(current_row(&painter), pages[0].channels, row.data, (int)bmp.depth / 8,
                            pages[0].width);
        else if (row.data)
            row_look_up(&lookup, current_row(&painter), row.data, pages[0].width);
    }
    return true;
}

const struct reader bmp_reader = {probe, decode};
