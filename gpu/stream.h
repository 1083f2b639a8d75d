/*
 * A CUDA stream that is sparing with calls of CUDA. All threads' calls pass through one lock in the
 * driver, and a small image's calls would take longer than the rest of its request. So kernels are
 * held back and sent together, and small copies and readings of the clock are kernels too.
 *
 * Work takes effect in order. After a failure nothing more is sent, until gpu_stream_recover().
 */
#pragma once

#include <cuda_runtime_api.h>

#include "image/buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    MAX_ARGUMENTS = 8,
    MAX_ARGUMENT_BYTES = 4096 /* CUDA's limit for all of a kernel's together. */
};

struct gpu_stream;

/* What goes between <<< and >>>. */
struct launch_shape {
    dim3 grid, block;
    size_t shared_bytes;
    struct gpu_stream *stream;
};

/* A stream that fails to open must be closed too. */
cudaError_t gpu_stream_open(struct gpu_stream **opened);
void gpu_stream_close(struct gpu_stream *stream);

/* Keeps a copy of the arguments. */
void gpu_stream_launch(const void *kernel, const struct launch_shape *shape,
                       const struct bytes *arguments, int count);
void gpu_stream_clear(struct gpu_stream *stream, void *to, size_t size);
/* `from` must stay untouched until the next wait. */
void gpu_stream_write(struct gpu_stream *stream, void *to, const void *from, size_t size);
void gpu_stream_read(struct gpu_stream *stream, void *to, const void *from, size_t size);
/* The card will store its clock in `*ns`, which is pinned, once the work before has ended. */
void gpu_stream_note_time(struct gpu_stream *stream, uint64_t *ns);

/* Sends what is held back. Other work may then be queued on the stream that this returns. */
cudaStream_t gpu_stream_send(struct gpu_stream *stream);

/* Gives the first failure. */
cudaError_t gpu_stream_wait(struct gpu_stream *stream);
/* Fails if the failure was of the kind that ruins the context. */
cudaError_t gpu_stream_recover(struct gpu_stream *stream);

#ifdef __cplusplus
}
#endif
