/* A kernel for each of the WebP encoder's stages. */
#include "gpu/codec/webp/launch.h"
#include "gpu/codec/webp/stages.h"
#include "gpu/kernels/launch.cuh"

static_assert(sizeof(struct searchers) <= 48 << 10, "a block gets no more without asking");

template <enum stage stage> KERNEL(TEAM) encode_webp(CONSTANT struct webp_encoding encoding)
{
    extern __shared__ struct sixteen_bytes memory[];
    follow_previous_kernel();
    run_team(&encoding, stage, memory, (int)blockIdx.x, (int)gridDim.x);
}

template <int number>
static void launch_from(const struct webp_encoding *encoding, struct gpu_stream *stream)
{
    if constexpr (number < STAGES) {
        constexpr enum stage stage = (enum stage)number;
        const dim3 grid(stage_teams(encoding, stage));
        launch(encode_webp<stage>, {grid, dim3(TEAM), stage_memory_size(stage), stream}, *encoding);
        launch_from<number + 1>(encoding, stream);
    }
}

void launch_webp_encoder(const struct webp_encoding *encoding, struct gpu_stream *stream)
{
    launch_from<0>(encoding, stream);
}
