/* The JPEG kernels' launchers. */
#pragma once

#include <cuda_runtime_api.h>

struct adapting;
struct fitted_encoding;
struct jpeg_decoding;
struct jpeg_encoding;
struct transforming;

#ifdef __cplusplus
extern "C" {
#endif

/* Once, before any launch. */
cudaError_t prepare_decoder(void);

/* From entropy-coded data to coefficients, and from those to pixels. */
cudaError_t launch_tile_reader(const struct jpeg_decoding *decoding, cudaStream_t stream);
cudaError_t launch_reconstruction(const struct jpeg_decoding *decoding, cudaStream_t stream);

cudaError_t launch_encoder(const struct jpeg_encoding *encoding, cudaStream_t stream);

/* For a file with fitted tables: one of the first two, and then the others. */
cudaError_t launch_transforming(const struct transforming *job, cudaStream_t stream);
cudaError_t launch_adapting(const struct adapting *job, cudaStream_t stream);
cudaError_t launch_scan_counter(const struct fitted_encoding *encoding, cudaStream_t stream);
cudaError_t launch_scan_writer(const struct fitted_encoding *encoding, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
