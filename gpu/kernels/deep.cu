/* Every step on a deep image: a kernel for each of its passes, and a thread for each pixel. */
#include "gpu/kernels/launch.cuh"
#include "ops/deep/passes.h"

enum {
    ROWS = 4
};

template <enum pass_kind KIND>
KERNEL(ROWS *WARP)
pass_kernel(CONSTANT struct step step, struct deep_pass pass)
{
    follow_previous_kernel();
    const int x = tile_left(WARP) + (int)threadIdx.x, y = tile_top(ROWS) + (int)threadIdx.y;
    if (x < pass.width && y < pass.height)
        pass_run(KIND, &step, step.source, x, y);
}

#define LIST_KERNEL(kind) pass_kernel<kind>,

void launch_deep(const struct step *step, struct gpu_stream *stream)
{
    void (*const kernels[])(struct step, struct deep_pass) = {EACH_PASS(LIST_KERNEL)};
    const struct deep_passes passes = step_passes(step);
    for (int i = 0; i < passes.count; i++) {
        const struct deep_pass pass = passes.list[i];
        const dim3 grid = grid_of_tiles(pass.width, pass.height, WARP, ROWS);
        launch(kernels[pass.kind], {grid, dim3(WARP, ROWS), 0, stream}, *step, pass);
    }
}
