#include "gpu/codec/heif/decoders.h"

#include <glib.h>

#include "image/portable.h"

enum {
    MAX_DECODERS = 16, /* In a pool, which has one for each of the card's engines. */
    MACROBLOCK_PIXELS = 256,
    DEADLINE_CHECK_US = 20000
};

/* Decoders of one size. Their memory is taken for the largest picture, whatever they decode. */
struct nvdec_pool {
    int longest_side, surfaces, most_decoders;
    struct nvdec decoders[MAX_DECODERS];
    int count;
    GCond one_returned;
};

/* Phones write grids of small tiles. Converters often write a photo as one picture. */
static struct nvdec_pool pools[] = {
    {.longest_side = 1024, .surfaces = 8, .most_decoders = MAX_DECODERS},
    {.longest_side = 4096, .surfaces = 1, .most_decoders = 2},
};
static CUVIDDECODECAPS abilities;
static GMutex lock;

static bool add_decoder(const CuvidFunctions *library, struct nvdec_pool *pool)
{
    const unsigned side = (unsigned)pool->longest_side;
    if (side > abilities.nMaxWidth || side > abilities.nMaxHeight ||
        side * side / MACROBLOCK_PIXELS > abilities.nMaxMBCount)
        return false;
    CUVIDDECODECREATEINFO wish = {
        .CodecType = abilities.eCodecType,
        .ChromaFormat = abilities.eChromaFormat,
        .OutputFormat = cudaVideoSurfaceFormat_NV12,
        .ulCreationFlags = cudaVideoCreate_PreferCUVID,
        .ulWidth = side,
        .ulHeight = side,
        .ulMaxWidth = side,
        .ulMaxHeight = side,
        .ulTargetWidth = side,
        .ulTargetHeight = side,
        .display_area = {.right = (short)side, .bottom = (short)side},
        .ulNumDecodeSurfaces = (unsigned)pool->surfaces,
        .ulNumOutputSurfaces = 1,
    };
    struct nvdec *decoder = &pool->decoders[pool->count];
    *decoder = (struct nvdec){library, pool, NULL, pool->surfaces, (int)side, (int)side};
    const bool made = library->cuvidCreateDecoder(&decoder->handle, &wish) == CUDA_SUCCESS;
    pool->count += made;
    return made;
}

void nvdecs_open(void)
{
    const CuvidFunctions *library = nvdec_library();
    abilities = (CUVIDDECODECAPS){.eCodecType = cudaVideoCodec_HEVC,
                                  .eChromaFormat = cudaVideoChromaFormat_420};
    if (!library || library->cuvidGetDecoderCaps(&abilities) != CUDA_SUCCESS ||
        !abilities.bIsSupported)
        return;
    const int engines = max_int(abilities.nNumNVDECs, 1);
    for (struct nvdec_pool *pool = pools; pool < pools + COUNT_OF(pools); pool++)
        while (pool->count < min_int(engines, pool->most_decoders))
            if (!add_decoder(library, pool))
                break;
}

void nvdecs_close(void)
{
    for (struct nvdec_pool *pool = pools; pool < pools + COUNT_OF(pools); pool++)
        for (; pool->count > 0; pool->count--) {
            const struct nvdec *decoder = &pool->decoders[pool->count - 1];
            decoder->library->cuvidDestroyDecoder(decoder->handle);
        }
}

static struct nvdec_pool *pool_for(int width, int height)
{
    if (width < abilities.nMinWidth || height < abilities.nMinHeight)
        return NULL;
    for (struct nvdec_pool *pool = pools; pool < pools + COUNT_OF(pools); pool++)
        if (pool->count > 0 && max_int(width, height) <= pool->longest_side)
            return pool;
    return NULL;
}

bool nvdecs_take(int width, int height)
{
    return pool_for(width, height) != NULL;
}

/* Prefers one that is already set up for the size. */
static struct nvdec *find_idle(struct nvdec_pool *pool, int width, int height)
{
    struct nvdec *found = NULL;
    for (struct nvdec *each = pool->decoders; each < pool->decoders + pool->count; each++)
        if (!each->is_lent && (!found || (each->width == width && each->height == height)))
            found = each;
    return found;
}

static bool set_up(struct nvdec *decoder, int width, int height)
{
    if (decoder->width == width && decoder->height == height)
        return true;
    CUVIDRECONFIGUREDECODERINFO wish = {
        .ulWidth = (unsigned)width,
        .ulHeight = (unsigned)height,
        .ulTargetWidth = (unsigned)width,
        .ulTargetHeight = (unsigned)height,
        .display_area = {.right = (short)width, .bottom = (short)height},
        .ulNumDecodeSurfaces = (unsigned)decoder->surfaces,
    };
    const bool done =
        decoder->library->cuvidReconfigureDecoder(decoder->handle, &wish) == CUDA_SUCCESS;
    decoder->width = done ? width : 0;
    decoder->height = height;
    return done;
}

struct nvdec *nvdec_borrow(int width, int height, const struct deadline *deadline)
{
    struct nvdec_pool *pool = pool_for(width, height);
    struct nvdec *decoder = NULL;
    while (!decoder && deadline_allows(deadline, &(struct error){0})) {
        g_mutex_lock(&lock);
        if (!find_idle(pool, width, height))
            g_cond_wait_until(&pool->one_returned, &lock,
                              g_get_monotonic_time() + DEADLINE_CHECK_US);
        decoder = find_idle(pool, width, height);
        if (decoder)
            decoder->is_lent = true;
        g_mutex_unlock(&lock);
    }
    if (!decoder || set_up(decoder, width, height))
        return decoder;
    nvdec_give_back(decoder);
    return NULL;
}

void nvdec_give_back(struct nvdec *decoder)
{
    g_mutex_lock(&lock);
    decoder->is_lent = false;
    g_cond_signal(&decoder->pool->one_returned);
    g_mutex_unlock(&lock);
}
