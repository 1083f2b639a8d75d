#include "tests/unit/jpeg_judge.h"

#include <math.h>

#include "codec/jpeg/avx2/avx2.h"
#include "codec/jpeg/header.h"
#include "tests/unit/jpeg_on_host.h"

/* Nothing may depend on what memory held before. */
static void *dirty_memory(struct pool *pool, size_t size)
{
    struct error error;
    return memset(pool_alloc_raw(pool, size, &error), 0xA5, size);
}

/* The host and the kernels share their memory here, so nothing is copied between them. */
static bool read_progressive(const struct jpeg_decoding *decoding, const struct jpeg_scan *scan,
                             struct pool *pool)
{
    struct progressive_reading reading;
    progressive_reading_init(&reading, scan,
                             dirty_memory(pool, progressive_reading_init(&reading, scan, NULL)));
    reading.dc = decoding->dc;
    if (!gather_first_scans(&reading, NULL))
        return false;

    const size_t blocks = (size_t)reading.grid.blocks;
    const size_t data_size = reading.word_count * sizeof *reading.shared.words;
    reading.shared.words = memcpy(dirty_memory(pool, data_size), reading.shared.words, data_size);
    memset(reading.shared.nonzero, 0, blocks * sizeof *reading.shared.nonzero);
    memset(decoding->blocks, 0, blocks * sizeof *decoding->blocks);
    const struct progressive_decoding kernels = {
        reading.grid, reading.shared, reading.interval_count, decoding->blocks, decoding->rejected};
    host_read_first_scans(&kernels);
    if (*kernels.rejected || !read_other_scans(&reading, NULL))
        return false;
    if (reading.refines)
        host_refine(&kernels);
    return true;
}

static bool decode(const struct jpeg_scan *scan, struct reduction reduction, void *pixels,
                   struct pool *pool)
{
    struct jpeg_decoding decoding;
    const size_t size = jpeg_decoding_init(&decoding, scan, reduction, NULL, NULL);
    if (size == 0)
        return false;
    jpeg_decoding_init(&decoding, scan, reduction, dirty_memory(pool, size), pixels);

    /* In allocations of their own, so that the sanitizer sees one byte too far. */
    const size_t blocks = (size_t)decoding.grid.blocks;
    decoding.data =
        memcpy(dirty_memory(pool, decoding.data_size), scan->data.data, decoding.data_size);
    decoding.dc = dirty_memory(pool, blocks * sizeof *decoding.dc);
    decoding.blocks = dirty_memory(pool, blocks * sizeof *decoding.blocks);
    int rejected = 0;
    decoding.rejected = &rejected;

    if (!scan->progressive)
        host_read_tiles(&decoding);
    else if (!read_progressive(&decoding, scan, pool))
        return false;
    host_reconstruct(&decoding);
    return !rejected;
}

static bool agree(struct image ours, struct image theirs, bool exactly)
{
    const int row_size = ours.width * ours.channels;
    double squares = 0;
    for (int y = 0; y < ours.height; y++)
        for (int i = 0; i < row_size; i++)
            squares += pow(image_row(ours, y)[i] - image_row(theirs, y)[i], 2);

    /* In a handful of pixels, one rounding can count for more. */
    const double samples = fmax((double)row_size * ours.height, 64);
    return squares <= (exactly ? 0 : samples * 255 * 255 / 1e5);
}

static bool decode_with_libjpeg(const struct reading *reading, const struct jpeg_scan *scan,
                                struct reduction reduction, struct image image)
{
    const struct reader *library = jpeg_format.reader;
    struct header header = {0};
    return library->probe(reading, &header) && header.pages[0].flags == 0 &&
           memcmp(&header.pages[0].frame.shape, &scan->shape, sizeof scan->shape) == 0 &&
           library->decode(reading, &header, reduction, &image);
}

static enum finding judge(enum coder coder, const struct reading *reading,
                          const struct jpeg_scan *scan, struct reduction reduction)
{
    const struct shape shape = shape_reduced(scan->shape, reduction);
    const size_t size = shape_stride(shape) * (size_t)shape.height;
    const struct image ours = image_at(dirty_memory(reading->pool, size), shape);
    const struct image theirs = image_at(dirty_memory(reading->pool, size), shape);
    if (coder == KERNELS ? !decode(scan, reduction, ours.pixels, reading->pool)
                         : !jpeg_avx2_decode(scan, reduction.shrink, ours, NULL))
        return REJECTED;
    return decode_with_libjpeg(reading, scan, reduction, theirs) &&
                   agree(ours, theirs, coder == VECTORS || reduction.shrink == 1)
               ? DECODED
               : WRONG;
}

bool host_can_run(enum coder coder)
{
    return coder == KERNELS || jpeg_avx2_available();
}

enum finding host_judge(enum coder coder, struct bytes file, struct reduction reduction,
                        uint64_t max_pixels)
{
    struct pool pool = {0};
    const struct reading reading = {.format = &jpeg_format,
                                    .file = file,
                                    .options = &(struct decode_options){.max_pixels = max_pixels},
                                    .pool = &pool,
                                    .warnings = &(struct warnings){0},
                                    .error = &(struct error){0}};
    struct header header = {0};
    const bool plain =
        jpeg_format.recognizes(file) && jpeg_probe_plain(&reading, &header) == VERDICT_DONE;
    const enum finding finding =
        plain ? judge(coder, &reading, header.details, reduction) : NOT_PLAIN;
    pool_free(&pool);
    return finding;
}

bool host_encode(enum coder coder, const struct jpeg_scan *scan, const struct encoding *encoding)
{
    if (coder == VECTORS)
        return jpeg_avx2_encode(scan, encoding);
    struct jpeg_encoding kernel;
    jpeg_encoding_init(&kernel, scan, encoding->frames[0], NULL);
    return host_write_strips(&kernel, encoding->out);
}
