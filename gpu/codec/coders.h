/* The formats that the card can read or write. Each has a folder here and a row in coders.c. */
#pragma once

#include "gpu/lane.h"

struct gpu_codec {
    const struct format *format;
    const struct decoder *decoder; /* Or NULL. */
    const struct encoder *encoder; /* Or NULL. */
    cudaError_t (*prepare)(void);  /* Once, before any launch. Or NULL. */
    void (*release)(void);         /* Frees what `prepare` made. Or NULL. */
};

#define GPU_CODER_NAME "cuda"

cudaError_t gpu_codecs_prepare(void);
void gpu_codecs_release(void);

/* Where a decoder's kernels note that they decline the file. Its `start` must clear that. */
int *gpu_flaw_flag(const struct decoding *decoding);

/* A decoder's `finish`, which heeds that flag. */
enum verdict gpu_finish_decoding(const struct decoding *decoding);

/*
 * Appends the `size` bytes that an encoder's kernels wrote to the mailbox and its overflow, and
 * reserves `spare` bytes after them.
 */
bool gpu_collect_file(const struct encoding *encoding, size_t size, size_t spare);
