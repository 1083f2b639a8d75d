#include "codec/heif/hevc.h"

#include <libde265/de265.h>
#include <pthread.h>
#include <stdatomic.h>

#include "codec/heif/boxes.h"

enum {
    SPAN = 512,         /* Pixels converted at a time. */
    AT_LENGTH_SIZE = 21 /* In the hvcC box. Its lists of parameter sets follow. */
};

/* The page, seen as the file stores it. */
struct sheet {
    uint8_t *origin;
    ptrdiff_t across, down; /* Bytes to the next pixel, and to the next row. */
    int width, height;
};

struct grid {
    struct bytes file;
    uint32_t id;
    bool is_one_picture, rough;
    struct sheet sheet;
    int columns, count, tile_width, tile_height;
    int threads_per_tile; /* Or 0, to decode on the thread that takes it. */
    atomic_int next;      /* The first tile that no thread has taken. */
    atomic_bool failed;
};

static void undo_quarter_turn(struct sheet *sheet)
{
    *sheet = (struct sheet){sheet->origin + (sheet->height - 1) * sheet->down, -sheet->down,
                            sheet->across, sheet->height, sheet->width};
}

static void undo_mirroring(struct sheet *sheet, bool left_to_right)
{
    ptrdiff_t *step = left_to_right ? &sheet->across : &sheet->down;
    sheet->origin += ((left_to_right ? sheet->width : sheet->height) - 1) * *step;
    *step = -*step;
}

static void undo_turns(const struct item *item, struct sheet *sheet)
{
    for (int i = item->property_count - 1; i >= 0; i--) {
        struct box box = item->properties[i];
        if (strcmp(box.type, "imir") == 0)
            undo_mirroring(sheet, box_take(&box.content, 1) & 1);
        else if (strcmp(box.type, "irot") == 0)
            for (uint64_t turns = box_take(&box.content, 1) & 3; turns > 0; turns--)
                undo_quarter_turn(sheet);
    }
}

static bool has(const struct item *item, const char *property)
{
    return item_property(item, property, LITERAL("")).size > 0;
}

/* From a picture's samples to 8-bit RGB. */
struct matrix {
    float black, luma_gain, neutral;
    float red_from_cr, green_from_cb, green_from_cr, blue_from_cb;
};

/* The item's nclx box outranks what the picture itself says. The codes are those of ITU-T H.273. */
static bool find_matrix(const struct item *item, const struct de265_image *picture,
                        struct matrix *matrix)
{
    const struct bytes nclx = bytes_slice(item_property(item, "colr", LITERAL("nclx")), 8, 3);
    const int code =
        nclx.data ? (int)load_be16(nclx.data) : de265_get_image_matrix_coefficients(picture);
    const bool full = nclx.data ? nclx.data[2] >> 7 : de265_get_image_full_range_flag(picture);
    const float red = code == 1 ? 0.2126f : code == 9 ? 0.2627f : 0.299f;
    const float blue = code == 1 ? 0.0722f : code == 9 ? 0.0593f : 0.114f;

    const int depth = de265_get_bits_per_pixel(picture, 0);
    const float unit = (float)(1 << depth) / 256, largest = (float)(1 << depth) - 1;
    const float chroma_gain = 2 * 255 / (full ? largest : 224 * unit);
    *matrix = (struct matrix){
        .black = full ? 0 : 16 * unit,
        .luma_gain = 255 / (full ? largest : 219 * unit),
        .neutral = 128 * unit,
        .red_from_cr = chroma_gain * (1 - red),
        .green_from_cb = chroma_gain * blue * (1 - blue) / (1 - red - blue),
        .green_from_cr = chroma_gain * red * (1 - red) / (1 - red - blue),
        .blue_from_cb = chroma_gain * (1 - blue),
    };
    return (code == 1 || code == 2 || code == 5 || code == 6 || code == 9) &&
           de265_get_chroma_format(picture) != de265_chroma_mono &&
           de265_get_bits_per_pixel(picture, 1) == depth;
}

struct plane {
    const uint8_t *samples;
    int stride;
    bool deep, half_width, half_height;
};

static struct plane plane_of(const struct de265_image *picture, int channel)
{
    const enum de265_chroma chroma = de265_get_chroma_format(picture);
    struct plane plane = {.deep = de265_get_bits_per_pixel(picture, channel) > 8,
                          .half_width = channel > 0 && chroma != de265_chroma_444,
                          .half_height = channel > 0 && chroma == de265_chroma_420};
    plane.samples = de265_get_image_plane(picture, channel, &plane.stride);
    return plane;
}

static inline void widen(float *restrict to, const uint8_t *restrict from, size_t count, bool deep,
                         size_t repeats)
{
    for (size_t i = 0; i < (count + repeats - 1) / repeats; i++)
        for (size_t k = 0; k < repeats; k++)
            to[repeats * i + k] = deep ? ((const uint16_t *)from)[i] : from[i];
}

/* A chroma sample serves each pixel that it covers, as in libheif. */
static inline void load_span(float *to, struct plane plane, int x, int y, size_t count)
{
    const uint8_t *from = plane.samples + (ptrdiff_t)(y >> plane.half_height) * plane.stride +
                          (x >> plane.half_width << plane.deep);
    if (plane.half_width)
        plane.deep ? widen(to, from, count, true, 2) : widen(to, from, count, false, 2);
    else
        plane.deep ? widen(to, from, count, true, 1) : widen(to, from, count, false, 1);
}

VECTORIZED static void convert_span(uint8_t *restrict rgb, const struct plane planes[3],
                                    struct matrix matrix, int x, int y, size_t count)
{
    float samples[3][SPAN];
    for (int c = 0; c < 3; c++)
        load_span(samples[c], planes[c], x, y, count);
    int levels[3][SPAN];
    for (size_t i = 0; i < count; i++) {
        const float luma = (samples[0][i] - matrix.black) * matrix.luma_gain + 0.5f;
        const float cb = samples[1][i] - matrix.neutral, cr = samples[2][i] - matrix.neutral;
        levels[0][i] = clamp_int((int)(luma + matrix.red_from_cr * cr), 0, 255);
        levels[1][i] =
            clamp_int((int)(luma - matrix.green_from_cb * cb - matrix.green_from_cr * cr), 0, 255);
        levels[2][i] = clamp_int((int)(luma + matrix.blue_from_cb * cb), 0, 255);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < 3; c++)
            rgb[3 * i + c] = (uint8_t)levels[c][i];
}

/* Tiles have one size, and those of the last row and column may reach beyond the sheet. */
static bool place_tile(const struct grid *grid, int index, const struct item *item,
                       const struct de265_image *picture)
{
    const struct sheet sheet = grid->sheet;
    const int width = de265_get_image_width(picture, 0),
              height = de265_get_image_height(picture, 0);
    struct matrix matrix;
    if (width != grid->tile_width || height != grid->tile_height ||
        !find_matrix(item, picture, &matrix))
        return false;

    const struct plane planes[] = {plane_of(picture, 0), plane_of(picture, 1),
                                   plane_of(picture, 2)};
    const int left = index % grid->columns * width, top = index / grid->columns * height;
    const int right = min_int(left + width, sheet.width),
              bottom = min_int(top + height, sheet.height);
    for (int x = left; x < right; x += SPAN) {
        const int count = min_int(SPAN, right - x);
        for (int y = top; y < bottom; y++) {
            uint8_t span[3 * SPAN], *to = sheet.origin + x * sheet.across + y * sheet.down;
            convert_span(sheet.across == 3 ? to : span, planes, matrix, x - left, y - top,
                         (size_t)count);
            if (sheet.across != 3)
                row_spread(to, sheet.across, span, 3, count);
        }
    }
    return true;
}

/* Takes a NAL unit, which starts with its size, off `rest`. */
static bool push_unit(de265_decoder_context *decoder, struct bytes *rest, size_t size_bytes)
{
    const uint64_t size = box_take(rest, size_bytes);
    const struct bytes unit = bytes_slice(*rest, 0, size);
    *rest = bytes_from(*rest, size);
    return unit.size > 0 && unit.size <= INT32_MAX &&
           de265_push_NAL(decoder, unit.data, (int)unit.size, 0, NULL) == DE265_OK;
}

static bool push_item(de265_decoder_context *decoder, const struct item *item)
{
    struct bytes rest = bytes_from(item_property(item, "hvcC", LITERAL("")), AT_LENGTH_SIZE);
    bool ok = rest.size > 0;
    const size_t size_bytes = (box_take(&rest, 1) & 3) + 1;
    for (uint64_t lists = box_take(&rest, 1); ok && lists > 0; lists--)
        for (uint64_t units = box_take(&rest, 3) & 0xffff; ok && units > 0; units--)
            ok = push_unit(decoder, &rest, 2);
    for (rest = item->data; ok && rest.size > 0;)
        ok = push_unit(decoder, &rest, size_bytes);
    return ok && de265_flush_data(decoder) == DE265_OK;
}

static bool read_tile(const struct grid *grid, int index, struct item *item)
{
    if (grid->is_one_picture)
        return item_read(grid->file, grid->id, item);
    return item_read(grid->file, item_part(grid->file, grid->id, (uint32_t)index), item) &&
           !has(item, "clap") && !has(item, "irot") && !has(item, "imir");
}

/* Each tile gets a new decoder, so that none can lean on another's parameters. */
static bool decode_tile(const struct grid *grid, int index)
{
    struct item item;
    de265_decoder_context *decoder = read_tile(grid, index, &item) ? de265_new_decoder() : NULL;
    if (!decoder)
        return false;
    /* A still is predicted from unfiltered samples, so leaving these out starts no drift. */
    de265_set_parameter_bool(decoder, DE265_DECODER_PARAM_DISABLE_DEBLOCKING, grid->rough);
    de265_set_parameter_bool(decoder, DE265_DECODER_PARAM_DISABLE_SAO, grid->rough);
    bool ok = (grid->threads_per_tile == 0 ||
               de265_start_worker_threads(decoder, grid->threads_per_tile) == DE265_OK) &&
              push_item(decoder, &item);
    const struct de265_image *picture = NULL;
    for (int more = 1; ok && more && !picture; picture = de265_peek_next_picture(decoder))
        ok = de265_decode(decoder, &more) == DE265_OK;
    ok = ok && picture && de265_get_warning(decoder) == DE265_OK &&
         place_tile(grid, index, &item, picture);
    de265_free_decoder(decoder);
    return ok;
}

static void *decode_tiles(void *context)
{
    struct grid *grid = context;
    for (int index; !grid->failed && (index = grid->next++) < grid->count;)
        if (!decode_tile(grid, index))
            grid->failed = true;
    return NULL;
}

/* Whether the tiles are as many as fill the sheet. The data of a grid is 8 or 12 bytes long. */
static bool measure_tiles(struct grid *grid, struct bytes layout)
{
    int rows = 1;
    grid->columns = 1;
    if (!grid->is_one_picture) {
        if ((layout.size != 8 && layout.size != 12) || layout.data[0] != 0)
            return false;
        rows += layout.data[2];
        grid->columns += layout.data[3];
    }
    grid->count = rows * grid->columns;
    struct item first;
    if (!read_tile(grid, 0, &first))
        return false;
    struct bytes size = bytes_from(item_property(&first, "ispe", LITERAL("")), 4);
    grid->tile_width = (int)min_size(box_take(&size, 4), UINT16_MAX);
    grid->tile_height = (int)min_size(box_take(&size, 4), UINT16_MAX);
    return grid->tile_width > 0 && grid->tile_height > 0 &&
           divide_up(grid->sheet.width, grid->tile_width) == grid->columns &&
           divide_up(grid->sheet.height, grid->tile_height) == rows;
}

bool hevc_decode(const struct reading *reading, struct reduction reduction, struct image image)
{
    const struct bytes file = reading->file;
    const uint32_t id = item_primary(file);
    struct item item;
    if (!item_read(file, id, &item) || has(&item, "clap"))
        return false;
    struct grid grid = {
        .file = file,
        .id = id,
        .is_one_picture = has(&item, "hvcC"),
        .rough = reduction.rough,
        .sheet = {image.pixels, 3, (ptrdiff_t)image.stride, image.width, image.height}};
    if (reading->options->autorotate)
        undo_turns(&item, &grid.sheet);
    if (!measure_tiles(&grid, item.data))
        return false;

    if (grid.count == 1 && reading->spare_cores > 0)
        grid.threads_per_tile = 1 + reading->spare_cores;
    pthread_t threads[MAX_SPARE_CORES];
    int started = 0;
    while (started < min_int(reading->spare_cores, grid.count - 1) &&
           pthread_create(&threads[started], NULL, decode_tiles, &grid) == 0)
        started++;
    decode_tiles(&grid);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return !grid.failed;
}
