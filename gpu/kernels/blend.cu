/* STEP_BLEND. */
#include "gpu/kernels/runs.cuh"
#include "ops/pixel/blend.h"

/* A bit for each of the run's places that lies under the overlay. */
DEVICE uint32_t covered_places(const struct blend *blend, int x, int y, int length)
{
    if (y < blend->top || y >= blend->top + blend->overlay.height)
        return 0;
    const int first = clamp_int(blend->left - x, 0, length);
    const int end = clamp_int(blend->left + blend->overlay.width - x, 0, length);
    return (1U << end) - (1U << first);
}

KERNEL(RUN_THREADS) blend_kernel(CONSTANT struct step step, int lead)
{
    follow_previous_kernel();
    const struct blend *blend = &step.blend;
    int x, y;
    if (!run_place(step.target, lead, RUN, &x, &y))
        return;
    uint32_t base[RUN], over[RUN];
    load_run(step.source, x, y, base);

    const uint32_t covered = covered_places(blend, x, y, RUN);
    if (covered) {
        const bool has_alpha = channels_have_alpha(step.source.channels);
        load_run(blend->overlay, x - blend->left, y - blend->top, over);
        UNROLLED
        for (int i = 0; i < RUN; i++)
            if (covered >> i & 1)
                base[i] = pixel_pack(blend_pixel(blend->mode, blend->strength, has_alpha,
                                                 pixel_unpack(base[i]), pixel_unpack(over[i])));
    }
    store_run(step.target, x, y, base);
}

/* For the modes in which a weight of 0 leaves the source as it is. */
template <enum blend_mode MODE>
KERNEL(RUN_THREADS)
blend_bytes_kernel(CONSTANT struct step step, int lead)
{
    follow_previous_kernel();
    const struct blend *blend = &step.blend;
    int x, y;
    if (!run_place(step.target, lead, BYTE_RUN, &x, &y))
        return;
    uint32_t base[BYTE_RUN / 4], over[BYTE_RUN / 4];
    load_words<BYTE_RUN / 4>(step.source, x, y, base);

    const uint32_t covered = covered_places(blend, x, y, BYTE_RUN);
    if (covered) {
        load_words<BYTE_RUN / 4>(blend->overlay, x - blend->left, y - blend->top, over);
        int samples[BYTE_RUN];
        UNROLLED
        for (int i = 0; i < BYTE_RUN; i++)
            samples[i] = blend_sample(MODE, byte_of(base, i), byte_of(over, i),
                                      covered >> i & 1 ? blend->strength : 0);
        pack_words<BYTE_RUN / 4>(samples, base);
    }
    store_words<BYTE_RUN / 4>(step.target, x, y, base);
}

static void launch_bytes(void (*kernel)(struct step, int), const struct step *step,
                         struct gpu_stream *stream)
{
    struct step bytes = *step;
    bytes.source = as_samples(step->source);
    bytes.target = as_samples(step->target);
    bytes.blend.overlay = as_samples(step->blend.overlay);
    bytes.blend.left *= step->source.channels;
    launch_runs(kernel, &bytes, BYTE_RUN, stream);
}

void launch_blend(const struct step *step, struct gpu_stream *stream)
{
    const int channels = step->source.channels;
    const bool alike = !channels_have_alpha(channels) && step->blend.overlay.channels == channels;
    if (alike && step->blend.mode == BLEND_OVER)
        launch_bytes(blend_bytes_kernel<BLEND_OVER>, step, stream);
    else if (alike && step->blend.mode == BLEND_AWAY)
        launch_bytes(blend_bytes_kernel<BLEND_AWAY>, step, stream);
    else
        launch_runs(blend_kernel, step, RUN, stream);
}
