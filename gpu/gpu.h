/* The CUDA back end, in terms that need no CUDA header. */
#pragma once

#include "codec/jpeg/scan.h"
#include "ops/lane.h"

struct gpu {
    int index;
    char name[256];
    uint8_t *memory; /* All the lane memory there will be: nothing is allocated under load. */
    size_t memory_size;
};

/* Takes `memory_size` bytes of the card, or a share that leaves room for others if that is 0. */
bool gpu_open(struct gpu *gpu, int index, size_t memory_size, struct error *error);
void gpu_close(struct gpu *gpu);

/* Lets copies from and to host memory run at the bus's speed, until gpu_unpin(). */
bool gpu_pin(void *memory, size_t size, struct error *error);
void gpu_unpin(void *memory);

struct lane *gpu_lane_open(const struct gpu *gpu, struct error *error);
void gpu_lane_close(struct lane *lane);
/* A thread calls this before it first uses a lane that another opened. */
void gpu_lane_adopt(struct lane *lane);
/* Every wait after a failure fails, until this. False if only a new process can use the GPU. */
bool gpu_lane_recover(struct lane *lane);

/* The memory that decoding needs beside the image. */
struct jpeg_scratch {
    void *device, *host;
    size_t device_size, host_size;
};

/* Fills in the sizes. The device's is 0 if the kernels do not take this scan. */
struct jpeg_scratch gpu_jpeg_decode_needs(const struct jpeg_scan *scan, struct reduction reduction);
/* Queues the copy of the scan's data and its decoding into `image`, with a lap for each. */
void gpu_jpeg_decode(struct lane *lane, const struct jpeg_scan *scan, struct reduction reduction,
                     const struct jpeg_scratch *scratch, struct image image, double *upload_ms,
                     double *decode_ms);
/*
 * After a wait: whether a scan queued since the last call was not flawless. Its image then holds
 * arbitrary bytes, and libjpeg-turbo must decide what the file means.
 */
bool gpu_jpeg_rejected(struct lane *lane);

size_t gpu_jpeg_encode_bytes(struct shape shape);
/*
 * Codes `image`, waits, and appends the scan's data and the end marker to `out`.
 * If the data is too dense for the kernel's buffers, it clears `*fits` and appends nothing.
 */
bool gpu_jpeg_encode(struct lane *lane, const struct jpeg_scan *scan, struct image image,
                     void *scratch, struct buffer *out, bool *fits, double *encode_ms,
                     struct error *error);
