#include <dav1d/dav1d.h>

#include "codec/heif/decoder.h"

enum {
    REFERENCE_FRAMES = 8,
    BLOCK = 128,
    SMALLEST_TILE_PIXELS = 64 * 64, /* Of the tiles inside one AV1 frame. */
    MAX_TILES = 64 * 64
};

static struct planes planes_of(const struct tile *tile, const Dav1dPicture *picture)
{
    const Dav1dSequenceHeader *header = picture->seq_hdr;
    const enum Dav1dPixelLayout layout = picture->p.layout;
    struct planes planes = {
        .luma = {picture->data[0], picture->stride[0], picture->p.bpc},
        .width = picture->p.w,
        .height = picture->p.h,
        .half_width = layout != DAV1D_PIXEL_LAYOUT_I444,
        .half_height = layout == DAV1D_PIXEL_LAYOUT_I420,
        .smooth = true,
        .nclx = {.full_range = header->color_range,
                 .primaries = header->pri,
                 .matrix = header->mtrx},
    };
    for (int i = 0; i < 2 && layout != DAV1D_PIXEL_LAYOUT_I400; i++)
        planes.chroma[i] = (struct plane){picture->data[1 + i], picture->stride[1], picture->p.bpc};
    if (tile->nclx.is_stated && !tile->is_alpha) /* AVIF has readers ignore alpha's `colr`. */
        planes.nclx = tile->nclx;
    return planes;
}

static void leave_data(const uint8_t *data, void *cookie)
{
    (void)data;
    (void)cookie;
}

/* Gives the sample's first picture, or that of the chosen layer. Returns 0 or dav1d's error. */
static int take_picture(Dav1dContext *context, Dav1dData *data, int layer, Dav1dPicture *picture)
{
    /* A picture that waits for a higher layer comes out only when it is asked for twice. */
    for (int refusals = 0; refusals < 2;) {
        int result = data->sz > 0 ? dav1d_send_data(context, data) : 0;
        if (result == 0 || result == DAV1D_ERR(EAGAIN))
            result = dav1d_get_picture(context, picture);
        if (result == DAV1D_ERR(EAGAIN))
            refusals += data->sz == 0;
        else if (result != 0 || layer < 0 || picture->frame_hdr->spatial_id == layer)
            return result;
        else
            dav1d_picture_unref(picture);
    }
    return DAV1D_ERR(EINVAL);
}

static enum outcome outcome_of(int error)
{
    return error == DAV1D_ERR(ENOMEM)   ? OUTCOME_NO_MEMORY
           : error == DAV1D_ERR(ERANGE) ? OUTCOME_WRONG_SIZE
                                        : OUTCOME_CORRUPT;
}

static enum outcome decode_frame(const struct tile_job *job, Dav1dContext *context, int index)
{
    const struct tile *tile = job->tile;
    const struct bytes sample = tile->samples[index];
    if (sample.size == 0)
        return OUTCOME_CUT_OFF;
    Dav1dData data = {0};
    Dav1dPicture picture = {0};
    const int error = dav1d_data_wrap(&data, sample.data, sample.size, leave_data, NULL)
                          ?: take_picture(context, &data, tile->spatial_layer, &picture);
    dav1d_data_unref(&data);
    if (error)
        return outcome_of(error);
    const enum outcome outcome =
        tile_paint(tile, planes_of(tile, &picture), job->pages[index], job->wide);
    dav1d_picture_unref(&picture);
    /* Further pictures of this sample must not pass for the next one's. */
    while (index + 1 < job->page_count && dav1d_get_picture(context, &picture) == 0)
        dav1d_picture_unref(&picture);
    return outcome;
}

static enum outcome decode(const struct tile_job *job)
{
    const struct tile *tile = job->tile;
    Dav1dSettings settings;
    dav1d_default_settings(&settings);
    settings.n_threads = job->threads;
    settings.max_frame_delay = 1;
    settings.operating_point = tile->operating_point;
    settings.all_layers = tile->spatial_layer >= 0;
    settings.logger.callback = NULL;
    /* A frame states a size of its own, which may belie its sequence header. */
    settings.frame_size_limit = (unsigned)min_size(
        (size_t)tile->bitstream.coded_width * (size_t)tile->bitstream.coded_height, UINT32_MAX);

    Dav1dContext *context;
    if (dav1d_open(&context, &settings) != 0)
        return OUTCOME_NO_MEMORY;
    enum outcome outcome = OUTCOME_OK;
    for (int i = 0; outcome == OUTCOME_OK && i < job->page_count; i++)
        outcome = decode_frame(job, context, i);
    dav1d_close(&context);
    return outcome;
}

/* The constants are a little above what dav1d 1.0 was measured to take, on eight threads. */
static size_t bytes(const struct bitstream *bitstream)
{
    const size_t width = align_up((size_t)bitstream->coded_width, BLOCK) + BLOCK;
    const size_t pixels = width * align_up((size_t)bitstream->coded_height, BLOCK);
    /* It keeps references, the frame that it decodes, and one that waits to be taken. */
    const size_t frames = (size_t)min_int(bitstream->frame_count, REFERENCE_FRAMES + 2);
    const size_t pictures = frames + 2 * (size_t)bitstream->copies_frames;
    const size_t maps = (1 + frames) * pixels / 2, rows = 512 * width, threads = 5 << 19;
    const size_t tile_states = min_size(pixels / SMALLEST_TILE_PIXELS, MAX_TILES) * (16 << 10);
    return pictures * bitstream_picture_bytes(bitstream, pixels) + maps + rows + threads +
           tile_states;
}

const struct tile_decoder av1_decoder = {"dav1d", decode, bytes};
