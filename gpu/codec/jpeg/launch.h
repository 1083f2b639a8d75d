/* The JPEG kernels' launchers. */
#pragma once

#include "gpu/stream.h"

struct adapting;
struct fitted_encoding;
struct jpeg_decoding;
struct jpeg_encoding;
struct progressive_decoding;
struct transforming;

#ifdef __cplusplus
extern "C" {
#endif

/* Once, before any launch. */
cudaError_t prepare_decoder(void);

/* From entropy-coded data to coefficients, and from those to pixels. */
void launch_tile_reader(const struct jpeg_decoding *decoding, struct gpu_stream *stream);
void launch_reconstruction(const struct jpeg_decoding *decoding, struct gpu_stream *stream);

/* A progressive file has these in place of the tile reader. */
void launch_first_scan_reader(const struct progressive_decoding *decoding,
                              struct gpu_stream *stream);
void launch_refiner(const struct progressive_decoding *decoding, struct gpu_stream *stream);

void launch_encoder(const struct jpeg_encoding *encoding, struct gpu_stream *stream);

/* For a file with fitted tables: one of the first two, and then the others. */
void launch_transforming(const struct transforming *job, struct gpu_stream *stream);
void launch_adapting(const struct adapting *job, struct gpu_stream *stream);
void launch_scan_counter(const struct fitted_encoding *encoding, struct gpu_stream *stream);
void launch_scan_writer(const struct fitted_encoding *encoding, struct gpu_stream *stream);

#ifdef __cplusplus
}
#endif
