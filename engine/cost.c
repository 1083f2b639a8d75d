/* A rough model of what a task costs on each device. */
#include "engine/task.h"

#include "codec/jpeg/scan.h"

/* What a modest card gains over one core. Better ones only make the estimate safer. */
static const double gpu_speedup = 30;
/* The launches and the wait that even the smallest job on the GPU pays for. */
static const double gpu_overhead_ms = 0.08;
static const double bus_ms_per_megapixel = 0.15;

/* Milliseconds of one core for a megapixel of a photo, at the fast end of what occurs. */
static const struct {
    double decode, encode;
} codec_ms[FORMAT_COUNT] = {
    [FORMAT_JPEG] = {1.4, 1.2}, [FORMAT_PNG] = {5, 2},   [FORMAT_WEBP] = {10, 25},
    [FORMAT_AVIF] = {13, 30},   [FORMAT_TIFF] = {3, 15}, [FORMAT_BMP] = {3, 3},
    [FORMAT_TGA] = {3, 3},      [FORMAT_PNM] = {1, 1},   [FORMAT_GIF] = {8, 30},
    [FORMAT_HEIC] = {30, 0},
};

/* On either device, the host reads a progressive file's scans. */
static const double progressive_ms = 2.7;

static double coding_cost(struct shape shape, double ms_per_megapixel, bool plain_jpeg,
                          enum device device)
{
    const double megapixels = (double)shape_pixels(shape) / 1e6;
    if (device == DEVICE_CPU)
        return megapixels * ms_per_megapixel;
    return megapixels *
           (plain_jpeg ? ms_per_megapixel / gpu_speedup : ms_per_megapixel + bus_ms_per_megapixel);
}

static double decoding_cost(const struct picture *picture, enum device device)
{
    double cost = 0;
    if (picture->scan && picture->scan->progressive)
        cost = (double)shape_pixels(picture->scan->shape) / 1e6 * progressive_ms;
    for (int i = 0; i < picture->frame_count; i++)
        cost += coding_cost(picture->frames[i].shape, codec_ms[picture->format].decode,
                            picture->scan != NULL, device);
    return cost;
}

double task_cost(const struct task *task, enum device device)
{
    const struct job *job = task->job;
    double cost = decoding_cost(&job->picture, device) + decoding_cost(&task->overlay, device);

    for (int i = 0; i < job->picture.frame_count; i++)
        cost += device == DEVICE_CPU ? task->plans[i]->work
                                     : task->plans[i]->work / gpu_speedup + gpu_overhead_ms;

    for (int output = 0; output < job->request.output_count; output++)
        for (int i = 0; i < task->frame_counts[output]; i++)
            cost += coding_cost(task->plans[i]->results[output],
                                codec_ms[task->encodings[output].format].encode,
                                task_wants_plain_jpeg(task, output), device);
    return cost;
}
