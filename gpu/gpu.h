/* The CUDA back end, in terms that need no CUDA header. */
#pragma once

#include "codec/coder.h"
#include "ops/lane.h"

/* How much faster a modest card is than one core. On a better one, estimates only get safer. */
#define GPU_SPEEDUP 30.0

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

/* The coders that work on a GPU's lane. NULL if the format has none. */
const struct decoder *gpu_decoder_for(const struct format *format);
const struct encoder *gpu_encoder_for(const struct format *format);
