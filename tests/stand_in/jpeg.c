/* The JPEG kernels' launchers, which here run each thread in turn on the host. */
#include <assert.h>
#include <string.h>

#include "gpu/codec/jpeg/fitted/kernels.h"
#include "gpu/codec/jpeg/fitted/quantize.h"
#include "gpu/codec/jpeg/launch.h"
#include "tests/unit/blocks_on_host.h"
#include "tests/unit/jpeg_on_host.h"

cudaError_t prepare_decoder(void)
{
    return cudaSuccess;
}

/* The kernels need their counters cleared, and leave them written. */
static void use_zeros(void *zeros, size_t size)
{
    for (size_t i = 0; i < size; i++)
        assert(((const uint8_t *)zeros)[i] == 0);
    memset(zeros, 1, size);
}

static void read_tiles(const void *parameters)
{
    const struct jpeg_decoding *decoding = parameters;
    use_zeros(decoding->next_tile, decoding->zeroed_size);
    host_read_tiles(decoding);
}

void launch_tile_reader(const struct jpeg_decoding *decoding, struct gpu_stream *stream)
{
    stand_in_launch(stream, read_tiles, decoding, sizeof *decoding);
}

static void read_first_scans(const void *decoding)
{
    host_read_first_scans(decoding);
}

void launch_first_scan_reader(const struct progressive_decoding *decoding,
                              struct gpu_stream *stream)
{
    stand_in_launch(stream, read_first_scans, decoding, sizeof *decoding);
}

static void refine(const void *decoding)
{
    host_refine(decoding);
}

void launch_refiner(const struct progressive_decoding *decoding, struct gpu_stream *stream)
{
    stand_in_launch(stream, refine, decoding, sizeof *decoding);
}

static void reconstruct(const void *decoding)
{
    host_reconstruct(decoding);
}

void launch_reconstruction(const struct jpeg_decoding *decoding, struct gpu_stream *stream)
{
    stand_in_launch(stream, reconstruct, decoding, sizeof *decoding);
}

static void write_strips(const void *parameters)
{
    const struct jpeg_encoding *encoding = parameters;
    use_zeros(encoding->next_strip, encoding->zeroed_size);
    struct buffer data = {0};
    encoding->encoded->overflowed = !host_write_strips(encoding, &data);
    encoding->encoded->size = data.size;
    for (size_t i = 0; i < data.size; i++)
        (i < encoding->near_size ? encoding->near : encoding->far)[i] = data.data[i];
    buffer_free(&data);
}

void launch_encoder(const struct jpeg_encoding *encoding, struct gpu_stream *stream)
{
    stand_in_launch(stream, write_strips, encoding, sizeof *encoding);
}

static void transform(const void *parameters)
{
    const struct transforming *job = parameters;
    RUN(transform_strip, struct strip, job->strips.strips, STRIP_BLOCKS)
}

void launch_transforming(const struct transforming *job, struct gpu_stream *stream)
{
    stand_in_launch(stream, transform, job, sizeof *job);
}

static void adapt(const void *parameters)
{
    const struct adapting *job = parameters;
    RUN(adapt_strip, struct adapted_strip, adapted_strips(job), STRIP_BLOCKS)
}

void launch_adapting(const struct adapting *job, struct gpu_stream *stream)
{
    stand_in_launch(stream, adapt, job, sizeof *job);
}

static void count(const void *parameters)
{
    const struct fitted_encoding *job = parameters;
    FITTED_COUNTING_KERNELS(RUN, job)
}

void launch_scan_counter(const struct fitted_encoding *encoding, struct gpu_stream *stream)
{
    stand_in_launch(stream, count, encoding, sizeof *encoding);
}

static void write_fitted(const void *parameters)
{
    const struct fitted_encoding *job = parameters;
    FITTED_WRITING_KERNELS(RUN, job)
}

void launch_scan_writer(const struct fitted_encoding *encoding, struct gpu_stream *stream)
{
    stand_in_launch(stream, write_fitted, encoding, sizeof *encoding);
}
