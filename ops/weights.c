#include "ops/weights.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

enum {
    LANCZOS_STEPS = 512, /* Tabulated between two whole distances. */
    MAX_PHASES = 256     /* Outputs are placed to within this fraction of their own spacing. */
};

static const double supports[] = {
    [FILTER_LANCZOS3] = 3, [FILTER_BICUBIC] = 2,      [FILTER_BILINEAR] = 1,
    [FILTER_BOX] = 0.5,    [FILTER_INTER_LINEAR] = 1, [FILTER_INTER_CUBIC] = 2};

static float lanczos_table[3 * LANCZOS_STEPS + 1];
static pthread_once_t lanczos_once = PTHREAD_ONCE_INIT;

static void tabulate_lanczos(void)
{
    lanczos_table[0] = 1;
    for (int i = 1; i < 3 * LANCZOS_STEPS; i++) {
        const double angle = M_PI * i / LANCZOS_STEPS;
        lanczos_table[i] = (float)(3 * sin(angle) * sin(angle / 3) / (angle * angle));
    }
}

/* Keys' cubic convolution kernel. Its one parameter is its slope at a distance of 1. */
static double cubic_at(double distance, double slope)
{
    return distance < 1 ? ((slope + 2) * distance - (slope + 3)) * distance * distance + 1
                        : (((distance - 5) * distance + 8) * distance - 4) * slope;
}

static double filter_at(enum filter filter, double x)
{
    const double distance = fabs(x);
    if (filter == FILTER_BOX)
        return x > -0.5 && x <= 0.5;
    if (distance >= supports[filter])
        return 0;
    if (filter == FILTER_BILINEAR || filter == FILTER_INTER_LINEAR)
        return 1 - distance;
    if (filter == FILTER_BICUBIC || filter == FILTER_INTER_CUBIC)
        return cubic_at(distance, filter == FILTER_BICUBIC ? -0.5 : -0.75);

    const int index = (int)(distance * LANCZOS_STEPS);
    const double fraction = distance * LANCZOS_STEPS - index;
    return lanczos_table[index] + fraction * (lanczos_table[index + 1] - lanczos_table[index]);
}

/* Rounds the running sum, not each weight, so that errors cancel and the total is exact. */
void weights_quantize(const double *exact, int count, double total, int16_t *weights)
{
    const double scale = WEIGHT_ONE / total;
    double sum = 0;
    long given = 0;
    for (int i = 0; i < count; i++) {
        sum += exact[i];
        const long due = lrint(sum * scale);
        weights[i] = (int16_t)(due - given);
        given = due;
    }
}

static double span_step(struct span span)
{
    return (span.last - span.first) / span.outputs;
}

/* When shrinking, the filter is widened to cover the outputs' spacing. */
static double span_stretch(struct span span)
{
    return fmax(span_step(span), 1);
}

void weights_reach(enum filter filter, struct span span, int *first, int *end)
{
    const double support = supports[filter] * span_stretch(span);
    *first = (int)fmax(span.first - support, 0);
    *end = (int)fmin(span.last + support + 1, span.inputs);
}

bool weights_allocate(struct planner *planner, int outputs, int count, double spacing,
                      struct taps *taps, int32_t **starts, int16_t **weights)
{
    if (count > MAX_TAPS) {
        error_set(
            planner->error, ERROR_TOO_EXPENSIVE,
            "one pixel would be made from a run of %d, and the most is %d; shrink in two steps",
            count, MAX_TAPS);
        return false;
    }
    taps->count = (int)align_up((size_t)count, TAP_MULTIPLE);
    taps->spacing = (float)spacing;
    *starts = planner_table(planner, (void *)&taps->starts, (size_t)outputs * sizeof **starts);
    *weights = planner_table(planner, (void *)&taps->weights,
                             (size_t)outputs * (size_t)taps->count * sizeof **weights);
    return *starts && *weights;
}

/* `offset` is from the output's centre to that of its first input. `exact` is room to work in. */
static void weigh_output(enum filter filter, double offset, double stretch, int count,
                         double *exact, int16_t *weights)
{
    const double scale = 1 / stretch;
    double total = 0;
    for (int k = 0; k < count; k++) {
        exact[k] = filter_at(filter, (offset + k) * scale);
        total += exact[k];
    }
    if (total > 0)
        weights_quantize(exact, count, total, weights);
    else
        weights[0] = WEIGHT_ONE; /* Rounding put a box's only input on its edge. */
}

/*
 * The number of positions between two inputs to which outputs are rounded, so that they can share
 * weights. 0 keeps exact positions: a box has sharp edges, which must fall where Pillow's do, and
 * a deep image would show the rounding.
 */
static int count_phases(enum filter filter, double stretch, enum sample_type sample)
{
    int phases = MAX_PHASES;
    while (phases > 1 && phases * stretch >= 2 * MAX_PHASES)
        phases /= 2;
    return filter == FILTER_BOX || sample != SAMPLE_8 ? 0 : phases;
}

static bool weights_interpolate(struct planner *planner, enum filter filter, struct span span,
                                struct taps *taps)
{
    const int support = (int)supports[filter], last = span.inputs - 1;
    const double step = span_step(span);
    int32_t *starts;
    int16_t *weights;
    if (!weights_allocate(planner, span.outputs, 2 * support, step, taps, &starts, &weights))
        return false;
    for (int i = 0; i < span.outputs; i++, weights += taps->count) {
        const double position = span.first + (i + 0.5) * step - 0.5;
        const int first = (int)floor(position) + 1 - support;
        double exact[4] = {0};
        starts[i] = clamp_int(first, 0, last);
        for (int input = first; input < first + 2 * support; input++)
            exact[clamp_int(input, 0, last) - starts[i]] += filter_at(filter, input - position);
        weights_quantize(exact, 2 * support, 1, weights);
    }
    return true;
}

bool weights_resample(struct planner *planner, enum filter filter, struct span span,
                      enum sample_type sample, struct taps *taps)
{
    if (filter == FILTER_INTER_LINEAR || filter == FILTER_INTER_CUBIC)
        return weights_interpolate(planner, filter, span, taps);
    const double step = span_step(span);
    const double stretch = span_stretch(span);
    const double support = supports[filter] * stretch;
    const int most = (int)fmin(ceil(2 * support), span.inputs);
    int32_t *starts;
    int16_t *weights;
    if (!weights_allocate(planner, span.outputs, most, step, taps, &starts, &weights))
        return false;
    double *exact =
        pool_alloc_raw(planner->steps.pool, (size_t)most * sizeof *exact, planner->error);
    if (!exact)
        return false;
    pthread_once(&lanczos_once, tabulate_lanczos);

    /* Away from the borders, outputs at the same fraction of an input have the same weights. */
    const int phases = count_phases(filter, stretch, sample);
    const int16_t *by_phase[MAX_PHASES] = {0};

    for (int i = 0; i < span.outputs; i++, weights += taps->count) {
        double center = span.first + (i + 0.5) * step;
        const long ticks = lrint(center * phases);
        if (phases)
            center = (double)ticks / phases;
        const double from = center - support + 0.5;
        const double to = center + support + 0.5;
        const bool shares = phases && from >= 0 && to <= span.inputs;
        const int16_t **shared = shares ? &by_phase[ticks & (phases - 1)] : NULL;

        starts[i] = clamp_int((int)from, 0, span.inputs - 1);
        if (shared && *shared) {
            memcpy(weights, *shared, (size_t)most * sizeof *weights);
            continue;
        }
        const int count = clamp_int(min_int((int)to, span.inputs) - starts[i], 1, most);
        weigh_output(filter, starts[i] + 0.5 - center, stretch, count, exact, weights);
        if (shared)
            *shared = weights;
    }
    return true;
}

bool weights_means(struct planner *planner, int inputs, int size, struct taps *taps)
{
    const int outputs = divide_up(inputs, size);
    int32_t *starts;
    int16_t *weights;
    if (!weights_allocate(planner, outputs, min_int(size, inputs), size, taps, &starts, &weights))
        return false;
    for (int i = 0; i < outputs; i++, weights += taps->count) {
        starts[i] = i * size;
        const int count = min_int(size, inputs - starts[i]);
        for (int k = 0; k < count; k++)
            weights[k] = (int16_t)((k + 1) * WEIGHT_ONE / count - k * WEIGHT_ONE / count);
    }
    return true;
}
