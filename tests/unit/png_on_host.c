#include "tests/unit/png_on_host.h"

#include <string.h>

#include "gpu/codec/png/decode/kernels.h"
#include "gpu/codec/png/encode/kernels.h"
#include "tests/unit/blocks_on_host.h"

void host_run_png_decoder(const struct png_decoding *job)
{
    memset(job->progress, 0, sizeof *job->progress);
    memset(job->cells, 0, align_up(job->inflated_size, BATCH_CELLS) * sizeof *job->cells);
    PNG_DECODER_KERNELS(RUN, job)
}

void host_run_png_encoder(const struct png_encoding *job)
{
    memset(job->totals, 0, sizeof *job->totals);
    memset(job->stream, 0, job->stream_capacity);
    PNG_ENCODER_KERNELS(RUN, job)
}
