/* What the JPEG kernels do, run on the host one thread after another. */
#pragma once

#include "gpu/codec/jpeg/decoding.h"
#include "gpu/codec/jpeg/encoding.h"
#include "gpu/codec/jpeg/progressive/decoding.h"
#include "image/buffer.h"

void host_read_tiles(const struct jpeg_decoding *decoding);
void host_read_first_scans(const struct progressive_decoding *job);
void host_refine(const struct progressive_decoding *job);
void host_reconstruct(const struct jpeg_decoding *decoding);

/* Appends the scan's data. False if it is too dense for the kernel. */
bool host_write_strips(const struct jpeg_encoding *encoding, struct buffer *out);
