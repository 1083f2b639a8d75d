#include "codec/heif/decoder.h"
#include "codec/heif/hevc_picture.h"

enum {
    BLOCK = 64,
    PPS_IDS = 64
};

/* A picture may be padded beyond the container's size. Chroma is repeated, as in libheif. */
static enum outcome paint_picture(struct planes planes, const void *context)
{
    const struct tile_job *job = context;
    const struct tile *tile = job->tile;
    if (planes.width < tile->width || planes.height < tile->height)
        return OUTCOME_WRONG_SIZE;
    planes.width = tile->width;
    planes.height = tile->height;
    planes.nclx = tile_nclx(tile);
    /* Encoders leave alpha's range flag at its default, which is "limited", whatever it is. */
    planes.nclx.full_range |= tile->is_alpha && !tile->nclx.is_stated;
    return tile_paint(tile, planes, job->pages[0], job->wide);
}

static enum outcome decode(const struct tile_job *job)
{
    const struct tile *tile = job->tile;
    if (tile->samples[0].size == 0)
        return OUTCOME_CUT_OFF;
    return hevc_decode_picture(hevc_units_of(tile->config, tile->samples[0]), job->threads,
                               job->rough && !tile->is_alpha, paint_picture, job);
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
