/* NPP repeats the edge pixel where rasterd reflects, as that is the only border it has. */
#include "bench/kernels/cases.h"

#include <math.h>
#include <npp.h>

#include "bench/gpu/stream.h"

enum {
    BLUR_SIGMA = 5,
    BLUR_TAPS = 35, /* As many as rasterd takes. */
    PAD = 25,
    BLOCK = 16,
    SCRATCH_BYTES_PER_PIXEL = 64
};

struct npp_memory {
    Npp32f gaussian[BLUR_TAPS];
    Npp32f real_kernel[9];
    Npp32s whole_kernel[9];
    Npp8u square[11 * 11];
    Npp8u table[256];
    Npp32s histogram[256];
    _Alignas(BLOCK_ALIGNMENT) Npp8u scratch[];
};

struct npp_memory *npp_memory_make(struct shape largest)
{
    struct npp_memory made = {.real_kernel = {-2, -1, 0, -1, 1, 1, 0, 1, 2}};
    for (int i = 0; i < BLUR_TAPS; i++) {
        const double distance = (i - (BLUR_TAPS - 1) / 2.0) / BLUR_SIGMA;
        made.gaussian[i] = (float)(exp(-distance * distance / 2) / (BLUR_SIGMA * sqrt(2 * M_PI)));
    }
    for (int i = 0; i < 9; i++)
        made.whole_kernel[i] = (Npp32s)made.real_kernel[i];
    for (size_t i = 0; i < sizeof made.square; i++)
        made.square[i] = 1;
    for (int i = 0; i < 256; i++)
        made.table[i] = (Npp8u)i;

    void *memory;
    CUDA_MUST(cudaMalloc(&memory, sizeof made + SCRATCH_BYTES_PER_PIXEL * shape_pixels(largest)));
    CUDA_MUST(cudaMemcpy(memory, &made, sizeof made, cudaMemcpyHostToDevice));
    return memory;
}

uint8_t *npp_scratch(struct npp_memory *memory)
{
    return memory->scratch;
}

NppStreamContext npp_context(cudaStream_t stream)
{
    struct cudaDeviceProp card;
    CUDA_MUST(cudaGetDeviceProperties(&card, 0));
    return (NppStreamContext){.hStream = stream,
                              .nMultiProcessorCount = card.multiProcessorCount,
                              .nMaxThreadsPerMultiProcessor = card.maxThreadsPerMultiProcessor,
                              .nMaxThreadsPerBlock = card.maxThreadsPerBlock,
                              .nSharedMemPerBlock = card.sharedMemPerBlock,
                              .nCudaDevAttrComputeCapabilityMajor = card.major,
                              .nCudaDevAttrComputeCapabilityMinor = card.minor,
                              .nStreamFlags = cudaStreamNonBlocking};
}

static NppiSize size_of(struct image image)
{
    return (NppiSize){image.width, image.height};
}

static NppiRect rect_of(struct image image)
{
    return (NppiRect){0, 0, image.width, image.height};
}

/* The forms in which NPP's functions take an image. */
#define PLAIN(image) (image).pixels, (int)(image).stride
#define SIZED(image) PLAIN(image), size_of(image)
#define BORDERED(image)                                                                            \
    SIZED(image), (NppiPoint)                                                                      \
    {                                                                                              \
        0, 0                                                                                       \
    }
#define SAMPLED(image) (image).pixels, size_of(image), (int)(image).stride, rect_of(image)
#define CLIPPED(image) PLAIN(image), rect_of(image)
#define SQUARE(radius)                                                                             \
    (NppiSize){2 * (radius) + 1, 2 * (radius) + 1}, (NppiPoint)                                    \
    {                                                                                              \
        radius, radius                                                                             \
    }

static NppStatus crop(const struct npp_job *job)
{
    struct image inside = job->source;
    inside.pixels = image_row(inside, PAD) + (size_t)3 * PAD;
    return nppiCopy_8u_C3R_Ctx(PLAIN(inside), SIZED(job->target), job->context);
}

static NppStatus pad(const struct npp_job *job)
{
    const Npp8u white[] = {255, 255, 255};
    return nppiCopyConstBorder_8u_C3R_Ctx(SIZED(job->source), SIZED(job->target), PAD, PAD, white,
                                          job->context);
}

static NppStatus flip(const struct npp_job *job)
{
    return nppiMirror_8u_C3R_Ctx(PLAIN(job->source), SIZED(job->target), NPP_VERTICAL_AXIS,
                                 job->context);
}

static NppStatus transpose(const struct npp_job *job)
{
    return nppiTranspose_8u_C3R_Ctx(PLAIN(job->source), PLAIN(job->target), size_of(job->source),
                                    job->context);
}

static NppStatus rotate_by(const struct npp_job *job, double degrees, int interpolation)
{
    const double shift = sin(degrees * M_PI / 180) * (job->source.height - 1);
    return nppiRotate_8u_C3R_Ctx(SAMPLED(job->source), CLIPPED(job->target), -degrees, shift, 0,
                                 interpolation, job->context);
}

static NppStatus rotate_90(const struct npp_job *job)
{
    return rotate_by(job, 90, NPPI_INTER_NN);
}

static NppStatus rotate_30(const struct npp_job *job)
{
    return rotate_by(job, 30, NPPI_INTER_LINEAR);
}

static NppStatus warp(const struct npp_job *job)
{
    const double matrix[3][3] = {{1.2, 0.1, -60}, {0.05, 1.2, -40}, {1e-5, 2e-5, 1}};
    return nppiWarpPerspective_8u_C3R_Ctx(SAMPLED(job->source), CLIPPED(job->target), matrix,
                                          NPPI_INTER_LINEAR, job->context);
}

static NppStatus resize(const struct npp_job *job, struct image from, struct image to, int filter)
{
    return nppiResize_8u_C3R_Ctx(SIZED(from), rect_of(from), SIZED(to), rect_of(to), filter,
                                 job->context);
}

static NppStatus resize_lanczos(const struct npp_job *job)
{
    return resize(job, job->source, job->target, NPPI_INTER_LANCZOS);
}

static NppStatus resize_box(const struct npp_job *job)
{
    return resize(job, job->source, job->target, NPPI_INTER_SUPER);
}

static NppStatus pixelate(const struct npp_job *job)
{
    const struct shape blocks =
        shape_reduced(image_shape(job->source), (struct reduction){.shrink = BLOCK});
    const struct image means = image_at(job->memory->scratch, blocks);
    const NppStatus status = resize(job, job->source, means, NPPI_INTER_SUPER);
    return status ? status : resize(job, means, job->target, NPPI_INTER_NN);
}

static NppStatus gray(const struct npp_job *job)
{
    return nppiRGBToGray_8u_C3C1R_Ctx(PLAIN(job->source), SIZED(job->target), job->context);
}

static NppStatus invert(const struct npp_job *job)
{
    return nppiNot_8u_C3R_Ctx(PLAIN(job->source), SIZED(job->target), job->context);
}

static NppStatus adjust(const struct npp_job *job)
{
    const Npp32f saturate[3][4] = {{1.3935F, -0.3575F, -0.036F, 0},
                                   {-0.1065F, 1.1425F, -0.036F, 0},
                                   {-0.1065F, -0.3575F, 1.464F, 0}};
    return nppiColorTwist32f_8u_C3R_Ctx(PLAIN(job->source), SIZED(job->target), saturate,
                                        job->context);
}

static NppStatus threshold(const struct npp_job *job)
{
    return nppiCompareC_8u_C1R_Ctx(PLAIN(job->source), 128, SIZED(job->target), NPP_CMP_GREATER,
                                   job->context);
}

static NppStatus equalize(const struct npp_job *job)
{
    struct npp_memory *memory = job->memory;
    const NppStatus status = nppiHistogramEven_8u_C1R_Ctx(
        SIZED(job->source), memory->histogram, 257, 0, 256, memory->scratch, job->context);
    return status ? status
                  : nppiLUTPalette_8u_C1R_Ctx(PLAIN(job->source), SIZED(job->target), memory->table,
                                              8, job->context);
}

static NppStatus blend(const struct npp_job *job)
{
    return nppiAlphaCompC_8u_C3R_Ctx(PLAIN(job->overlay), 153, PLAIN(job->source), 255,
                                     SIZED(job->target), NPPI_OP_ALPHA_OVER, job->context);
}

static NppStatus blur_at_once(const struct npp_job *job)
{
    return nppiFilterGaussAdvancedBorder_8u_C3R_Ctx(BORDERED(job->source), SIZED(job->target),
                                                    BLUR_TAPS, job->memory->gaussian,
                                                    NPP_BORDER_REPLICATE, job->context);
}

static NppStatus blur_in_passes(const struct npp_job *job)
{
    const struct image middle = image_at(job->memory->scratch, image_shape(job->source));
    const Npp32f *weights = job->memory->gaussian;
    const NppStatus status =
        nppiFilterRowBorder32f_8u_C3R_Ctx(BORDERED(job->source), SIZED(middle), weights, BLUR_TAPS,
                                          BLUR_TAPS / 2, NPP_BORDER_REPLICATE, job->context);
    return status ? status
                  : nppiFilterColumnBorder32f_8u_C3R_Ctx(BORDERED(middle), SIZED(job->target),
                                                         weights, BLUR_TAPS, BLUR_TAPS / 2,
                                                         NPP_BORDER_REPLICATE, job->context);
}

static NppStatus sharpen(const struct npp_job *job)
{
    return nppiFilterUnsharpBorder_8u_C3R_Ctx(PLAIN(job->source), (NppiPoint){0, 0},
                                              SIZED(job->target), 3, 1, 1, 0, NPP_BORDER_REPLICATE,
                                              job->memory->scratch, job->context);
}

static NppStatus convolve_whole(const struct npp_job *job)
{
    return nppiFilterBorder_8u_C3R_Ctx(BORDERED(job->source), SIZED(job->target),
                                       job->memory->whole_kernel, SQUARE(1), 1,
                                       NPP_BORDER_REPLICATE, job->context);
}

static NppStatus convolve_real(const struct npp_job *job)
{
    return nppiFilterBorder32f_8u_C3R_Ctx(BORDERED(job->source), SIZED(job->target),
                                          job->memory->real_kernel, SQUARE(1), NPP_BORDER_REPLICATE,
                                          job->context);
}

static NppStatus bilateral(const struct npp_job *job)
{
    return nppiFilterBilateralGaussBorder_8u_C1R_Ctx(BORDERED(job->source), SIZED(job->target), 10,
                                                     1, 50 * 50, 7 * 7, NPP_BORDER_REPLICATE,
                                                     job->context);
}

static NppStatus median_of(const struct npp_job *job, int radius)
{
    return nppiFilterMedianBorder_8u_C3R_Ctx(BORDERED(job->source), SIZED(job->target),
                                             SQUARE(radius), job->memory->scratch,
                                             NPP_BORDER_REPLICATE, job->context);
}

static NppStatus median_3x3(const struct npp_job *job)
{
    return median_of(job, 1);
}

static NppStatus median_7x7(const struct npp_job *job)
{
    return median_of(job, 3);
}

static NppStatus erode(const struct npp_job *job)
{
    return nppiErode3x3Border_8u_C3R_Ctx(BORDERED(job->source), SIZED(job->target),
                                         NPP_BORDER_REPLICATE, job->context);
}

static NppStatus dilate(const struct npp_job *job)
{
    return nppiDilateBorder_8u_C3R_Ctx(BORDERED(job->source), SIZED(job->target),
                                       job->memory->square, SQUARE(3), NPP_BORDER_REPLICATE,
                                       job->context);
}

static NppStatus sobel(const struct npp_job *job)
{
    return nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
        BORDERED(job->source), NULL, 0, NULL, 0, (Npp16s *)job->memory->scratch,
        2 * (int)job->target.stride, NULL, 0, size_of(job->target), NPP_MASK_SIZE_3_X_3, nppiNormL2,
        NPP_BORDER_REPLICATE, job->context);
}

static NppStatus canny(const struct npp_job *job)
{
    return nppiFilterCannyBorder_8u_C1R_Ctx(
        BORDERED(job->source), SIZED(job->target), NPP_FILTER_SOBEL, NPP_MASK_SIZE_3_X_3, 35, 200,
        nppiNormL1, NPP_BORDER_REPLICATE, job->memory->scratch, job->context);
}

/* `copy` runs no kernel, and `text` and `fps` are a small blend. */
const struct kernel_case kernel_cases[] = {
    {"crop", "crop:x=25:y=25", 3, .resize = 0.75, .ways = {crop}},
    {"pad", "pad:top=25:right=25:bottom=25:left=25", 3, .ways = {pad}},
    {"flip", "flip", 3, .ways = {flip}},
    {"rotate 90", "rotate:angle=90", 3, .ways = {rotate_90, transpose}},
    {"rotate 30", "rotate:angle=30", 3, .ways = {rotate_30}, .note = "leaves the corners unfilled"},
    {"warp", "warp:matrix=1.2,0.1,-60,0.05,1.2,-40,0.00001,0.00002,1", 3, .ways = {warp}},
    {"resize, Lanczos", "resize:fit=fill", 3, .resize = 512.0 / 1920, .ways = {resize_lanczos},
     .note = "may not widen its filter to shrink"},
    {"resize, box", "resize:fit=fill:filter=box", 3, .resize = 512.0 / 1920, .ways = {resize_box}},
    {"resize, alpha", "resize:fit=fill", 4, .resize = 512.0 / 1920, .ways = {NULL}},
    {"pixelate", "pixelate:size=16", 3, .ways = {pixelate}},
    {"trim", "trim", 3, .ways = {NULL}},
    {"flatten", "flatten", 4, .ways = {NULL}},
    {"gray", "gray", 3, .ways = {gray}},
    {"invert", "invert", 3, .ways = {invert}},
    {"adjust", "adjust:saturation=1.5", 3, .ways = {adjust}},
    {"threshold", "threshold:level=128", 1, .ways = {threshold}},
    {"equalize", "equalize", 1, .ways = {equalize}, .note = "does not make the table"},
    {"blend", "blend:opacity=0.6", 3, .ways = {blend}},
    {"blur, sigma 5", "blur:sigma=5", 3, .ways = {blur_at_once, blur_in_passes}},
    {"blur, sigma 40", "blur:sigma=40", 3, .ways = {NULL}},
    {"convolve 3x3", "convolve:kernel=-2,-1,0,-1,1,1,0,1,2", 3,
     .ways = {convolve_whole, convolve_real}},
    {"bilateral 21x21", "bilateral:diameter=21", 1, .ways = {bilateral}},
    {"median 3x3", "median", 3, .ways = {median_3x3}},
    {"median 7x7", "median:radius=3", 3, .ways = {median_7x7}},
    {"erode 3x3", "erode", 3, .ways = {erode}},
    {"dilate 7x7", "dilate:radius=3", 3, .ways = {dilate}, .note = "takes a mask of any shape"},
    {"sobel", "sobel", 1, .ways = {sobel}, .note = "writes 16 bits"},
    {"canny", "canny", 1, .ways = {canny}},
    {"sharpen", "sharpen", 3, .ways = {sharpen}},
    {0}};
