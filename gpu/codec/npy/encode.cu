#include "gpu/codec/npy/launch.h"
#include "gpu/kernels/launch.cuh"

KERNEL(CHUNK_THREADS)
write_chunks(CONSTANT struct npy_encoding encoding)
{
    follow_previous_kernel();
    const uint32_t index = blockIdx.x * CHUNK_THREADS + threadIdx.x;
    if (index < encoding.chunks)
        write_chunk(&encoding, index);
}

void launch_npy_encoder(const struct npy_encoding *encoding, struct gpu_stream *stream)
{
    const dim3 grid(divide_up((int)encoding->chunks, CHUNK_THREADS));
    launch(write_chunks, {grid, dim3(CHUNK_THREADS), 0, stream}, *encoding);
}
