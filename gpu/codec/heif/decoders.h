/*
 * NVDEC's decoders. Making one takes long and stalls the other workers, so all are made at the
 * start, and a worker borrows one for each file.
 */
#pragma once

#include "gpu/codec/heif/library.h"
#include "image/deadline.h"

struct nvdec {
    const CuvidFunctions *library;
    struct nvdec_pool *pool;
    CUvideodecoder handle;
    int surfaces;      /* How many pictures it may have in hand at once. */
    int width, height; /* Of those that it is set up for. */
    bool is_lent;
};

/* Makes none where the library is missing, or the card cannot decode HEVC. */
void nvdecs_open(void);
/* None may be lent. */
void nvdecs_close(void);

/* Whether there is a decoder for pictures of that size. */
bool nvdecs_take(int width, int height);

/* Waits for a decoder, and sets it up for that size. NULL if that fails, or the deadline passes. */
struct nvdec *nvdec_borrow(int width, int height, const struct deadline *deadline);
/* Nothing that is still queued may use its pictures. */
void nvdec_give_back(struct nvdec *decoder);
