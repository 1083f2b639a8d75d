#include "gpu/stream.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/chore.h"
#include "gpu/launches.h"

enum {
    STAGING_BYTES = 256 << 10,
    LARGEST_STAGED = 160 << 10 /* Beyond this, the host's own copy costs more than a call. */
};

struct gpu_stream {
    cudaStream_t cuda;
    struct launches held;
    uint64_t *time_to_note; /* It rides on the next chore, if one comes before the next kernel. */
    uint8_t *staging;       /* Pinned memory, from which chores copy. A wait frees all of it. */
    size_t staged;
    bool busy; /* Something was sent since the last wait. */
    cudaError_t failure;
};

static void queue_chore(struct gpu_stream *stream, struct chore chore)
{
    chore.time = stream->time_to_note;
    stream->time_to_note = NULL;
    launch_chore(&chore, stream);
}

static void queue_time_to_note(struct gpu_stream *stream)
{
    if (stream->time_to_note)
        queue_chore(stream, (struct chore){0});
}

static void send_held(struct gpu_stream *stream)
{
    if (stream->failure == cudaSuccess)
        stream->failure = launches_send(&stream->held, stream->cuda);
    stream->held.count = 0;
    stream->busy = true;
}

cudaStream_t gpu_stream_send(struct gpu_stream *stream)
{
    queue_time_to_note(stream);
    send_held(stream);
    return stream->cuda;
}

void gpu_stream_launch(const void *kernel, const struct launch_shape *shape,
                       const struct bytes *arguments, int count)
{
    struct gpu_stream *stream = shape->stream;
    queue_time_to_note(stream);
    if (stream->held.count == MAX_HELD_LAUNCHES)
        send_held(stream);
    launches_add(&stream->held, kernel, shape, arguments, count);
}

void gpu_stream_clear(struct gpu_stream *stream, void *to, size_t size)
{
    queue_chore(stream, (struct chore){.to = to, .size = size});
}

static void copy(struct gpu_stream *stream, void *to, const void *from, size_t size,
                 enum cudaMemcpyKind kind)
{
    gpu_stream_send(stream);
    if (stream->failure == cudaSuccess)
        stream->failure = cudaMemcpyAsync(to, from, size, kind, stream->cuda);
}

void gpu_stream_write(struct gpu_stream *stream, void *to, const void *from, size_t size)
{
    const size_t start = align_up(stream->staged, CHORE_SHARE) + (uintptr_t)to % CHORE_SHARE;
    if (size > LARGEST_STAGED || start + size > STAGING_BYTES) {
        copy(stream, to, from, size, cudaMemcpyHostToDevice);
        return;
    }
    stream->staged = start + size;
    memcpy(stream->staging + start, from, size);
    queue_chore(stream, (struct chore){.to = to, .from = stream->staging + start, .size = size});
}

void gpu_stream_read(struct gpu_stream *stream, void *to, const void *from, size_t size)
{
    copy(stream, to, from, size, cudaMemcpyDeviceToHost);
}

void gpu_stream_note_time(struct gpu_stream *stream, uint64_t *ns)
{
    queue_time_to_note(stream);
    stream->time_to_note = ns;
}

cudaError_t gpu_stream_wait(struct gpu_stream *stream)
{
    if (!stream->busy && stream->held.count == 0 && !stream->time_to_note)
        return stream->failure;
    const cudaError_t status = cudaStreamSynchronize(gpu_stream_send(stream));
    if (stream->failure == cudaSuccess)
        stream->failure = status;
    launches_ended(&stream->held);
    stream->staged = 0;
    stream->busy = false;
    return stream->failure;
}

cudaError_t gpu_stream_recover(struct gpu_stream *stream)
{
    gpu_stream_wait(stream);
    /* Reading the last error clears it, unless it is of the kind that ruins the context. */
    cudaGetLastError();
    stream->failure = cudaStreamSynchronize(stream->cuda);
    return stream->failure;
}

cudaError_t gpu_stream_open(struct gpu_stream **opened)
{
    struct gpu_stream *stream = *opened = calloc(1, sizeof *stream);
    if (!stream)
        return cudaErrorMemoryAllocation;
    cudaError_t status = cudaStreamCreateWithFlags(&stream->cuda, cudaStreamNonBlocking);
    if (status == cudaSuccess)
        status = cudaHostAlloc((void **)&stream->staging, STAGING_BYTES, cudaHostAllocMapped);
    if (status != cudaSuccess)
        return status;
    while (stream->held.count < MAX_HELD_LAUNCHES)
        launch_idler(stream);
    stream->failure = launches_make_graphs(&stream->held, stream->cuda);
    stream->busy = true;
    return gpu_stream_wait(stream);
}

void gpu_stream_close(struct gpu_stream *stream)
{
    if (!stream)
        return;
    if (stream->cuda)
        cudaStreamDestroy(stream->cuda);
    launches_free_graphs(&stream->held);
    cudaFreeHost(stream->staging);
    free(stream);
}
