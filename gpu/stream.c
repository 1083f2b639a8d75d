#include "gpu/stream.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/chore.h"
#include "gpu/launches.h"

enum {
    STAGING_BYTES = 256 << 10,
    LARGEST_STAGED = 160 << 10, /* Beyond this, the host's own copy costs more than a call. */
    MAX_STAGED_READS = 8
};

struct staged_read {
    void *to;
    struct bytes staged;
};

struct gpu_stream {
    cudaStream_t cuda;
    struct launches held;
    uint64_t *time_to_note; /* It rides on the next chore, if one comes before the next kernel. */
    uint8_t *staging;       /* Pinned memory, through which chores copy. A wait frees all of it. */
    size_t staged;
    struct staged_read reads[MAX_STAGED_READS]; /* The wait takes them out of `staging`. */
    int read_count;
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

/* Room for a chore's copy to or from `on_card`, or NULL. */
static uint8_t *stage(struct gpu_stream *stream, const void *on_card, size_t size)
{
    const size_t start = align_up(stream->staged, CHORE_SHARE) + (uintptr_t)on_card % CHORE_SHARE;
    if (size > LARGEST_STAGED || start + size > STAGING_BYTES)
        return NULL;
    stream->staged = start + size;
    return stream->staging + start;
}

void gpu_stream_write(struct gpu_stream *stream, void *to, const void *from, size_t size)
{
    uint8_t *room = stage(stream, to, size);
    if (room)
        queue_chore(stream,
                    (struct chore){.to = to, .from = memcpy(room, from, size), .size = size});
    else
        copy(stream, to, from, size, cudaMemcpyHostToDevice);
}

/* Staging also spares a read into pageable memory, for which all threads would take turns. */
void gpu_stream_read(struct gpu_stream *stream, void *to, const void *from, size_t size)
{
    uint8_t *room = stream->read_count < MAX_STAGED_READS ? stage(stream, from, size) : NULL;
    if (!room) {
        copy(stream, to, from, size, cudaMemcpyDeviceToHost);
        return;
    }
    stream->reads[stream->read_count++] = (struct staged_read){to, {room, size}};
    queue_chore(stream, (struct chore){.to = room, .from = from, .size = size});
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
    for (int i = 0; i < stream->read_count && stream->failure == cudaSuccess; i++)
        memcpy(stream->reads[i].to, stream->reads[i].staged.data, stream->reads[i].staged.size);
    launches_ended(&stream->held);
    stream->read_count = 0;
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
