/*
 * A stand-in for NVDEC, made of libde265. It decodes from the parameters that it is handed, so a
 * wrong one spoils the picture. All of a decoder's pictures are mapped to one buffer, and only when
 * the stream is waited for. With STAND_IN_LACKS_NVDEC in the environment, the library is missing.
 */
#include <glib.h>

#include "codec/heif/hevc_picture.h"
#include "gpu/codec/heif/placing.h"
#include "tests/stand_in/hevc_sets.h"

enum {
    SMALLEST_SIDE = 144,
    LARGEST_SIDE = 8192,
    MAX_SURFACES = 32,
    PITCH_ALIGNMENT = 512
};

struct surface {
    uint8_t *nv12; /* From decoding until it is mapped. */
    cuvidDecodeStatus status;
};

struct card_decoder {
    CUVIDDECODECREATEINFO made;
    unsigned width, height, pitch;
    struct surface surfaces[MAX_SURFACES];
    uint8_t *output;
    bool is_mapped;
    gint queued; /* Pictures that no stream has brought to `output` yet. */
    CUstream stream;
};

static size_t nv12_bytes(const struct card_decoder *decoder)
{
    return (size_t)decoder->pitch * decoder->height / 2 * 3;
}

static CUresult get_abilities(CUVIDDECODECAPS *abilities)
{
    abilities->bIsSupported = 1;
    abilities->nNumNVDECs = 2;
    abilities->nMinWidth = abilities->nMinHeight = SMALLEST_SIDE;
    abilities->nMaxWidth = abilities->nMaxHeight = LARGEST_SIDE;
    abilities->nMaxMBCount = LARGEST_SIDE * LARGEST_SIDE / 256;
    return CUDA_SUCCESS;
}

static void set_size(struct card_decoder *decoder, unsigned width, unsigned height)
{
    g_assert_true(width >= SMALLEST_SIDE && width <= decoder->made.ulMaxWidth);
    g_assert_true(height >= SMALLEST_SIDE && height <= decoder->made.ulMaxHeight);
    g_assert_true(g_atomic_int_get(&decoder->queued) == 0);
    decoder->width = width;
    decoder->height = height;
    decoder->pitch = (unsigned)align_up(width, PITCH_ALIGNMENT);
    decoder->output = g_realloc(decoder->output, nv12_bytes(decoder));
}

static CUresult create(CUvideodecoder *handle, CUVIDDECODECREATEINFO *wish)
{
    struct card_decoder *decoder = *handle = g_new0(struct card_decoder, 1);
    decoder->made = *wish;
    set_size(decoder, (unsigned)wish->ulWidth, (unsigned)wish->ulHeight);
    return CUDA_SUCCESS;
}

static CUresult reconfigure(CUvideodecoder handle, CUVIDRECONFIGUREDECODERINFO *wish)
{
    set_size(handle, wish->ulWidth, wish->ulHeight);
    return CUDA_SUCCESS;
}

static CUresult destroy(CUvideodecoder handle)
{
    g_free(((struct card_decoder *)handle)->output);
    g_free(handle);
    return CUDA_SUCCESS;
}

struct target {
    uint8_t *nv12;
    size_t pitch;
};

static enum outcome store_planes(struct planes planes, const void *context)
{
    const struct target *to = context;
    uint8_t *chroma = to->nv12 + to->pitch * (size_t)planes.height;
    for (int y = 0; y < planes.height; y++) {
        memcpy(to->nv12 + y * to->pitch, planes.luma.samples + y * planes.luma.stride,
               (size_t)planes.width);
        for (int x = 0; y % 2 == 0 && x < planes.width; x++)
            chroma[y / 2 * to->pitch + x] =
                planes.chroma[x % 2].samples[y / 2 * planes.chroma[x % 2].stride + x / 2];
    }
    return OUTCOME_OK;
}

static CUresult decode(CUvideodecoder handle, CUVIDPICPARAMS *picture)
{
    struct card_decoder *decoder = handle;
    const CUVIDHEVCPICPARAMS *hevc = &picture->CodecSpecific.hevc;
    struct surface *surface = &decoder->surfaces[picture->CurrPicIdx];
    g_assert_true((unsigned)picture->CurrPicIdx < decoder->made.ulNumDecodeSurfaces);
    g_assert_true((unsigned)hevc->pic_width_in_luma_samples == decoder->width);
    g_assert_true((unsigned)hevc->pic_height_in_luma_samples == decoder->height);
    g_assert_null(surface->nv12);

    g_autoptr(GByteArray) units = hevc_write_units(picture);
    surface->nv12 = g_malloc0(nv12_bytes(decoder));
    const enum outcome outcome = hevc_decode_picture(
        (struct hevc_units){.data = {units->data, units->len}, .length_size = UNIT_LENGTH_BYTES}, 1,
        false, store_planes, &(struct target){surface->nv12, decoder->pitch});
    surface->status = outcome ? cuvidDecodeStatus_Error_Concealed : cuvidDecodeStatus_Success;
    return CUDA_SUCCESS;
}

static CUresult get_status(CUvideodecoder handle, int index, CUVIDGETDECODESTATUS *report)
{
    report->decodeStatus = ((struct card_decoder *)handle)->surfaces[index].status;
    return CUDA_SUCCESS;
}

struct mapping {
    struct card_decoder *decoder;
    uint8_t *nv12;
};

static void copy_to_output(const void *parameters)
{
    const struct mapping *mapping = parameters;
    memcpy(mapping->decoder->output, mapping->nv12, nv12_bytes(mapping->decoder));
    g_free(mapping->nv12);
    g_atomic_int_add(&mapping->decoder->queued, -1);
}

static CUresult map(CUvideodecoder handle, int index, unsigned long long *address, unsigned *pitch,
                    CUVIDPROCPARAMS *wish)
{
    struct card_decoder *decoder = handle;
    const struct mapping mapping = {decoder, g_steal_pointer(&decoder->surfaces[index].nv12)};
    const bool is_idle = g_atomic_int_add(&decoder->queued, 1) == 0;
    g_assert_true(mapping.nv12 && !decoder->is_mapped);
    g_assert_true(is_idle || decoder->stream == wish->output_stream);
    decoder->is_mapped = true;
    decoder->stream = wish->output_stream;
    stand_in_queue((cudaStream_t)wish->output_stream, copy_to_output, &mapping, sizeof mapping);
    *address = (uintptr_t)decoder->output;
    *pitch = decoder->pitch;
    return CUDA_SUCCESS;
}

static CUresult unmap(CUvideodecoder handle, unsigned long long address)
{
    struct card_decoder *decoder = handle;
    g_assert_true(decoder->is_mapped && address == (uintptr_t)decoder->output);
    decoder->is_mapped = false;
    return CUDA_SUCCESS;
}

const CuvidFunctions *nvdec_library(void)
{
    static const CuvidFunctions library = {.cuvidGetDecoderCaps = get_abilities,
                                           .cuvidCreateDecoder = create,
                                           .cuvidReconfigureDecoder = reconfigure,
                                           .cuvidDestroyDecoder = destroy,
                                           .cuvidDecodePicture = decode,
                                           .cuvidGetDecodeStatus = get_status,
                                           .cuvidMapVideoFrame = map,
                                           .cuvidUnmapVideoFrame = unmap};
    return getenv("STAND_IN_LACKS_NVDEC") ? NULL : &library;
}

static void place(const void *placing)
{
    for (int block = 0; block < placing_blocks(placing); block++)
        place_patch(NULL, placing, block);
}

void launch_placing(const struct placing *placing, struct gpu_stream *stream)
{
    stand_in_launch(stream, place, placing, sizeof *placing);
}
