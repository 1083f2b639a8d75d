#include "codec/heif/hevc_picture.h"

#include <libde265/de265.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    SMALLEST_TREE_BLOCK = 16,
    PLANE_PADDING = 64 /* libde265's vector code may read beyond a plane. */
};

/*
 * libde265 does not notice if the slices leave some of a picture's blocks out, as damage often
 * makes them do. So we lend it the picture's memory, with this mark in each block of luma, and
 * look for any that is left afterwards.
 */
static const uint8_t mark[8] = {201, 0, 77, 1, 254, 0, 143, 1};

struct loan {
    uint8_t *luma; /* The chroma planes follow it. */
    size_t stride, sample_size, width, height;
};

struct lender {
    struct loan loans[2]; /* For the picture, and with threads for the output of SAO. */
    size_t count;
    bool rough;
};

/* Returns whether any block had the mark already. */
static bool mark_blocks(const struct loan *loan)
{
    bool found = false;
    for (size_t y = 0; y < loan->height; y += SMALLEST_TREE_BLOCK) {
        for (size_t x = 0; x < loan->width; x += SMALLEST_TREE_BLOCK) {
            uint8_t *block = loan->luma + y * loan->stride + x * loan->sample_size;
            found |= memcmp(block, mark, sizeof mark) == 0;
            memcpy(block, mark, sizeof mark);
        }
    }
    return found;
}

static int lend(de265_decoder_context *decoder, struct de265_image_spec *spec,
                struct de265_image *image, void *context)
{
    struct lender *lender = context;
    /* It asks for the picture's memory only while SAO is off, and applies SAO later. */
    de265_set_parameter_bool(decoder, DE265_DECODER_PARAM_DISABLE_SAO, lender->rough);

    const enum de265_chroma chroma = de265_get_chroma_format(image);
    const int plane_count = chroma == de265_chroma_mono ? 1 : 3;
    size_t strides[3], starts[4] = {0};
    for (int i = 0; i < plane_count; i++) {
        const size_t width = divide_up(spec->width, 1 + (i > 0 && chroma != de265_chroma_444));
        const size_t height = divide_up(spec->height, 1 + (i > 0 && chroma == de265_chroma_420));
        strides[i] = align_up(width << (de265_get_bits_per_pixel(image, i) > 8), ROW_ALIGNMENT);
        starts[i + 1] = starts[i] + strides[i] * height + PLANE_PADDING;
    }
    uint8_t *luma = lender->count < COUNT_OF(lender->loans) ? malloc(starts[plane_count]) : NULL;
    if (!luma)
        return 0;
    for (int i = 0; i < plane_count; i++)
        de265_set_image_plane(image, i, luma + starts[i], (int)strides[i], NULL);
    struct loan *loan = &lender->loans[lender->count++];
    *loan = (struct loan){luma, strides[0], 1 + (de265_get_bits_per_pixel(image, 0) > 8),
                          (size_t)spec->width, (size_t)spec->height};
    mark_blocks(loan);
    return 1;
}

/* The loans are freed after the decoder. */
static void leave_loan(de265_decoder_context *decoder, struct de265_image *image, void *context)
{
    (void)decoder, (void)image, (void)context;
}

static struct plane plane_of(const struct de265_image *image, int channel)
{
    int stride;
    const uint8_t *samples = de265_get_image_plane(image, channel, &stride);
    return (struct plane){samples, stride, de265_get_bits_per_pixel(image, channel)};
}

static struct planes planes_of(const struct de265_image *image)
{
    const enum de265_chroma chroma = de265_get_chroma_format(image);
    struct planes planes = {.luma = plane_of(image, 0),
                            .width = de265_get_image_width(image, 0),
                            .height = de265_get_image_height(image, 0),
                            .half_width = chroma != de265_chroma_444,
                            .half_height = chroma == de265_chroma_420};
    for (int i = 0; i < 2 && chroma != de265_chroma_mono; i++)
        planes.chroma[i] = plane_of(image, 1 + i);
    return planes;
}

static bool push_units(de265_decoder_context *decoder, struct hevc_units units)
{
    for (struct bytes unit; hevc_next_unit(&units, &unit);)
        if (unit.size > INT32_MAX ||
            de265_push_NAL(decoder, unit.data, (int)unit.size, 0, NULL) != DE265_OK)
            return false;
    return !units.is_broken && de265_flush_data(decoder) == DE265_OK;
}

/* Most warnings are of threads, or of flaws that cost no pixels. */
static bool lost_pixels(de265_decoder_context *decoder)
{
    for (de265_error warning; (warning = de265_get_warning(decoder)) != DE265_OK;)
        if (warning == DE265_WARNING_PREMATURE_END_OF_SLICE_SEGMENT ||
            warning == DE265_WARNING_CTB_OUTSIDE_IMAGE_AREA ||
            warning == DE265_WARNING_SLICEHEADER_INVALID ||
            warning == DE265_WARNING_SLICE_SEGMENT_ADDRESS_INVALID ||
            warning == DE265_WARNING_NONEXISTING_REFERENCE_PICTURE_ACCESSED ||
            warning == DE265_WARNING_EOSS_BIT_NOT_SET)
            return true;
    return false;
}

static enum outcome decode(de265_decoder_context *decoder, struct hevc_units units, int threads,
                           planes_user *use, const void *context)
{
    if (threads > 1 && de265_start_worker_threads(decoder, threads) != DE265_OK)
        return OUTCOME_NO_MEMORY;
    if (!push_units(decoder, units))
        return OUTCOME_CORRUPT;

    const struct de265_image *image = NULL;
    de265_error error = DE265_OK;
    for (int more = 1; error == DE265_OK && more && !image;) {
        error = de265_decode(decoder, &more);
        image = de265_peek_next_picture(decoder);
    }
    if (!image)
        return error == DE265_ERROR_OUT_OF_MEMORY ? OUTCOME_NO_MEMORY : OUTCOME_CORRUPT;
    return use(planes_of(image), context)
               ?: (error != DE265_OK || lost_pixels(decoder) ? OUTCOME_INCOMPLETE : OUTCOME_OK);
}

/* Otherwise libde265 drops its tables with its last decoder, and takes 1 ms to make them again. */
static void keep_tables(void)
{
    de265_init();
}

/* Each picture gets a new decoder, so that none can lean on another's parameters. */
enum outcome hevc_decode_picture(struct hevc_units units, int threads, bool rough, planes_user *use,
                                 const void *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, keep_tables);
    de265_decoder_context *decoder = de265_new_decoder();
    if (!decoder)
        return OUTCOME_NO_MEMORY;
    struct lender lender = {.rough = rough};
    de265_set_image_allocation_functions(
        decoder, &(struct de265_image_allocation){lend, leave_loan}, &lender);
    /* A still is predicted from unfiltered samples, so leaving the filters out starts no drift. */
    de265_set_parameter_bool(decoder, DE265_DECODER_PARAM_DISABLE_DEBLOCKING, rough);
    de265_set_parameter_bool(decoder, DE265_DECODER_PARAM_DISABLE_SAO, true); /* See lend(). */

    const enum outcome outcome = decode(decoder, units, threads, use, context);
    de265_free_decoder(decoder);
    const bool has_gaps = mark_blocks(&lender.loans[0]);
    for (size_t i = 0; i < lender.count; i++)
        free(lender.loans[i].luma);
    return outcome ?: has_gaps ? OUTCOME_INCOMPLETE : OUTCOME_OK;
}
