/* STEP_SOBEL. */
#include "gpu/kernels/gradient.cuh"

template <int STACK> KERNEL(TILE_THREADS) sobel_kernel(struct image source, struct image target)
{
    follow_previous_kernel();
    const struct tile tile =
        stack_tile_load<STACK, 1>(source, tile_left(STACK_TILE_BYTES), BORDER_REFLECT);
    uint32_t words[STACK];
    UNROLLED
    for (int i = 0; i < STACK; i++) {
        int lengths[4];
        UNROLLED
        for (int x = 0; x < 4; x++) {
            const struct gradient gradient = gradient_at<3>(tile, x, i);
            lengths[x] = sobel_length(gradient.dx, gradient.dy);
        }
        words[i] = pack_clamped(lengths);
    }
    stack_store<STACK>(target, words);
}

void launch_sobel(const struct step *step, struct gpu_stream *stream)
{
    launch_stacks(sobel_kernel<SHORT_STACK>, sobel_kernel<TALL_STACK>, step, stream);
}
