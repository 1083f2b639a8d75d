#include "ops/work.h"

static double samples(struct image image)
{
    return (double)image.width * image.height * image.channels;
}

static double square_taps(int radius)
{
    return (2.0 * radius + 1) * (2.0 * radius + 1);
}

static double taps_ns(const struct step *step, int across, int down)
{
    const double between = (double)step->target.width * step->source.height * step->source.channels;
    const double taps = between * across + samples(step->target) * down;
    const double ns =
        0.012 * taps + 0.1 * (samples(step->source) + between + samples(step->target));
    return channels_have_alpha(step->source.channels) ? 1.3 * ns : ns;
}

static double step_ns(const struct step *step)
{
    const double count = samples(step->target.width > 0 ? step->target : step->source);

    switch (step->kind) {
    case STEP_MAP:
        return count * (0.1 + 0.25 * (step->map.stage_count + step->map.turn.transpose));
    case STEP_RESAMPLE:
        return taps_ns(step, step->resample.across.count, step->resample.down.count);
    case STEP_BLUR:
        return taps_ns(step, 2 * step->blur.radius + 1, 2 * step->blur.radius + 1);
    case STEP_CONVOLVE:
        return count * (0.5 + 0.05 * square_taps(step->convolve.radius));
    case STEP_BILATERAL:
        return count * (0.5 + 0.15 * square_taps(step->bilateral.radius));
    case STEP_MEDIAN:
        return count * (step->radius <= 2 ? 0.025 * square_taps(step->radius) : 10);
    case STEP_WARP:
        return 3.0 * step->target.width * step->target.height;
    case STEP_CANNY:
        return count * 2;
    default:
        return count * 0.25;
    }
}

double step_work(const struct step *step)
{
    return step_ns(step) / 1e6;
}
