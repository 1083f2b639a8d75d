/* The reader of HEIC and AVIF: it has a composition's tiles decoded, on idle cores too. */
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

#include "codec/heif/composition.h"
#include "codec/heif/decoder.h"
#include "codec/heif/matrix.h"
#include "codec/heif/outliner.h"
#include "codec/heif/overlay.h"
#include "codec/reader.h"
#include "config.h"

/* A composition has only tiles of a coding that is built in. */
static const struct tile_decoder *const decoders[CODING_HEVC + 1] = {
#if HAVE_AVIF
    [CODING_AV1] = &av1_decoder,
#endif
#if HAVE_HEIC
    [CODING_HEVC] = &hevc_decoder,
#endif
};

static size_t tile_bytes(const struct tile *tile)
{
    const struct bitstream *coded = &tile->bitstream;
    const struct rectangle size = tile_size(tile);
    const bool keeps_size = tile->coding == CODING_HEVC
                                ? size.width == tile->width && size.height == tile->height
                                : size.width == coded->width && size.height == coded->height &&
                                      !coded->frames_state_size;
    return decoders[tile->coding]->bytes(coded) + (keeps_size ? 0 : tile_scaled_bytes(tile));
}

/* A page for one layer of an overlay: the same colours, and alpha. */
static struct shape layer_storage(struct page page)
{
    page.frame.shape.channels = 4;
    return page_storage(page, NO_REDUCTION);
}

/* Each thread decodes one tile at a time. */
static size_t decoder_bytes(const struct composition *composition, struct page page)
{
    size_t largest = 0;
    bool blends = false;
    int colors = 0;
    for (const struct tile *tile = composition->tiles;
         tile < composition->tiles + composition->tile_count; tile++) {
        largest = max_size(largest, tile_bytes(tile));
        colors += !tile->is_alpha;
        blends |= tile->blends;
    }
    const int at_once = max_int(colors, composition->tile_count - colors);
    return largest * (size_t)min_int(at_once, 1 + MAX_SPARE_CORES) +
           (blends ? shape_bytes(layer_storage(page)) : 0);
}

static struct page page_for(const struct reading *reading, const struct composition *composition,
                            struct cicp cicp)
{
    const int channels = (composition->has_color ? 3 : 1) + composition->has_alpha;
    const bool premultiplied = composition->has_alpha && composition->is_premultiplied;
    struct page page =
        page_of((uint32_t)composition->width, (uint32_t)composition->height, channels,
                page_depth_flags(reading, composition->depth, cicp_is_hdr(cicp) || premultiplied));
    if (premultiplied)
        page.flags |= PAGE_PREMULTIPLIED;
    /* Encoders use plain RGB for nothing else. */
    if (composition->tiles[0].coding == CODING_AV1 && composition->nclx.matrix == MATRIX_IDENTITY)
        page.flags |= PAGE_LOSSLESS;
    page.frame.orientation = composition->orientation; /* The EXIF's only repeats it. */
    return page;
}

static uint8_t code_point(uint16_t code)
{
    return code <= UINT8_MAX ? (uint8_t)code : CICP_UNSPECIFIED;
}

static bool probe(const struct reading *reading, struct header *header)
{
    struct composition *composition =
        pool_alloc(reading->pool, sizeof *composition, reading->error);
    if (!composition || !composition_read(reading, composition))
        return false;
    header->details = composition;
    header_name_decoder(header, decoders[composition->tiles[0].coding]->name);
    header->cicp = (struct cicp){code_point(composition->nclx.primaries),
                                 code_point(composition->nclx.transfer)};
    header->depth = composition->depth;
    header->most.rough = composition->tiles[0].coding == CODING_HEVC;
    header->plays = composition->plays <= MAX_PLAYS ? (int)composition->plays : 0;

    struct page page = page_for(reading, composition, header->cicp);
    for (int i = 0; i < composition->frame_count; i++) {
        page.frame.delay_ms = composition->delays_ms ? composition->delays_ms[i] : 0;
        if (!header_add_page(reading, header, page))
            return false;
    }
    header->stored_pages = (int)min_size(composition->stored_frames, INT_MAX);
    if (!outline_make(reading, composition, &header->outline))
        return false;
    header->decoder_bytes = decoder_bytes(composition, page) + reading->pool->size;
    const struct bytes icc = composition->icc, exif = composition->exif, xmp = composition->xmp;
    return header_keep_tag(reading, icc.data, icc.size, &header->icc) &&
           header_keep_tag(reading, exif.data, exif.size, &header->exif) &&
           header_keep_tag(reading, xmp.data, xmp.size, &header->xmp);
}

/* The colour or the alpha of one layer. No two of these tiles cover each other. */
struct batch {
    struct tile_job job;
    const struct tile *tiles;
    int count;
    bool is_alpha;
    atomic_int next;    /* The first tile that no thread has taken. */
    atomic_int outcome; /* The worst so far. */
};

static void *decode_tiles(void *context)
{
    struct batch *batch = context;
    struct tile_job job = batch->job;
    for (int i; batch->outcome <= OUTCOME_INCOMPLETE && (i = batch->next++) < batch->count;) {
        job.tile = &batch->tiles[i];
        if (job.tile->is_alpha != batch->is_alpha)
            continue;
        const int outcome = (int)decoders[job.tile->coding]->decode(&job);
        for (int worst = batch->outcome; worst < outcome;)
            atomic_compare_exchange_weak(&batch->outcome, &worst, outcome);
    }
    return NULL;
}

static bool explain(const struct reading *reading, enum outcome outcome)
{
    switch (outcome) {
    case OUTCOME_OK:
        return true;
    case OUTCOME_INCOMPLETE:
        return reading_incomplete(reading, "a picture does not decode to its end");
    case OUTCOME_UNKNOWN_MATRIX:
        return reading_unsupported(reading, "ICtCp, IPT or YDzDx colour");
    case OUTCOME_WRONG_SIZE:
        return reading_damaged(reading, "its pixels and its header differ in size");
    case OUTCOME_CORRUPT:
        return reading_damaged(reading, "a picture cannot be decoded");
    case OUTCOME_CUT_OFF:
        return reading_damaged(reading, "it is cut off, or a picture is missing");
    default:
        return error_no_memory(reading->error);
    }
}

/* Threads take a tile each, and the cores that are left over go to the decoders. */
static bool decode_batch(const struct reading *reading, struct batch *batch)
{
    int count = 0;
    for (int i = 0; i < batch->count; i++)
        count += batch->tiles[i].is_alpha == batch->is_alpha;
    const int workers = clamp_int(count, 1, 1 + reading->spare_cores);
    batch->job.threads = (1 + reading->spare_cores) / workers;

    pthread_t threads[MAX_SPARE_CORES];
    int started = 0;
    while (started < workers - 1 &&
           pthread_create(&threads[started], NULL, decode_tiles, batch) == 0)
        started++;
    decode_tiles(batch);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return explain(reading, batch->outcome);
}

static bool decode_layer(const struct reading *reading, struct tile_job job,
                         const struct tile *tiles, int count)
{
    return decode_batch(reading, &(struct batch){job, tiles, count, .is_alpha = false}) &&
           decode_batch(reading, &(struct batch){job, tiles, count, .is_alpha = true});
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    const struct composition *composition = header->details;
    struct tile_job job = {.page_count = header->page_count,
                           .wide = header->pages[0].flags & PAGE_WIDE,
                           .rough = reduction.rough};
    if (composition->is_overlay)
        overlay_fill(pages[0], job.wide, composition->background);

    struct image layer = {0};
    const struct tile *end = composition->tiles + composition->tile_count;
    for (const struct tile *first = composition->tiles, *next = first; first < end; first = next) {
        while (next < end && next->layer == first->layer)
            next++;
        if (first->blends && !layer.pixels) {
            const struct shape shape = layer_storage(header->pages[0]);
            layer = image_at(pool_alloc(reading->pool, shape_bytes(shape), reading->error), shape);
            if (!layer.pixels)
                return false;
        }
        job.pages = first->blends ? &layer : pages;
        if (!decode_layer(reading, job, first, (int)(next - first)))
            return false;
        for (const struct tile *tile = first; tile < next; tile++)
            if (tile->blends && !tile->is_alpha)
                overlay_blend(pages[0], layer, job.wide, tile->visible,
                              composition->is_premultiplied);
    }
    return true;
}

const struct reader heif_reader = {probe, decode};
