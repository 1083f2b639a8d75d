/* The operations that the kernel benchmark times, each with its counterpart in NPP. */
#pragma once

#include <nppdefs.h>

#include "image/image.h"

/* All in device memory. The target has the shape of rasterd's result. */
struct npp_job {
    struct image source, overlay, target;
    struct npp_memory *memory;
    NppStreamContext context;
};

typedef NppStatus counterpart(const struct npp_job *job);

struct kernel_case {
    const char *name;
    const char *ops; /* As in /v1/pipeline. */
    int channels;
    double resize;        /* If not 0, `ops` gets a width and a height of this times the image's. */
    counterpart *ways[2]; /* The faster one counts. */
    const char *note;     /* Where NPP's work differs. */
};

/* Ends with a case that has no name. */
extern const struct kernel_case kernel_cases[];

/* Weights and scratch for every counterpart, on images up to this size. */
struct npp_memory *npp_memory_make(struct shape largest);
uint8_t *npp_scratch(struct npp_memory *memory);
NppStreamContext npp_context(cudaStream_t stream);
