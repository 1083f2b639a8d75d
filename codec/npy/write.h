/* NumPy's file format, version 1.0. */
#pragma once

#include "codec/format.h"
#include "codec/npy/tensor.h"

enum {
    NPY_HEADER_BYTES = 128 /* It is padded to a multiple of 64, and every shape fits this. */
};

extern const struct encoder npy_encoder;

/* With `stacked` above 0, it is for that many images along a first axis. */
void npy_write_header(uint8_t *header, const struct tensor *tensor, struct shape shape,
                      int stacked);
