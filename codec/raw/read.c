/*
 * Camera raw and DNG, by LibRaw. The daemon decodes the camera's preview instead, if that will do.
 */
#include <libraw.h>

#include "codec/metadata/metadata.h"
#include "codec/reader.h"

/* OpenMP's, if LibRaw has been built with it. */
void omp_set_num_threads(int count) __attribute__((weak));

#if LIBRAW_VERSION >= LIBRAW_MAKE_VERSION(0, 22, 0)
typedef INT64 damage_offset;
#else
typedef int damage_offset;
#endif

enum {
    /* LibRaw's own, and the tiles of each thread that interpolates colours. */
    BASE_BYTES = (8 << 20) * (2 + MAX_SPARE_CORES),
    /* Four samples of 16 bits, and then the three that are delivered. */
    BYTES_PER_PIXEL = 8 + 6
};

static bool succeeded(const struct reading *reading, int status)
{
    if (status == LIBRAW_FILE_UNSUPPORTED || status == LIBRAW_NOT_IMPLEMENTED)
        return reading_unsupported(reading, "this camera or compression");
    if (status == LIBRAW_IO_ERROR)
        return reading_damaged(reading, "it ends early");
    return status == LIBRAW_SUCCESS || reading_damaged(reading, libraw_strerror(status));
}

static void close_raw(void *data)
{
    libraw_close(*(libraw_data_t **)data);
}

/* NULL on failure. It lives in the reading's pool. */
static libraw_data_t *open_raw(const struct reading *reading)
{
    libraw_data_t **raw =
        pool_alloc_with_cleanup(reading->pool, sizeof(void *), close_raw, reading->error);
    if (!raw)
        return NULL;
    *raw = libraw_init(0);
    const int status =
        *raw ? libraw_open_buffer(*raw, (void *)reading->file.data, reading->file.size)
             : LIBRAW_UNSUFFICIENT_MEMORY;
    return succeeded(reading, status) ? *raw : NULL;
}

/* LibRaw's bits are for mirroring across, mirroring down and transposing. */
static int orientation_of(const libraw_data_t *raw)
{
    static const int by_flip[] = {1, 2, 4, 3, 5, 8, 6, 7};
    return by_flip[raw->sizes.flip & 7];
}

/* As it would be developed, before turning. This leaves `raw` unfit to be developed. */
static struct shape developed_shape(libraw_data_t *raw, bool half_size)
{
    raw->params.user_flip = 0;
    raw->params.half_size = half_size;
    libraw_adjust_sizes_info_only(raw);
    return (struct shape){raw->sizes.iwidth, raw->sizes.iheight, raw->idata.colors == 1 ? 1 : 3};
}

/* Each group of four sensors then gives a pixel, without interpolation. */
static bool takes_half_size(const struct reading *reading)
{
    return reading->options->scale > 0 && reading->options->scale <= 0.5;
}

/* LibRaw gives a copy, in which it has set the first marker, and does not say where it was. */
static void find_preview(const struct reading *reading, libraw_data_t *raw, struct header *header)
{
    const size_t marker = 2;
    if (libraw_unpack_thumb(raw) != LIBRAW_SUCCESS ||
        raw->thumbnail.tformat != LIBRAW_THUMBNAIL_JPEG || raw->thumbnail.tlength <= marker)
        return;
    const struct bytes rest = {reading->file.data + marker, reading->file.size - marker};
    const uint8_t *found = memmem(rest.data, rest.size, raw->thumbnail.thumb + marker,
                                  raw->thumbnail.tlength - marker);
    header->preview_offset = found ? (size_t)(found - rest.data) : 0;
    header->preview_size = found ? raw->thumbnail.tlength : 0;
}

static bool add_page(const struct reading *reading, libraw_data_t *raw, struct header *header)
{
    const struct shape shape = developed_shape(raw, takes_half_size(reading));
    const size_t sensors = (size_t)raw->sizes.raw_width * raw->sizes.raw_height;
    /* Data that is no mosaic has four samples a pixel. Stretching or turning takes a copy. */
    const size_t copies = raw->sizes.pixel_aspect != 1 || raw->rawdata.ioparams.fuji_width ? 2 : 1;
    header_name_decoder(header, "libraw");
    header->depth = 16;
    header->decoder_bytes = BASE_BYTES + sensors * (raw->idata.filters ? 4 : 12) +
                            copies * BYTES_PER_PIXEL * shape_pixels(shape);
    /* The limit on pixels is for what is unpacked, too. */
    const struct page unpacked = page_of(raw->sizes.raw_width, raw->sizes.raw_height, 1, 0);
    return header_add_page(reading, &(struct header){0}, unpacked) &&
           header_add_page(reading, header,
                           page_of((uint32_t)shape.width, (uint32_t)shape.height, shape.channels,
                                   page_depth_flags(reading, header->depth, false)));
}

static bool probe(const struct reading *reading, struct header *header)
{
    libraw_data_t *raw = open_raw(reading);
    if (!raw)
        return false;
    const int orientation = orientation_of(raw);
    if (!add_page(reading, raw, header))
        return false;
    header->pages[0].frame.orientation = orientation;
    /* This comes last, because LibRaw forgets the whole file if its preview is damaged. */
    if (reading->options->scale == 0)
        find_preview(reading, raw, header);
    if (!reading->options->keep_metadata && !reading->options->describe)
        return true;

    /* Most raw files are TIFF files, whose first directory is their EXIF. */
    struct carrier carrier = {.pool = reading->pool, .error = reading->error};
    const bool ok = exif_for_output(reading->file, &carrier, &header->exif);
    header->left_out = carrier.left_out;
    return ok;
}

/* LibRaw carries on after data that is wrong or missing, and reports it here. */
static void note_damage(void *damaged, const char *file, const damage_offset offset)
{
    (void)file, (void)offset;
    *(bool *)damaged = true;
}

static bool copy_result(const struct reading *reading, const libraw_processed_image_t *result,
                        struct image page)
{
    const size_t row_size = (size_t)result->width * result->colors * result->bits / 8;
    if (result->height != page.height || row_size != (size_t)page.width * (size_t)page.channels)
        return reading_unsupported(reading, "this layout of sensors");
    for (int y = 0; y < page.height; y++)
        memcpy(image_row(page, y), result->data + row_size * (size_t)y, row_size);
    return true;
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    (void)reduction;
    libraw_data_t *raw = open_raw(reading);
    if (!raw)
        return false;
    bool damaged = false;
    libraw_set_dataerror_handler(raw, note_damage, &damaged);
    raw->params.user_flip = 0;
    raw->params.half_size = takes_half_size(reading);
    raw->params.use_camera_wb = 1;
    raw->params.output_bps = header->pages[0].flags & PAGE_WIDE ? 16 : 8;
    raw->params.gamm[0] = 1 / 2.4; /* The curve of sRGB. */
    raw->params.gamm[1] = 12.92;
    if (omp_set_num_threads)
        omp_set_num_threads(1 + reading->spare_cores);
    if (!succeeded(reading, libraw_unpack(raw)) ||
        (damaged && !reading_incomplete(reading, "its data is wrong")) ||
        !succeeded(reading, libraw_dcraw_process(raw)))
        return false;

    int status = LIBRAW_SUCCESS;
    libraw_processed_image_t *result = libraw_dcraw_make_mem_image(raw, &status);
    if (!result)
        return reading_damaged(reading, libraw_strerror(status));
    const bool ok = copy_result(reading, result, pages[0]);
    libraw_dcraw_clear_mem(result);
    return ok;
}

const struct reader raw_reader = {probe, decode};
