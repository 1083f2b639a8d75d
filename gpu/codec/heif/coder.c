/* HEIC by NVDEC, from the outline that the helper has made. NVIDIA's parser is never used. */
#include "gpu/codec/coders.h"

#include "codec/heif/format.h"
#include "codec/heif/outline.h"
#include "codec/reader.h"
#include "gpu/codec/heif/decoders.h"
#include "gpu/codec/heif/picture.h"
#include "gpu/codec/heif/placing.h"

static const double ms_per_file = 0.3, ms_per_megapixel = 0.9;

struct session {
    const struct decoding *decoding;
    const struct outline *outline;
    struct nvdec *decoder;
    CUVIDPICPARAMS picture;
};

static const struct outline *outline_of(const struct decoding *decoding)
{
    const struct picture *picture = decoding->picture;
    return outline_check(picture->header->outline, picture->file,
                         shape_reduced(picture->frames[0].shape, decoding->reduction));
}

static bool takes(const struct decoding *decoding, struct needs *needs)
{
    const struct outline *outline = outline_of(decoding);
    if (!outline)
        return false;
    const int width = outline->parameters.width, height = outline->parameters.height;
    needs->host_scratch = outline_largest_tile(outline);
    needs->ms = ms_per_file +
                ms_per_megapixel * outline->tile_count * megapixels((size_t)width * (size_t)height);
    return nvdecs_take(width, height);
}

/* NVDEC has copied the slice when this returns. */
static bool submit_tile(struct session *session, int index)
{
    const struct outline_tile *tile = &session->outline->tiles[index];
    uint8_t *data = session->decoding->scratch.host;
    memcpy(mempcpy(data, "\0\0\1", START_CODE_BYTES),
           session->decoding->picture->file.data + tile->offset, tile->size);
    const unsigned slice_offset = 0;

    const struct nvdec *decoder = session->decoder;
    CUVIDPICPARAMS picture = session->picture;
    picture.CurrPicIdx = index % decoder->surfaces;
    picture.pBitstreamData = data;
    picture.nBitstreamDataLen = START_CODE_BYTES + tile->size;
    picture.pSliceDataOffsets = &slice_offset;
    picture.nNumSlices = 1;
    return decoder->library->cuvidDecodePicture(decoder->handle, &picture) == CUDA_SUCCESS;
}

/* Where NVDEC meets damage, its surface may still show an earlier client's picture. */
static bool is_flawless(const struct nvdec *decoder, int surface)
{
    CUVIDGETDECODESTATUS report = {0};
    return decoder->library->cuvidGetDecodeStatus(decoder->handle, surface, &report) ==
               CUDA_SUCCESS &&
           report.decodeStatus == cuvidDecodeStatus_Success;
}

/* Waits for the tile. Mapping reuses one buffer, in the order of the lane's stream. */
static bool place_tile(const struct session *session, int index)
{
    const struct nvdec *decoder = session->decoder;
    struct gpu_lane *own = gpu_lane_of(session->decoding->lane);
    const int surface = index % decoder->surfaces;
    CUVIDPROCPARAMS wish = {.progressive_frame = 1,
                            .output_stream = (CUstream)gpu_stream_send(own->stream)};
    unsigned long long address;
    unsigned pitch;
    if (decoder->library->cuvidMapVideoFrame(decoder->handle, surface, &address, &pitch, &wish) !=
        CUDA_SUCCESS)
        return false;

    const uint8_t *luma = (const uint8_t *)address; /* NOLINT(performance-no-int-to-ptr) */
    const struct placing placing = {{luma, luma + (size_t)pitch * (size_t)decoder->height, pitch},
                                    session->outline->matrix,
                                    session->outline->tiles[index].placement,
                                    session->decoding->frames[0]};
    launch_placing(&placing, own->stream);
    gpu_stream_send(own->stream); /* Before the buffer is given back. */
    const bool flawless = is_flawless(decoder, surface);
    return decoder->library->cuvidUnmapVideoFrame(decoder->handle, address) == CUDA_SUCCESS &&
           flawless;
}

/* Keeps several tiles in the decoder, and leaves none there after a failure. */
static bool decode_tiles(struct session *session)
{
    const int count = session->outline->tile_count;
    const int at_once = divide_up(session->decoder->surfaces, 2);
    bool ok = true;
    for (int submitted = 0, placed = 0; placed < (ok ? count : submitted);) {
        if (ok && submitted < min_int(count, placed + at_once)) {
            ok = deadline_allows(session->decoding->deadline, &(struct error){0}) &&
                 submit_tile(session, submitted);
            submitted += ok;
        } else {
            ok &= place_tile(session, placed++);
        }
    }
    return ok;
}

/* The next borrower has another stream, so this waits for the lane before it ends. */
static enum verdict start(const struct decoding *decoding)
{
    struct session session = {decoding, outline_of(decoding)};
    const struct hevc_parameters *parameters = &session.outline->parameters;
    nvdec_describe_picture(parameters, &session.picture);

    /* Tiles that leave a gap, as a lying helper's might, must not show what the memory held. */
    struct lane *lane = decoding->lane;
    struct gpu_lane *own = gpu_lane_of(lane);
    const struct image frame = decoding->frames[0];
    gpu_stream_clear(own->stream, frame.pixels, image_bytes(frame));
    gpu_stream_send(own->stream);

    session.decoder = nvdec_borrow(parameters->width, parameters->height, decoding->deadline);
    if (!session.decoder)
        return VERDICT_DECLINED;
    const bool decoded = decode_tiles(&session);
    lane->backend->lap(lane, decoding->decode_ms);
    const bool waited = lane->backend->wait(lane, decoding->error);
    nvdec_give_back(session.decoder);
    return !waited ? VERDICT_FAILED : decoded ? VERDICT_DONE : VERDICT_DECLINED;
}

static enum verdict finish(const struct decoding *decoding)
{
    (void)decoding;
    return VERDICT_DONE;
}

static const struct decoder decoder = {"nvdec", takes, start, finish};

/* Without NVDEC the card still serves, and libde265 decodes. */
static cudaError_t prepare(void)
{
    nvdecs_open();
    return cudaSuccess;
}

const struct gpu_codec gpu_heic_codec = {&heic_format, &decoder, NULL, prepare, nvdecs_close};
