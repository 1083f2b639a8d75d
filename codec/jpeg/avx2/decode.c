/* The host's decoder. It works a row of MCUs at a time, so that only pixels leave the cache. */
#include "codec/jpeg/avx2/avx2.h"
#include "codec/jpeg/avx2/inverse.h"
#include "codec/jpeg/avx2/rgb.h"
#include "codec/jpeg/avx2/sequential.h"
#include "codec/jpeg/avx2/vector.h"
#include "codec/jpeg/progressive.h"
#include "codec/jpeg/reduce.h"

struct decompressor {
    struct batch batches[MAX_SLOTS];
    struct multipliers multipliers[3];
    bool progressive;
    union {
        struct sequential sequential;
        struct spectrum spectrum;
    };

    const struct jpeg_scan *scan;
    struct grid grid;
    struct scaling scaling;
    struct image image;
    struct image planes[3]; /* Rings that hold the last two rows of MCUs. */
    struct image chroma;    /* A row of Cb and one of Cr, enlarged. */
};

static uint8_t *plane_row(const struct decompressor *decoder, int component, int y)
{
    const struct image plane = decoder->planes[component];
    return image_row(plane, y & (plane.height - 1));
}

static bool allocate_planes(struct decompressor *decoder, struct pool *pool, struct error *error)
{
    const struct grid *grid = &decoder->grid;
    const int mcus = (int)align_up((size_t)grid->mcus_across, BATCH_BLOCKS);
    for (int i = 0; i < decoder->image.channels; i++) {
        const int size = decoder->scaling.block_sizes[i];
        if (!allocate_rows(&decoder->planes[i], mcus * (i == 0 ? grid->luma_across : 1) * size,
                           2 * (i == 0 ? grid->luma_down : 1) * size, pool, error))
            return false;
    }
    return allocate_rows(&decoder->chroma, decoder->planes[0].width, 2, pool, error);
}

/* Transposes eight rows of eight int16, in each half of the vectors. */
AVX2_INLINE void transpose(__m256i rows[8])
{
    HOST_UNROLLED
    for (int round = 0; round < 3; round++) {
        __m256i mixed[8];
        HOST_UNROLLED
        for (int i = 0; i < 8; i++)
            mixed[i] = pair(rows[i / 2], rows[i / 2 + 4], i % 2);
        memcpy(rows, mixed, sizeof mixed);
    }
}

/* Fills a batch from a progressive file's blocks. Past the end of the row, its last one repeats. */
static AVX2 void gather_batch(const struct spectrum *spectrum, struct batch_origin at,
                              struct batch *batch)
{
    const struct grid *grid = &spectrum->grid;
    const int last = grid->mcus_across * (at.component == 0 ? grid->luma_across : 1) - 1;
    int indices[BATCH_BLOCKS];
    for (int i = 0; i < BATCH_BLOCKS; i++) {
        indices[i] = block_index(grid, at.component, min_int(at.x + i, last), at.y);
        spectrum_prefetch(spectrum, indices[i]);
    }
    for (int place = 0; place < 64; place += 8) {
        __m256i rows[8];
        HOST_UNROLLED
        for (int i = 0; i < 8; i++)
            rows[i] = _mm256_loadu2_m128i(
                (const __m128i *)&spectrum->blocks[indices[i + 8]].coefficients[place],
                (const __m128i *)&spectrum->blocks[indices[i]].coefficients[place]);
        transpose(rows);
        memcpy(batch->coefficients[place], rows, sizeof rows);
    }
    for (int i = 0; i < BATCH_BLOCKS; i++)
        batch->coefficients[0][i] = (int16_t)spectrum->dc[indices[i]];
}

/* Whether the MCUs before column `end` of a row include blocks whose padding would show. */
static bool reach_padding(const struct decompressor *decoder, int end, int row)
{
    const struct grid *grid = &decoder->grid;
    const struct shape shape = decoder->scan->shape;
    return decoder->scaling.block_sizes[0] < 8 && (8 * grid->luma_across * end > shape.width ||
                                                   8 * grid->luma_down * (row + 1) > shape.height);
}

static AVX2 void replace_batch_padding(const struct decompressor *decoder, struct batch_origin at,
                                       struct batch *batch)
{
    const struct shape stored = decoder->scaling.stored[at.component];
    const int size = decoder->scaling.block_sizes[at.component];
    for (int lane = 0; lane < BATCH_BLOCKS; lane++) {
        const struct coverage coverage =
            block_coverage(stored.width, stored.height, at.x + lane, at.y);
        if (min_int(coverage.columns, coverage.rows) <= 0 || !padding_would_show(coverage, size))
            continue;
        int values[64];
        HOST_UNROLLED
        for (int y = 0; y < 8; y++) {
            HOST_UNROLLED
            for (int x = 0; x < 8; x++)
                values[8 * y + x] = batch->coefficients[zigzag(y, x)][lane];
        }
        replace_padding(values, decoder->scan->components[at.component].quantizers, coverage, size);
        for (int y = 0; y < size; y++)
            for (int x = 0; x < size; x++)
                batch->coefficients[zigzag(y, x)][lane] = (int16_t)values[8 * y + x];
    }
}

/* Makes the samples of up to BATCH_BLOCKS MCUs. */
static bool decode_mcus(struct decompressor *decoder, int first, int row)
{
    const struct grid *grid = &decoder->grid;
    const int count = min_int(grid->mcus_across - first, BATCH_BLOCKS);
    const bool padded = reach_padding(decoder, first + count, row);
    /*
     * Replacing padding reads every frequency, but a reduced transform clears only those that it
     * uses.
     */
    if (padded)
        memset(decoder->batches, 0, sizeof *decoder->batches * (size_t)grid->slots);
    if (!decoder->progressive && !sequential_read(&decoder->sequential, count))
        return false;

    const int slots = decoder->image.channels == 1 ? grid->luma_slots : grid->slots;
    for (int slot = 0; slot < slots; slot++) {
        const struct batch_origin at = batch_origin(grid, slot, first, row);
        if (!at.inside)
            continue;
        if (decoder->progressive)
            gather_batch(&decoder->spectrum, at, &decoder->batches[slot]);
        if (padded)
            replace_batch_padding(decoder, at, &decoder->batches[slot]);
        const int size = decoder->scaling.block_sizes[at.component];
        if (!inverse_transform(&decoder->batches[slot], &decoder->multipliers[at.component], size,
                               plane_row(decoder, at.component, at.y * size) + at.x * size,
                               decoder->planes[at.component].stride))
            return false;
    }
    return true;
}

static const uint8_t *chroma_row(const struct decompressor *decoder, int component, int y)
{
    const struct scaling *scaling = &decoder->scaling;
    const bool tall = scaling->chroma_down == 2;
    const bool blends_rows = tall && scaling->interpolate;
    uint8_t *near = plane_row(decoder, component, y >> tall);
    if (scaling->chroma_across == 1 && !blends_rows)
        return near;
    const int far_y = clamp_int(y / 2 + (y % 2 ? 1 : -1), 0, scaling->planes[1].height - 1);
    uint8_t *far = blends_rows ? plane_row(decoder, component, far_y) : near;
    uint8_t *enlarged = image_row(decoder->chroma, component - 1);
    enlarge_chroma_row(scaling, near, far, y, enlarged);
    return enlarged;
}

static void write_row(const struct decompressor *decoder, int y)
{
    const struct image image = decoder->image;
    const uint8_t *luma = plane_row(decoder, 0, y);
    if (image.channels == 1)
        memcpy(image_row(image, y), luma, (size_t)image.width);
    else
        convert_to_rgb(luma, chroma_row(decoder, 1, y), chroma_row(decoder, 2, y), image.width,
                       image_row(image, y));
}

static bool decode_rows(struct decompressor *decoder, const struct deadline *deadline)
{
    const struct grid *grid = &decoder->grid;
    const int height = decoder->image.height;
    const int mcu_height = grid->luma_down * decoder->scaling.block_sizes[0];
    for (int row = 0, y = 0; y < height; row++) {
        if (row % 8 == 0 && !deadline_allows(deadline, &(struct error){0}))
            return false;
        for (int mcu = 0; mcu < grid->mcus_across; mcu += BATCH_BLOCKS)
            if (!decode_mcus(decoder, mcu, row))
                return false;
        /* The last row of pixels may need chroma from the MCUs below. */
        const int end = (row + 1) * mcu_height;
        for (; y < (end < height ? end - 1 : height); y++)
            write_row(decoder, y);
    }
    return true;
}

static bool start_reading(struct decompressor *decoder, const struct jpeg_scan *scan,
                          const struct deadline *deadline, struct pool *pool, struct error *error)
{
    if (!scan->progressive) {
        memset(decoder->batches, 0, sizeof decoder->batches);
        return sequential_init(&decoder->sequential, scan, decoder->batches);
    }
    void *scratch = allocate_vectors(progressive_scratch_bytes(scan), pool, error);
    return scratch && progressive_read(scan, scratch, deadline, &decoder->spectrum);
}

static bool decode(const struct jpeg_scan *scan, int shrink, struct image image,
                   const struct deadline *deadline, struct pool *pool, struct error *error)
{
    struct decompressor *decoder = allocate_vectors(sizeof *decoder, pool, error);
    if (!decoder)
        return false;
    decoder->progressive = scan->progressive;
    decoder->scan = scan;
    decoder->grid = grid_of(scan);
    decoder->scaling = scaling_of(scan, shrink);
    decoder->image = image;
    for (int i = 0; i < image.channels; i++)
        multipliers_init(&decoder->multipliers[i], scan->components[i].quantizers);
    return allocate_planes(decoder, pool, error) &&
           start_reading(decoder, scan, deadline, pool, error) && decode_rows(decoder, deadline);
}

bool jpeg_avx2_decode(const struct jpeg_scan *scan, int shrink, struct image image,
                      const struct deadline *deadline)
{
    struct pool pool = {0};
    const bool decoded = decode(scan, shrink, image, deadline, &pool, &(struct error){0});
    pool_free(&pool);
    return decoded;
}
