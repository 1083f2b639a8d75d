/* The npy kernel's launcher, which here runs each thread in turn on the host. */
#include "gpu/codec/npy/launch.h"

static void write_chunks(const void *parameters)
{
    const struct npy_encoding *encoding = parameters;
    for (uint32_t i = 0; i < encoding->chunks; i++)
        write_chunk(encoding, i);
}

void launch_npy_encoder(const struct npy_encoding *encoding, struct gpu_stream *stream)
{
    stand_in_launch(stream, write_chunks, encoding, sizeof *encoding);
}
