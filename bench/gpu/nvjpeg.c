/*
 * nvJPEG as a peer: decoding alone and encoding alone, with a stream for each thread.
 *
 * Usage: nvjpeg SECONDS < JOBS. A job is a line of fields between tabs: a method, a count of
 * threads, and JPEG files. For each it prints images per second and CPU milliseconds an image.
 */
#include <err.h>
#include <glib.h>
#include <nvjpeg.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/gpu/stream.h"
#include "bench/must.h"
#include "image/clock.h"
#include "image/image.h"

#define NVJPEG_MUST(call) nvjpeg_must((call), #call)

enum {
    BATCH = 14, /* Two images for each of an H100's engines. */
    QUALITY = 80
};

struct worker;

struct method {
    const char *name;
    nvjpegBackend_t backend;
    int batch;
    void (*open)(struct worker *worker);
    void (*work)(struct worker *worker);
    void (*close)(struct worker *worker);
};

struct job {
    const struct method *method;
    nvjpegHandle_t handle;
    struct bytes *files;
    int file_count;
    struct shape room; /* Holds any of the pictures. */
    double seconds;
    pthread_barrier_t warm;
};

struct worker {
    struct job *job;
    pthread_t thread;
    cudaStream_t stream;
    nvjpegImage_t images[BATCH];
    int turn;
    long done;

    nvjpegJpegState_t state;
    nvjpegJpegDecoder_t decoder;
    nvjpegJpegStream_t parsed;
    nvjpegDecodeParams_t decoding;
    nvjpegBufferPinned_t pinned_buffer;
    nvjpegBufferDevice_t device_buffer;
    nvjpegEncoderState_t encoder;
    nvjpegEncoderParams_t encoding;
    uint8_t *encoded;
};

static void nvjpeg_must(nvjpegStatus_t status, const char *call)
{
    if (status != NVJPEG_STATUS_SUCCESS)
        errx(EXIT_FAILURE, "status %d from %s", (int)status, call);
}

static struct bytes next_file(struct worker *worker)
{
    return worker->job->files[worker->turn++ % worker->job->file_count];
}

static void decoder_open(struct worker *worker)
{
    nvjpegHandle_t handle = worker->job->handle;
    NVJPEG_MUST(nvjpegDecoderCreate(handle, worker->job->method->backend, &worker->decoder));
    NVJPEG_MUST(nvjpegDecoderStateCreate(handle, worker->decoder, &worker->state));
    NVJPEG_MUST(nvjpegJpegStreamCreate(handle, &worker->parsed));
    NVJPEG_MUST(nvjpegDecodeParamsCreate(handle, &worker->decoding));
    NVJPEG_MUST(nvjpegDecodeParamsSetOutputFormat(worker->decoding, NVJPEG_OUTPUT_RGBI));
    NVJPEG_MUST(nvjpegBufferPinnedCreate(handle, NULL, &worker->pinned_buffer));
    NVJPEG_MUST(nvjpegBufferDeviceCreate(handle, NULL, &worker->device_buffer));
    NVJPEG_MUST(nvjpegStateAttachPinnedBuffer(worker->state, worker->pinned_buffer));
    NVJPEG_MUST(nvjpegStateAttachDeviceBuffer(worker->state, worker->device_buffer));
}

static void decode(struct worker *worker)
{
    nvjpegHandle_t handle = worker->job->handle;
    const struct bytes file = next_file(worker);
    NVJPEG_MUST(nvjpegJpegStreamParse(handle, file.data, file.size, 0, 0, worker->parsed));
    NVJPEG_MUST(nvjpegDecodeJpegHost(handle, worker->decoder, worker->state, worker->decoding,
                                     worker->parsed));
    NVJPEG_MUST(nvjpegDecodeJpegTransferToDevice(handle, worker->decoder, worker->state,
                                                 worker->parsed, worker->stream));
    NVJPEG_MUST(nvjpegDecodeJpegDevice(handle, worker->decoder, worker->state, worker->images,
                                       worker->stream));
}

static void decoder_close(struct worker *worker)
{
    nvjpegJpegStateDestroy(worker->state);
    nvjpegBufferDeviceDestroy(worker->device_buffer);
    nvjpegBufferPinnedDestroy(worker->pinned_buffer);
    nvjpegDecodeParamsDestroy(worker->decoding);
    nvjpegJpegStreamDestroy(worker->parsed);
    nvjpegDecoderDestroy(worker->decoder);
}

static void batch_open(struct worker *worker)
{
    nvjpegHandle_t handle = worker->job->handle;
    NVJPEG_MUST(nvjpegJpegStateCreate(handle, &worker->state));
    NVJPEG_MUST(nvjpegDecodeBatchedInitialize(handle, worker->state, BATCH, 1, NVJPEG_OUTPUT_RGBI));
}

static void decode_batch(struct worker *worker)
{
    const unsigned char *data[BATCH];
    size_t sizes[BATCH];
    /* Each place keeps its file, so that no buffer grows after the first batch. */
    worker->turn = 0;
    for (int i = 0; i < BATCH; i++) {
        const struct bytes file = next_file(worker);
        data[i] = file.data;
        sizes[i] = file.size;
    }
    NVJPEG_MUST(nvjpegDecodeBatched(worker->job->handle, worker->state, data, sizes, worker->images,
                                    worker->stream));
}

static void batch_close(struct worker *worker)
{
    nvjpegJpegStateDestroy(worker->state);
}

/* Each thread encodes one of the pictures, again and again. They are all of one size. */
static void encoder_open(struct worker *worker)
{
    decoder_open(worker);
    decode(worker);
    CUDA_MUST(cudaStreamSynchronize(worker->stream));
    decoder_close(worker);

    nvjpegHandle_t handle = worker->job->handle;
    cudaStream_t stream = worker->stream;
    NVJPEG_MUST(nvjpegEncoderStateCreate(handle, &worker->encoder, stream));
    NVJPEG_MUST(nvjpegEncoderParamsCreate(handle, &worker->encoding, stream));
    NVJPEG_MUST(nvjpegEncoderParamsSetQuality(worker->encoding, QUALITY, stream));
    NVJPEG_MUST(nvjpegEncoderParamsSetSamplingFactors(worker->encoding, NVJPEG_CSS_420, stream));
    CUDA_MUST(cudaMallocHost((void **)&worker->encoded, shape_bytes(worker->job->room)));
}

static void encode(struct worker *worker)
{
    const struct job *job = worker->job;
    size_t size = shape_bytes(job->room);
    NVJPEG_MUST(nvjpegEncodeImage(job->handle, worker->encoder, worker->encoding, worker->images,
                                  NVJPEG_INPUT_RGBI, job->room.width, job->room.height,
                                  worker->stream));
    CUDA_MUST(cudaStreamSynchronize(worker->stream));
    NVJPEG_MUST(nvjpegEncodeRetrieveBitstream(job->handle, worker->encoder, worker->encoded, &size,
                                              worker->stream));
}

static void encoder_close(struct worker *worker)
{
    cudaFreeHost(worker->encoded);
    nvjpegEncoderParamsDestroy(worker->encoding);
    nvjpegEncoderStateDestroy(worker->encoder);
}

static const struct method methods[] = {
    {"cpu-huffman", NVJPEG_BACKEND_HYBRID, 1, decoder_open, decode, decoder_close},
    {"gpu-huffman", NVJPEG_BACKEND_GPU_HYBRID, 1, decoder_open, decode, decoder_close},
    {"hardware", NVJPEG_BACKEND_HARDWARE, BATCH, batch_open, decode_batch, batch_close},
    {"encode", NVJPEG_BACKEND_HYBRID, 1, encoder_open, encode, encoder_close},
};

static void work_once(struct worker *worker)
{
    worker->job->method->work(worker);
    CUDA_MUST(cudaStreamSynchronize(worker->stream));
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    struct job *job = worker->job;
    /* The hardware decoder calls the driver directly, so the thread needs a context first. */
    CUDA_MUST(cudaSetDevice(0));
    /* nvJPEG grows its buffers on first sight of a file, which stalls on a busy GPU. */
    for (int i = 0; i < job->file_count; i += job->method->batch)
        work_once(worker);
    pthread_barrier_wait(&job->warm);

    for (const double end = clock_ms() + job->seconds * 1e3; clock_ms() < end;) {
        work_once(worker);
        worker->done += job->method->batch;
    }
    return NULL;
}

static void worker_open(struct worker *worker)
{
    const struct job *job = worker->job;
    CUDA_MUST(cudaStreamCreateWithFlags(&worker->stream, cudaStreamNonBlocking));
    for (int i = 0; i < job->method->batch; i++) {
        CUDA_MUST(cudaMalloc((void **)worker->images[i].channel, shape_bytes(job->room)));
        worker->images[i].pitch[0] = shape_stride(job->room);
    }
    job->method->open(worker);
}

static void worker_close(struct worker *worker)
{
    worker->job->method->close(worker);
    for (int i = 0; i < BATCH; i++)
        cudaFree(worker->images[i].channel[0]);
    cudaStreamDestroy(worker->stream);
}

static void time_job(struct job *job, int threads, struct pool *pool)
{
    struct worker *workers = must_allocate(pool, (size_t)threads * sizeof *workers);
    for (int i = 0; i < threads; i++) {
        workers[i] = (struct worker){.job = job, .turn = i};
        worker_open(&workers[i]);
    }
    pthread_barrier_init(&job->warm, NULL, (unsigned)threads + 1);
    for (int i = 0; i < threads; i++)
        if (pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");

    pthread_barrier_wait(&job->warm);
    const double started_at = clock_ms();
    const clock_t cpu_before = clock();
    double done = 0;
    for (int i = 0; i < threads; i++) {
        pthread_join(workers[i].thread, NULL);
        done += (double)workers[i].done;
    }
    const double cpu_ms = 1e3 * (double)(clock() - cpu_before) / CLOCKS_PER_SEC;
    printf("%f\t%f\n", 1e3 * done / (clock_ms() - started_at), cpu_ms / done);

    pthread_barrier_destroy(&job->warm);
    for (int i = 0; i < threads; i++)
        worker_close(&workers[i]);
}

static void read_files(struct job *job, char **paths, struct pool *pool)
{
    job->file_count = (int)g_strv_length(paths);
    job->files = must_allocate(pool, (size_t)job->file_count * sizeof *job->files);
    for (int i = 0; i < job->file_count; i++) {
        const struct bytes file = job->files[i] = must_read(paths[i], pool);
        int components, widths[NVJPEG_MAX_COMPONENT], heights[NVJPEG_MAX_COMPONENT];
        nvjpegChromaSubsampling_t subsampling;
        NVJPEG_MUST(nvjpegGetImageInfo(job->handle, file.data, file.size, &components, &subsampling,
                                       widths, heights));
        job->room = (struct shape){max_int(job->room.width, widths[0]),
                                   max_int(job->room.height, heights[0]), 3};
    }
}

static const struct method *find_method(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (g_str_equal(methods[i].name, name))
            return &methods[i];
    errx(EXIT_FAILURE, "there is no method '%s'", name);
}

static void run_job(char **fields, double seconds)
{
    if (g_strv_length(fields) < 3)
        errx(EXIT_FAILURE, "a job is a method, a count of threads and files");
    struct job job = {.method = find_method(fields[0]), .seconds = seconds};
    const nvjpegStatus_t created = nvjpegCreateEx(job.method->backend, NULL, NULL, 0, &job.handle);
    if (created == NVJPEG_STATUS_ARCH_MISMATCH) {
        puts("nan\tnan"); /* Few cards have the hardware engines. */
        return;
    }
    NVJPEG_MUST(created);

    struct pool pool = {0};
    read_files(&job, fields + 2, &pool);
    time_job(&job, max_int(1, (int)strtol(fields[1], NULL, 10)), &pool);
    nvjpegDestroy(job.handle);
    pool_free(&pool);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(EXIT_FAILURE, "usage: nvjpeg SECONDS < JOBS");
    setlinebuf(stdout);
    CUDA_MUST(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));

    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        g_auto(GStrv) fields = g_strsplit(g_strchomp(line), "\t", 0);
        run_job(fields, strtod(argv[1], NULL));
    }
    free(line);
    return EXIT_SUCCESS;
}
