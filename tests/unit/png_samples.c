#include "tests/unit/png_samples.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <math.h>
#include <zopfli/zopfli.h>
#define ZLIB_CONST
#include <zlib.h>

#include "codec/png/filter.h"
#include "codec/png/run_deflate.h"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_image_write.h>

/* Lines of letters, of which there are 23, on a background that has the judge's colour key. */
static int screenshot_sample(int x, int y, int channel)
{
    const uint32_t letter = ((uint32_t)(x / 8 * 131 + y / 20 * 977) * 2654435761U >> 16) % 29;
    const uint32_t ink = (letter * 97 + (uint32_t)(x % 8 * 13 + y % 20 * 7)) * 2654435761U >> 24;
    return letter < 23 && y % 20 < 11 && x % 8 < 6 && x % 400 < 280 && ink > 128 ? (int)ink
                                                                                 : 10 + channel;
}

static int motif_sample(enum motif motif, int x, int y, int channel)
{
    const double wave = sin(x / 31.0 + channel) * cos(y / 23.0 + x / 170.0);
    switch (motif) {
    case MOTIF_PHOTO:
        return (int)(128 + 100 * wave) + g_random_int_range(-3, 4);
    case MOTIF_SCREENSHOT:
        return screenshot_sample(x, y, channel);
    case MOTIF_EDGES:
        return fabs(wave - 0.3) < 0.02 && g_random_int_range(0, 8) ? 255 : 0;
    case MOTIF_GRADIENT:
        return x * (channel + 2) / 3 + y / 4;
    case MOTIF_NOISE:
        return g_random_int_range(0, 256);
    default:
        return 10 + channel;
    }
}

struct image paint_motif(enum motif motif, struct shape shape)
{
    const size_t size = shape_stride(shape) * (size_t)shape.height;
    const struct image image = image_at(memset(g_malloc(size), 0xA5, size), shape);
    for (int y = 0; y < shape.height; y++)
        for (int i = 0; i < shape.width * shape.channels; i++)
            image_row(image, y)[i] =
                (uint8_t)motif_sample(motif, i / shape.channels, y, i % shape.channels);
    return image;
}

static int sample_at(struct image image, int i, int y)
{
    return i < 0 || y < 0 ? 0 : image_row(image, y)[i];
}

GByteArray *filter_rows(struct image image, int filter)
{
    const int size = image.width * image.channels;
    GByteArray *rows =
        g_byte_array_set_size(g_byte_array_new(), (guint)((1 + size) * image.height));
    uint8_t *out = rows->data;
    for (int y = 0; y < image.height; y++) {
        const int chosen = filter < 0 ? g_random_int_range(0, PNG_FILTER_PAETH + 1) : filter;
        *out++ = (uint8_t)chosen;
        for (int i = 0; i < size; i++) {
            const int left = sample_at(image, i - image.channels, y),
                      above = sample_at(image, i, y - 1);
            const int predictions[] = {
                0, left, above, (left + above) / 2,
                stbiw__paeth(left, above, sample_at(image, i - image.channels, y - 1))};
            *out++ = (uint8_t)(sample_at(image, i, y) - predictions[chosen]);
        }
    }
    return rows;
}

static size_t by_zlib(struct bytes rows, GByteArray *out, int level, int strategy,
                      size_t between_flushes)
{
    static const int flushes[] = {Z_SYNC_FLUSH, Z_PARTIAL_FLUSH, Z_BLOCK, Z_FULL_FLUSH};
    z_stream deflater = {.next_in = rows.data, .next_out = out->data, .avail_out = out->len};
    deflateInit2(&deflater, level, Z_DEFLATED, MAX_WBITS, 8, strategy);
    for (int i = 0; rows.size - deflater.total_in > between_flushes; i++) {
        deflater.avail_in = (uInt)between_flushes;
        deflate(&deflater, flushes[i % 4]);
        deflateParams(&deflater, i % 7, i % 5 == 3 ? Z_FIXED : Z_DEFAULT_STRATEGY);
    }
    deflater.avail_in = (uInt)(rows.size - deflater.total_in);
    deflate(&deflater, Z_FINISH);
    deflateEnd(&deflater);
    return deflater.total_out;
}

static size_t by_libdeflate(struct bytes rows, GByteArray *out, int level)
{
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(level);
    const size_t size =
        libdeflate_zlib_compress(deflater, rows.data, rows.size, out->data, out->len);
    libdeflate_free_compressor(deflater);
    return size;
}

static size_t by_isal(struct bytes rows, GByteArray *out, int level)
{
    static uint8_t tables[ISAL_DEF_LVL3_DEFAULT];
    struct isal_zstream *deflater = &(struct isal_zstream){0};
    isal_deflate_init(deflater);
    deflater->next_in = (uint8_t *)rows.data;
    deflater->avail_in = (uint32_t)rows.size;
    deflater->next_out = out->data;
    deflater->avail_out = out->len;
    deflater->level = (uint32_t)level;
    deflater->level_buf = tables;
    deflater->level_buf_size = ISAL_DEF_LVL3_DEFAULT;
    deflater->gzip_flag = IGZIP_ZLIB;
    deflater->end_of_stream = 1;
    isal_deflate(deflater);
    return deflater->total_out;
}

/* For the compressors that allocate their own output. */
static size_t by_others(struct bytes rows, GByteArray *out, enum compressor compressor)
{
    uint8_t *stream = NULL;
    size_t size = 0;
    if (compressor == BY_ZOPFLI) {
        ZopfliOptions options;
        ZopfliInitOptions(&options);
        options.numiterations = 1;
        ZopfliCompress(&options, ZOPFLI_FORMAT_ZLIB, rows.data, rows.size, &stream, &size);
    } else if (compressor == BY_STB) {
        int written = 0;
        stream = stbi_zlib_compress((uint8_t *)rows.data, (int)rows.size, &written, 8);
        size = (size_t)written;
    } else {
        stream = run_deflate(rows, &size);
    }
    memcpy(out->data, stream, size);
    free(stream);
    return size;
}

GByteArray *compress_rows(struct bytes rows, enum compressor compressor, int setting)
{
    GByteArray *out = g_byte_array_set_size(g_byte_array_new(), (guint)(2 * rows.size + 1000));
    size_t size;
    if (compressor == BY_ZLIB)
        size = by_zlib(rows, out, setting % 10, setting / 10, SIZE_MAX);
    else if (compressor == BY_ZLIB_FLUSHES)
        size = by_zlib(rows, out, 6, Z_DEFAULT_STRATEGY, (size_t)setting);
    else if (compressor == BY_LIBDEFLATE)
        size = by_libdeflate(rows, out, setting);
    else if (compressor == BY_ISAL)
        size = by_isal(rows, out, setting);
    else
        size = by_others(rows, out, compressor);
    return g_byte_array_set_size(out, (guint)size);
}
