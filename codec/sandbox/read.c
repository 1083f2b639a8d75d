#include "codec/sandbox/read.h"

#include <stdio.h>

#include "codec/sandbox/call.h"

enum {
    PIXELS_PER_MS = 1000, /* The least pace that a reader must keep. */
    MAX_SHRINK = 8,
    DOCUMENT_PROBE_BYTES = 64 << 20,
    /* A document that outgrows what its reader has claimed gets a second try, with more. */
    SECOND_TRY_BYTES = 384 << 20,
    SECOND_TRY_FACTOR = 4
};

struct read_call {
    struct call base;
    char subject[32];
    /* Of a probe. */
    const struct reading *reading;
    struct header *header;
    /* Of a decoding. */
    const struct decoding *decoding;
};

static bool place(struct read_call *call, const struct format *format, struct bytes file,
                  const struct decode_options *options)
{
    snprintf(call->subject, sizeof call->subject, "%s file", format->name);
    call->base.subject = call->subject;
    call->base.format = format;
    call->base.order.is_document = format->is_document;
    call->base.order.read.format = format_index(format);
    call->base.order.read.options = *options;
    call->base.input = &file;
    call->base.part_count = 1;
    call->base.allowed_ms = BASE_READING_MS + (double)call->base.pixels / PIXELS_PER_MS;
    const bool ok = call_helper(&call->base);
    call->base.input = NULL;
    return ok;
}

static bool is_possible_page(struct page page)
{
    const struct frame frame = page.frame;
    return frame.shape.sample == SAMPLE_8 &&
           frame.shape.channels >= (page.flags & PAGE_CMYK ? 3 : 1) && frame.shape.channels <= 4 &&
           frame.orientation >= 0 && frame.orientation <= 8 && frame.delay_ms >= 0 &&
           frame.delay_ms <= MAX_DELAY_MS &&
           !(page.flags & PAGE_FLOAT && page.flags & (PAGE_WIDE | PAGE_CMYK)) &&
           (frame.pixel_aspect == 0 ||
            (frame.pixel_aspect * MAX_PIXEL_ASPECT >= 1 && frame.pixel_aspect <= MAX_PIXEL_ASPECT));
}

static bool is_possible_header(const struct header *claim)
{
    return claim->page_count >= 1 && claim->page_count <= MAX_PAGES &&
           claim->stored_pages >= claim->page_count && claim->plays >= 0 &&
           claim->plays <= MAX_PLAYS && claim->depth >= 0 && claim->depth <= 64 &&
           claim->most.shrink >= 0 && claim->most.shrink <= MAX_SHRINK &&
           claim->decoder_bytes <= UINT64_MAX >> 20;
}

static bool is_possible_length(double length)
{
    return length > 1e-9 && length < 1e15;
}

/* A helper could send a bool that is neither true nor false. */
static bool claimed_flag(const bool *flag)
{
    return *(const uint8_t *)flag != 0;
}

static bool receive_pages(struct read_call *call, int count)
{
    for (int i = 0; i < count; i++) {
        struct page page;
        if (!call_receive(&call->base, &page, sizeof page))
            return false;
        if (!is_possible_page(page))
            return call_dismiss(&call->base);
        if (!header_add_page(call->reading, call->header, page)) {
            /* The helper has made the same checks, so only our own lack of memory is no lie. */
            if (call->base.error->code != ERROR_OVERLOADED)
                call->base.error->code = ERROR_NONE;
            return call_dismiss(&call->base);
        }
    }
    return true;
}

static bool receive_tag(struct read_call *call, size_t size, struct bytes *tag)
{
    if (size == 0)
        return true;
    uint8_t *data =
        size <= MAX_TAG_BYTES ? pool_alloc_raw(call->reading->pool, size, call->base.error) : NULL;
    *tag = (struct bytes){data, size};
    return data ? call_receive(&call->base, data, size) : call_dismiss(&call->base);
}

/* Builds the header anew from the claims, so that it meets every check that any header meets. */
static bool collect_header(struct call *base)
{
    struct read_call *call = (struct read_call *)base;
    struct header claim, *header = call->header;
    *header = (struct header){0};
    if (!call_receive(base, &claim, sizeof claim))
        return false;
    if (!is_possible_header(&claim))
        return call_dismiss(base);
    if (!receive_pages(call, claim.page_count))
        return false;

    header_name_decoder(header, claim.decoder);
    header->stored_pages = claim.stored_pages;
    header->plays = claim.plays;
    header->depth = claim.depth;
    header->density = density_of(claim.density.x, claim.density.y, 1);
    header->cicp = claim.cicp;
    header->calibration = claim.calibration;
    header->left_out = claim.left_out;
    header->decoder_bytes = claim.decoder_bytes;
    header->preview_offset = claim.preview_offset;
    header->preview_size = claim.preview_size;
    header->lease = base->lease;
    if (is_possible_length(claim.own_size.width) && is_possible_length(claim.own_size.height))
        header->own_size = claim.own_size;
    header->most = (struct reduction){
        .shrink = claim.most.shrink,
        .gray = claimed_flag(&claim.most.gray) && header->pages[0].frame.shape.channels == 3 &&
                page_suits(header->pages[0], header->pages[0].frame.shape),
        .rough = claimed_flag(&claim.most.rough)};
    for (size_t i = 0; header_tag(header, i); i++)
        if (!receive_tag(call, header_tag(&claim, i)->size, header_tag(header, i)))
            return false;
    return true;
}

bool confined_probe(const struct reading *reading, struct header *header)
{
    struct read_call call = {.base = {.order.kind = ORDER_PROBE,
                                      .deadline = reading->deadline,
                                      .warnings = reading->warnings,
                                      .error = reading->error,
                                      .collect = collect_header},
                             .reading = reading,
                             .header = header};
    if (reading->format->is_document) {
        call.base.heap = DOCUMENT_PROBE_BYTES;
        call.base.lease = reading->lease ?: lease_new(reading->pool, reading->error);
        if (!call.base.lease)
            return false;
    }
    return place(&call, reading->format, reading->file, reading->options);
}

static bool collect_samples(struct call *base)
{
    const struct decoding *decoding = ((struct read_call *)base)->decoding;
    size_t offset = 0;
    for (int i = 0; i < decoding->picture->frame_count; i++) {
        const struct image page = decoding->frames[i];
        if (order_is_shared(&base->order))
            memcpy(page.pixels, call_shared_samples(base) + offset, image_bytes(page));
        else if (!call_receive(base, page.pixels, image_bytes(page)))
            return false;
        offset += shape_bytes(image_shape(page));
    }
    return true;
}

static bool state_needs(const struct decoding *decoding, size_t heap, struct needs *needs)
{
    const struct picture *picture = decoding->picture;
    const struct header *header = picture->header;
    needs->heap = picture->file.size + samples_size(header, decoding->reduction) + heap;
    needs->ms = megapixels(header->pixels) * picture->format->reader_ms;
    return true;
}

/* A document is drawn in place with four channels, even if its page has three. */
static size_t spare_size(const struct picture *picture)
{
    const struct shape page = picture->header->pages[0].frame.shape;
    return picture->format->is_document
               ? shape_bytes((struct shape){page.width, page.height, 4}) - shape_bytes(page)
               : 0;
}

static enum verdict decode_within(const struct decoding *decoding, size_t heap, bool may_decline)
{
    const struct picture *picture = decoding->picture;
    const struct order order = {.kind = ORDER_DECODE,
                                .samples_size = samples_size(picture->header, decoding->reduction),
                                .spare_size = spare_size(picture),
                                .read.reduction = decoding->reduction};
    struct read_call call = {.base = {.order = order,
                                      .lease = picture->header->lease,
                                      .pixels = picture->header->pixels,
                                      .heap = heap,
                                      .deadline = decoding->deadline,
                                      .warnings = decoding->warnings,
                                      .error = decoding->error,
                                      .collect = collect_samples},
                             .decoding = decoding};
    if (place(&call, picture->format, picture->file, &picture->options))
        return VERDICT_DONE;
    if (!may_decline || !call.base.outgrown)
        return VERDICT_FAILED;
    *decoding->error = (struct error){0};
    return VERDICT_DECLINED;
}

static size_t most_heap(const struct picture *picture)
{
    const size_t claimed = picture->header->decoder_bytes;
    return picture->format->is_document ? SECOND_TRY_BYTES + SECOND_TRY_FACTOR * claimed : claimed;
}

static bool takes(const struct decoding *decoding, struct needs *needs)
{
    return state_needs(decoding, most_heap(decoding->picture), needs);
}

static enum verdict decode(const struct decoding *decoding)
{
    return decode_within(decoding, most_heap(decoding->picture), false);
}

const struct decoder confined_decoder = {.takes = takes, .start = decode};

static bool takes_frugally(const struct decoding *decoding, struct needs *needs)
{
    return state_needs(decoding, decoding->picture->header->decoder_bytes, needs);
}

static enum verdict decode_frugally(const struct decoding *decoding)
{
    return decode_within(decoding, decoding->picture->header->decoder_bytes, true);
}

const struct decoder frugal_decoder = {.takes = takes_frugally, .start = decode_frugally};
