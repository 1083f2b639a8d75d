#include "gpu/codec/webp/encoding.h"

#include <math.h>
#include <stdlib.h>

#include "gpu/codec/webp/masking.h"
#include "gpu/codec/webp/tables.h"
#include "gpu/codec/webp/transform.h"
#include "image/layout.h"

enum {
    SAMPLED_MACROBLOCKS = 128,
    /* Every level at its largest, and the modes. */
    MOST_MACROBLOCK_DECISIONS = 9000,
};

/*
 * How one kind of block is quantised. The numbers were fitted for the least bytes at equal PSNR and
 * at equal SSIMULACRA2, among those that keep close to libwebp's size and error.
 */
struct tuning {
    double steps[2]; /* For DC and for AC, as multiples of the frame's step, before any doubling. */
    double weight;   /* Of an error, against one in luma. */
    double emphasis; /* How much more a squared error counts in DC than at high frequencies. */
};

static const struct tuning luma_tuning = {{0.8, 1}, 1, 0.22};
static const struct tuning y2_tuning = {{0.7, 0.8}, 0.64, 0};
static const struct tuning chroma_tuning = {{0.68, 1.2}, 1.26, 0.9};
static const double filter_level_per_step = 0.38;

/* The frame's step at qualities 0, 5, 10 and so on, which gives about libwebp's error at each. */
static double step_for(int quality)
{
    static const double steps[] = {170, 114, 93,   81, 70, 62,   56, 52,   48,  45, 42,
                                   39,  37,  34.5, 32, 29, 23.4, 18, 12.8, 7.8, 4,  4};
    const int below = quality / 5;
    return steps[below] * pow(steps[below + 1] / steps[below], quality % 5 / 5.0);
}

static int nearest_index(const uint16_t *steps, double step)
{
    int index = 0;
    while (index + 1 < QUANTIZER_INDICES && steps[index] + steps[index + 1] < 2 * step)
        index++;
    return index;
}

static int step_at(const uint16_t *steps, int index)
{
    return steps[clamp_int(index, 0, QUANTIZER_INDICES - 1)];
}

/* `gain` is the transform's, and `luma_step` is the unit of the scores' errors. */
static struct quantizer make_quantizer(int dc_step, int ac_step, int gain, int luma_step,
                                       const struct tuning *tuning)
{
    struct quantizer quantizer = {.steps = {dc_step, ac_step}};
    for (int i = 0; i < 2; i++)
        quantizer.reciprocals[i] = 1.0f / (float)(gain * quantizer.steps[i]);
    for (int i = 0; i < WEIGHT_GROUPS; i++) {
        const double emphasis = tuning->emphasis * (1 - i / (WEIGHT_GROUPS - 1.0));
        const double weight = tuning->weight * sqrt(1 + emphasis) / luma_step;
        quantizer.weights[i] = (float)(weight * quantizer.steps[i > 0]);
        quantizer.weighted_reciprocals[i] = (float)(weight / gain);
    }
    return quantizer;
}

/* The steps follow from the indices as in section 14.1. */
static struct segment make_segment(const struct webp_encoding *encoding, double frame_step,
                                   int number)
{
    const double wanted = frame_step * exp2((double)segment_coarseness(number) / OCTAVE);
    const int index = nearest_index(ac_steps, wanted);
    const int step = ac_steps[index];
    const int *y2 = encoding->y2_deltas;
    const int *chroma = encoding->chroma_deltas;
    return (struct segment){
        .index = index,
        .filter_level = min_int((int)(step * filter_level_per_step), 63),
        .luma = make_quantizer(step_at(dc_steps, index + encoding->luma_dc_delta), step, DCT_GAIN,
                               step, &luma_tuning),
        .y2 = make_quantizer(2 * step_at(dc_steps, index + y2[0]),
                             max_int(step_at(ac_steps, index + y2[1]) * 155 / 100, 8), WHT_GAIN,
                             step, &y2_tuning),
        .chroma =
            make_quantizer(min_int(step_at(dc_steps, index + chroma[0]), 132),
                           step_at(ac_steps, index + chroma[1]), DCT_GAIN, step, &chroma_tuning),
    };
}

static int delta_for(const uint16_t *steps, double step, int index)
{
    return clamp_int(nearest_index(steps, step) - index, -15, 15);
}

static void choose_quantizers(struct webp_encoding *encoding, double step)
{
    const int index = nearest_index(ac_steps, step);
    encoding->luma_dc_delta = delta_for(dc_steps, step * luma_tuning.steps[0], index);
    for (int i = 0; i < 2; i++) {
        const uint16_t *steps = i == 0 ? dc_steps : ac_steps;
        encoding->y2_deltas[i] = delta_for(steps, step * y2_tuning.steps[i], index);
        encoding->chroma_deltas[i] = delta_for(steps, step * chroma_tuning.steps[i], index);
    }
    for (int i = 0; i < SEGMENTS; i++)
        encoding->segments[i] = make_segment(encoding, step, i);
}

/* Noise fits while the image is small. A large one has room for a few times a photo's need. */
static uint32_t decision_room(int macroblocks, double step)
{
    const double most = (double)MOST_MACROBLOCK_DECISIONS * macroblocks + 16 * CHUNK_DECISIONS;
    const double ample = 7000 / sqrt(step) * macroblocks + (2 << 20);
    return (uint32_t)align_up((size_t)fmin(fmin(most, ample), 1 << 30), CHUNK_DECISIONS);
}

static size_t lay_out(struct webp_encoding *encoding, void *scratch)
{
    const size_t count = (size_t)encoding->macroblock_count;
    const size_t decisions = encoding->decision_room;
    struct layout early = {.base = scratch};
    const struct image image = encoding->image;
    if (channels_have_alpha(image.channels))
        encoding->alpha = layout_image(&early, (struct shape){image.width, image.height, 1});
    encoding->counts = layout_add(&early, sizeof *encoding->counts);
    encoding->plan = layout_add(&early, sizeof *encoding->plan);
    encoding->costs = layout_add(&early, sizeof *encoding->costs);
    encoding->decisions = layout_add(&early, decisions * sizeof *encoding->decisions);
    encoding->far = (uint8_t *)encoding->decisions;

    /* The coder's memory takes the place of the search's. */
    struct layout late = early;
    encoding->sources = layout_add(&early, count * sizeof *encoding->sources);
    encoding->borders = layout_add(&early, count * BORDER_WORDS * sizeof *encoding->borders);
    encoding->macroblocks = layout_add(&early, count * sizeof *encoding->macroblocks);
    encoding->part_starts = layout_add(&early, count * PARTS * sizeof *encoding->part_starts);
    encoding->chunks = layout_add(&late, decisions / CHUNK_DECISIONS * sizeof *encoding->chunks);
    for (int i = 0; i < PARTITIONS; i++) {
        encoding->starts[i] = layout_add(&early, count * sizeof *encoding->starts[i]);
        /* The coder's last addition and the wide clearing both reach a little past the end. */
        encoding->words[i] = layout_add(&late, encoding->byte_rooms[i] + 16);
    }
    return max_size(early.size, late.size);
}

struct webp_encoding webp_encoding_for(struct image image, int quality, void *scratch)
{
    struct webp_encoding encoding = {
        .image = image,
        .across = divide_up(image.width, 16),
        .down = divide_up(image.height, 16),
    };
    encoding.macroblock_count = encoding.across * encoding.down;
    encoding.sample_count = min_int(encoding.macroblock_count, SAMPLED_MACROBLOCKS);

    const double step = step_for(quality);
    choose_quantizers(&encoding, step);
    encoding.decision_room = decision_room(encoding.macroblock_count, step);
    const uint32_t byte_room = encoding.decision_room / 4;
    encoding.byte_rooms[PARTITION_MODES] = min_size(byte_room, MAX_MODE_PARTITION_BYTES);
    encoding.byte_rooms[PARTITION_TOKENS] = byte_room;
    encoding.scratch_size = lay_out(&encoding, scratch);
    return encoding;
}
