/*
 * The JPEG encoder's one kernel: from pixels to stuffed bytes in the host's memory.
 *
 * Strips are coded side by side. Each learns at which bit of a byte it starts, and then where its
 * bytes go, by adding up the counts that the strips before it publish.
 */
#include "gpu/codec/jpeg/chain.cuh"
#include "gpu/codec/jpeg/launch.h"
#include "gpu/codec/jpeg/strip.h"
#include "gpu/kernels/launch.cuh"

/*
 * Publishes this strip's count, and returns the sum of the earlier strips'. No count depends on
 * that sum, so the strips need not run in turn.
 */
static __device__ uint64_t exchange_count(uint64_t *counts, int index, int own)
{
    if (threadIdx.x == 0)
        publish(&counts[index], (uint64_t)own);
    uint64_t share = 0;
    for (int i = (int)threadIdx.x; i < index; i += STRIP_BLOCKS)
        share += await(&counts[i]);
    uint64_t total;
    sum_before<STRIP_BLOCKS>(share, &total);
    return total;
}

/* Fills the strip's stream, and returns how many of its bytes are whole. */
static __device__ int write_stream(struct strip *strip, const struct jpeg_encoding *encoding,
                                   int index, const struct coded_block *block)
{
    int bits;
    const int start = sum_before<STRIP_BLOCKS>(put_block(block, NULL, 0), &bits);
    const int lead = (int)(exchange_count(encoding->bit_counts, index, bits) % 8);
    const bool fits = lead + bits <= 32 * STREAM_WORDS;
    if (fits)
        put_block(block, strip, lead + start);
    __syncthreads();

    __shared__ int size;
    if (threadIdx.x == 0) {
        if (!fits)
            encoding->encoded->overflowed = 1;
        const int end = fits ? lead + bits : 0;
        publish(&encoding->last_bits[index], *stream_byte(strip->stream, end / 8));
        const uint8_t earlier = index > 0 ? (uint8_t)await(&encoding->last_bits[index - 1]) : 0;
        size = close_stream(strip, earlier, end, index == encoding->strips - 1);
    }
    __syncthreads();
    return size;
}

/*
 * Copies a strip's bytes out in 16-byte stores, because they cross the bus. `staged` holds them
 * from `offset`, rounded down to 16.
 */
static __device__ void send(const struct jpeg_encoding *encoding, const uint8_t *staged,
                            size_t offset, int size)
{
    const int lead = (int)(offset % 16);
    for (int i = 16 * (int)threadIdx.x; i < lead + size; i += 16 * STRIP_BLOCKS) {
        const size_t place = offset - lead + i;
        uint8_t *out = (place < encoding->near_size ? encoding->near : encoding->far) + place;
        if (i >= lead && i + 16 <= lead + size)
            *(uint4 *)out = *(const uint4 *)&staged[i];
        else
            for (int j = max_int(i, lead); j < min_int(i + 16, lead + size); j++)
                out[j - i] = staged[j];
    }
}

static __device__ void write_bytes(struct strip *strip, const struct jpeg_encoding *encoding,
                                   int index, int stream_size)
{
    const int thread = (int)threadIdx.x;
    int size;
    const int start =
        sum_before<STRIP_BLOCKS>(stuff_share(strip, stream_size, thread, NULL), &size);
    const bool fits = size <= STRIP_BLOCKS * MAX_STUFFED_BLOCK_BYTES;
    const size_t offset = exchange_count(encoding->byte_counts, index, fits ? size : 0);
    if (!fits) {
        encoding->encoded->overflowed = 1;
        return;
    }

    static_assert(sizeof strip->blocks >= STRIP_BLOCKS * MAX_STUFFED_BLOCK_BYTES + 16,
                  "the stuffed bytes take the coefficients' place");
    uint8_t *staged = (uint8_t *)strip->blocks;
    stuff_share(strip, stream_size, thread, staged + offset % 16 + start);
    __syncthreads();
    send(encoding, staged, offset, size);
    if (thread == 0 && index == encoding->strips - 1)
        encoding->encoded->size = offset + size;
}

KERNEL(STRIP_BLOCKS)
write_strips(CONSTANT struct jpeg_encoding encoding)
{
    __shared__ struct strip strip;
    const int thread = (int)threadIdx.x;
    follow_previous_kernel();
    const int index = take_number(encoding.next_strip);
    strip_clear(&strip, &encoding, index, thread);
    __syncthreads();
    strip_sample(&strip, &encoding, index, thread);
    __syncthreads();
    struct coded_block block = transform_samples(&strip, &encoding, index, thread);
    __syncthreads();
    predict_dc(&strip, &encoding, thread, &block);
    write_bytes(&strip, &encoding, index, write_stream(&strip, &encoding, index, &block));
}

void launch_encoder(const struct jpeg_encoding *encoding, struct gpu_stream *stream)
{
    launch(write_strips, {dim3(encoding->strips), dim3(STRIP_BLOCKS), 0, stream}, *encoding);
}
