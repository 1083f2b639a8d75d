/* Contrast hides errors, so busy macroblocks get coarser steps, and flat ones finer steps. */
#pragma once

#include "gpu/codec/webp/encoding.h"
#include "gpu/codec/webp/team.h"

/* Activity and coarseness are logarithms: of contrast, and of a step over the frame's. */
enum {
    VARIANCE_FLOOR = 21, /* Contrast below this hides nothing. */
    USUAL_ACTIVITY = 42,
    LEAST_NEUTRAL_ACTIVITY = 17,
    FINEST_COARSENESS = -18,
    SEGMENT_SPACING = 9,
};

/* The binary logarithm in 1024ths, to within two. `value` must not be 0. */
PORTABLE int fine_log2(uint32_t value)
{
    const int length = bit_length(value);
    const int fraction = (int)(value << (32 - length) >> 21) - 1024;
    const int bulge = fraction * (1024 - fraction) * (433 - fraction * 160 / 1024) >> 20;
    return 1024 * (length - 1) + fraction + bulge;
}

/* The logarithm of the standard deviation, over the floor's. */
PORTABLE int block_activity(const uint8_t *pixels)
{
    int sum = 0;
    int squares = 0;
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const uint32_t four = ((const word_of_bytes *)pixels)[i];
        sum = dot_bytes(four, 0x01010101, sum);
        squares = dot_bytes(four, four, squares);
    }
    const uint32_t variance = (uint32_t)(16 * squares - sum * sum); /* In 256ths. */
    const uint32_t floor = 256 * VARIANCE_FLOOR;
    return (fine_log2(variance + floor) - fine_log2(floor)) / (2048 / OCTAVE);
}

/* Flat macroblocks have few bits and little error at any step, so they have little say. */
PORTABLE void vote_on_neutral(struct frame_counts *counts, int activity)
{
    const int votes = max_int(activity / OCTAVE, 1);
    add_in_place(&counts->activity, (uint32_t)(votes * activity));
    add_in_place(&counts->votes, (uint32_t)votes);
}

/* The activity that gets the frame's own step. It follows the image's mean part of the way. */
PORTABLE int neutral_activity(const struct frame_counts *counts)
{
    const int mean = (int)(counts->activity / counts->votes);
    const int neutral = max_int((5 * mean + USUAL_ACTIVITY) / 6, LEAST_NEUTRAL_ACTIVITY);
    /* In a very smooth photo, finer steps only buy its grain. With no grain, they avoid banding. */
    return mean > 0 ? min_int(neutral, 2 * mean + 8) : neutral;
}

PORTABLE int segment_coarseness(int segment)
{
    return FINEST_COARSENESS + segment * SEGMENT_SPACING;
}

/* Where colour changes sharply, subsampling makes larger errors than quantising does. */
PORTABLE int choose_segment(struct masking masking, int neutral)
{
    const int coarseness =
        (masking.luma_activity - neutral) * 22 / 64 + masking.chroma_activity * 42 / 64 - 1;
    return clamp_int((coarseness - FINEST_COARSENESS + SEGMENT_SPACING / 2) / SEGMENT_SPACING, 0,
                     SEGMENTS - 1);
}
