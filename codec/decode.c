/* Decoding, as far as it is the same for every format. */
#include "codec/coder.h"
#include "codec/color/samples.h"
#include "codec/sandbox/read.h"
#include "codec/sniff.h"

void decoders_line_up(const struct format *format, const struct decoder *on_lane,
                      const struct decoder *line[CODERS_IN_LINE])
{
    line[0] = on_lane;
    line[1] = format->is_document ? &frugal_decoder : format->decoder;
    line[2] = &confined_decoder;
}

/* The room for the pages that cannot be decoded straight into their frames. */
static size_t storage_bytes(const struct decoding *decoding)
{
    const struct header *header = decoding->picture->header;
    size_t bytes = 0;
    for (int i = 0; i < header->page_count; i++)
        if (!page_suits(header->pages[i], decoding->picture->frames[i].shape))
            bytes += shape_bytes(page_storage(header->pages[i], decoding->reduction));
    return bytes;
}

bool decoder_takes(const struct decoder *decoder, const struct decoding *decoding,
                   struct needs *needs)
{
    const struct picture *picture = decoding->picture;
    const size_t storage = storage_bytes(decoding);
    *needs = (struct needs){0};
    if (decoder->finish && (picture->frame_count > 1 || picture->converts_on_host || storage > 0 ||
                            picture->frames[0].shape.sample != SAMPLE_8))
        return false;
    /* Only a reader finds a later page. */
    if (picture->options.page > 1 && decoder != &confined_decoder && decoder != &frugal_decoder)
        return false;
    if (!decoder->takes(decoding, needs))
        return false;
    needs->heap += storage;
    return true;
}

/* Where a decoder on the host leaves each page's samples. NULL on failure. */
static const struct image *make_storage(const struct decoding *decoding, struct pool *pool)
{
    const struct header *header = decoding->picture->header;
    struct image *stored = pool_copy(pool, decoding->frames,
                                     sizeof *stored * (size_t)header->page_count, decoding->error);
    for (int i = 0; stored && i < header->page_count; i++) {
        const struct shape shape = page_storage(header->pages[i], decoding->reduction);
        void *pixels = page_suits(header->pages[i], image_shape(stored[i]))
                           ? stored[i].pixels
                           : pool_alloc_raw(pool, shape_bytes(shape), decoding->error);
        stored[i] = image_at(pixels, shape);
        if (!stored[i].pixels)
            return NULL;
    }
    return stored;
}

static enum verdict decode_on_host(const struct decoder *decoder, const struct decoding *decoding)
{
    struct pool pool = {0};
    struct decoding raw = *decoding;
    raw.frames = make_storage(decoding, &pool);
    enum verdict verdict = raw.frames ? decoder->start(&raw) : VERDICT_FAILED;
    if (verdict == VERDICT_DONE)
        verdict = done_or_failed(samples_convert(decoding, raw.frames));
    pool_free(&pool);
    return verdict;
}

enum verdict decoder_start(const struct decoder *decoder, const struct decoding *decoding)
{
    const enum verdict verdict =
        decoder->finish ? decoder->start(decoding) : decode_on_host(decoder, decoding);
    /* A decoder that the deadline has stopped need not say so itself. */
    if (verdict == VERDICT_DECLINED && !deadline_allows(decoding->deadline, decoding->error))
        return VERDICT_FAILED;
    if (verdict == VERDICT_FAILED)
        sniff_curl_mistake(decoding->picture->file, decoding->error);
    return verdict;
}

const char *decoder_name(const struct decoder *decoder, const struct picture *picture)
{
    return decoder->name ?: picture->header->decoder;
}

bool codec_decode(const struct picture *picture, const struct image *frames, struct error *error)
{
    const struct decoding decoding = {.picture = picture,
                                      .reduction = NO_REDUCTION,
                                      .frames = frames,
                                      .warnings = &(struct warnings){0},
                                      .error = error};
    const struct decoder *line[CODERS_IN_LINE];
    decoders_line_up(picture->format, NULL, line);
    enum verdict verdict = VERDICT_DECLINED;
    for (int i = 0; i < CODERS_IN_LINE && verdict == VERDICT_DECLINED; i++)
        if (line[i] && decoder_takes(line[i], &decoding, &(struct needs){0}))
            verdict = decoder_start(line[i], &decoding);
    return verdict == VERDICT_DONE;
}
