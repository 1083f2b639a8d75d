#include <libde265/de265.h>
#include <pthread.h>

#include "codec/heif/decoder.h"

enum {
    BLOCK = 64,
    PPS_IDS = 64
};

static struct plane plane_of(const struct de265_image *picture, int channel)
{
    int stride;
    const uint8_t *samples = de265_get_image_plane(picture, channel, &stride);
    return (struct plane){samples, stride, de265_get_bits_per_pixel(picture, channel)};
}

/* A picture may be padded beyond the container's size. Chroma is repeated, as in libheif. */
static struct planes planes_of(const struct tile *tile, const struct de265_image *picture)
{
    const enum de265_chroma chroma = de265_get_chroma_format(picture);
    struct planes planes = {
        .luma = plane_of(picture, 0),
        .width = tile->width,
        .height = tile->height,
        .half_width = chroma != de265_chroma_444,
        .half_height = chroma == de265_chroma_420,
        /* Encoders leave alpha's range flag at its default, which is "limited", whatever it is. */
        .nclx = {.full_range = tile->is_alpha || de265_get_image_full_range_flag(picture),
                 .primaries = (uint16_t)de265_get_image_colour_primaries(picture),
                 .matrix = (uint16_t)de265_get_image_matrix_coefficients(picture)},
    };
    for (int i = 0; i < 2 && chroma != de265_chroma_mono; i++)
        planes.chroma[i] = plane_of(picture, 1 + i);
    if (tile->nclx.is_stated)
        planes.nclx = tile->nclx;
    return planes;
}

static bool push_units(de265_decoder_context *decoder, const struct tile *tile)
{
    struct hevc_units units = hevc_units_of(tile->config, tile->samples[0]);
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

static enum outcome decode_with(de265_decoder_context *decoder, const struct tile_job *job)
{
    const struct tile *tile = job->tile;
    /* A still is predicted from unfiltered samples, so leaving these out starts no drift. */
    const bool rough = job->rough && !tile->is_alpha;
    de265_set_parameter_bool(decoder, DE265_DECODER_PARAM_DISABLE_DEBLOCKING, rough);
    de265_set_parameter_bool(decoder, DE265_DECODER_PARAM_DISABLE_SAO, rough);
    if (job->threads > 1 && de265_start_worker_threads(decoder, job->threads) != DE265_OK)
        return OUTCOME_NO_MEMORY;
    if (!push_units(decoder, tile))
        return OUTCOME_CORRUPT;

    const struct de265_image *picture = NULL;
    de265_error error = DE265_OK;
    for (int more = 1; error == DE265_OK && more && !picture;) {
        error = de265_decode(decoder, &more);
        picture = de265_peek_next_picture(decoder);
    }
    if (!picture)
        return error == DE265_ERROR_OUT_OF_MEMORY ? OUTCOME_NO_MEMORY : OUTCOME_CORRUPT;
    if (de265_get_image_width(picture, 0) < tile->width ||
        de265_get_image_height(picture, 0) < tile->height)
        return OUTCOME_WRONG_SIZE;
    return tile_paint(tile, planes_of(tile, picture), job->pages[0], job->wide)
               ?: (error != DE265_OK || lost_pixels(decoder) ? OUTCOME_INCOMPLETE : OUTCOME_OK);
}

/* Otherwise libde265 drops its tables with its last decoder, and takes 1 ms to make them again. */
static void keep_tables(void)
{
    de265_init();
}

/* Each tile gets a new decoder, so that none can lean on another's parameters. */
static enum outcome decode(const struct tile_job *job)
{
    if (job->tile->samples[0].size == 0)
        return OUTCOME_CUT_OFF;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, keep_tables);
    de265_decoder_context *decoder = de265_new_decoder();
    if (!decoder)
        return OUTCOME_NO_MEMORY;
    const enum outcome outcome = decode_with(decoder, job);
    de265_free_decoder(decoder);
    return outcome;
}

/* The constants are a little above what libde265 1.0.11 was measured to take, on eight threads. */
static size_t bytes(const struct bitstream *bitstream)
{
    const size_t height = align_up((size_t)bitstream->coded_height, BLOCK);
    const size_t pixels = align_up((size_t)bitstream->coded_width, BLOCK) * height;
    const size_t pictures = 2 * bitstream_picture_bytes(bitstream, pixels); /* SAO needs a copy. */
    const size_t maps = 3 * pixels + min_size(bitstream->pps_count, PPS_IDS + 1) * pixels / 4;
    /* It copies each unit, and lists the place of each byte of emulation prevention. */
    const size_t units = 4 * bitstream->size + bitstream->unit_count * (32 << 10);
    return pictures + maps + units + height * (2 << 10) + (1 << 18);
}

const struct tile_decoder hevc_decoder = {"libde265", decode, bytes};
