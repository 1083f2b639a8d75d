/*
 * The primitives to which every operation is lowered. They are all that a back end implements.
 * A "deep" image is one with 16-bit or float samples.
 *
 * A step is plain data that a kernel can take by value; its pointers are to lane memory. What each
 * one does to a pixel is defined in ops/pixel/, or in ops/deep/ if step_is_deep(), so that all back
 * ends give the same result. Only STEP_MAP's target can differ from its source in sample type.
 *
 * An image may be a rectangle within a larger one, so `pixels` has no alignment. But strides are
 * multiples of ROW_ALIGNMENT, and an aligned block of that size may be read whole if it holds any
 * of the image's bytes. STEP_MAP may write nothing outside its target; every other target has the
 * layout of image_at(), and its rows' padding may be written. A target overlaps no input.
 * Tables start at multiples of TABLE_ALIGNMENT, scratch at a multiple of BLOCK_ALIGNMENT.
 */
#pragma once

#include "image/color.h"
#include "image/image.h"

/*
 * The target has the source's size and channels, unless stated here. A filter finds the neighbours
 * beyond the border either by reflecting the image there, or by repeating the edge pixel.
 */
enum step_kind {
    STEP_FILL,      /* Has no source. */
    STEP_MAP,       /* Any channels to any; sides exchanged if it transposes. */
    STEP_BLEND,     /* The target is in colour if either input is; a mask only adds alpha. */
    STEP_PICK,      /* To any size. */
    STEP_RESAMPLE,  /* To any size. */
    STEP_WARP,      /* To any size; the target may add colour or alpha. */
    STEP_BLUR,      /* Reflects. */
    STEP_CONVOLVE,  /* Reflects. */
    STEP_BILATERAL, /* Reflects. */
    STEP_MEDIAN,    /* Each channel by itself, alpha too. Repeats the edge pixel. */
    STEP_ERODE,     /* Each channel's minimum over a square. */
    STEP_DILATE,    /* Each channel's maximum over a square. */
    STEP_SOBEL,     /* One channel. Reflects. */
    STEP_CANNY,     /* One channel of 8 bits. Repeats the edge pixel. */
    STEP_LEVELS,    /* Has no target: makes a table from the histogram. */
    STEP_BOUNDS,    /* Has no target: finds what differs from the border's colour. */
    STEP_KIND_COUNT
};

enum {
    TABLE_ALIGNMENT = 16,
    MAX_STAGES = 6,
    WEIGHT_BITS = 14, /* Integer weights are fractions of WEIGHT_ONE. */
    WEIGHT_ONE = 1 << WEIGHT_BITS,
    TAP_MULTIPLE = 4,
    HISTOGRAM_COPIES = 8, /* The GPU counts into this many, so that fewer atomics collide. */
    LONG_TAPS = 1 << 12,  /* With more, the CPU takes a slower way that needs less memory. */
    MAX_TAPS = 1 << 17,
    DEEP_LEVELS = 1 << 16,
    DEEP_HISTOGRAM_BYTES = 8 * DEEP_LEVELS + (8 << 10),
    MAX_BLUR_RADIUS = 400,
    MAX_CONVOLVE_RADIUS = 15,
    MAX_BILATERAL_RADIUS = 48,
    MAX_MEDIAN_RADIUS = 50,
    MAX_MORPH_RADIUS = 100
};

/*
 * A flip or a right-angle rotation. To find where a target pixel comes from, first exchange its x
 * and y, then mirror along the source's axes.
 */
struct turn {
    bool transpose;
    bool mirror_x;
    bool mirror_y;
};

/* A stage changes each pixel by itself. Only STAGE_FLATTEN changes alpha. */
enum stage_kind {
    STAGE_GRAY,
    STAGE_TABLE,      /* Looks each colour sample up. */
    STAGE_LUMA_TABLE, /* Looks luma up, and keeps chroma. */
    STAGE_MATRIX,
    STAGE_FLATTEN,
    STAGE_TO_SRGB,
    STAGE_TONE, /* For deep images only, like the next. On 8 bits a table does their work. */
    STAGE_THRESHOLD
};

/* A sample becomes ((sample * brightness - 0.5) * contrast + 0.5) to the power of `exponent`. */
struct tone {
    float brightness, contrast, exponent;
};

/* A deep image's table. A sample's index is (sample - low) * scale, rounded and clamped. */
struct deep_table {
    float low, scale;
    float entries[DEEP_LEVELS];
};

struct srgb_tables {
    struct color_space space;
    uint8_t from_linear[LINEAR_LEVELS];
};

struct map_stage {
    enum stage_kind kind;
    union {
        const uint8_t *table; /* 256 entries. */
        const struct deep_table *deep_table;
        struct tone tone;
        float threshold;      /* What lies above it becomes 1, and the rest 0. */
        int32_t matrix[3][3]; /* By rows, as fractions of WEIGHT_ONE. */
        struct rgba background;
        const struct srgb_tables *to_srgb;
    };
};

/* A turn and then stages, in one pass. With neither, it is a copy. */
struct map {
    struct turn turn;
    int stage_count;
    struct map_stage stages[MAX_STAGES];
};

enum blend_mode {
    BLEND_OVER,
    BLEND_MULTIPLY,
    BLEND_SCREEN,
    BLEND_AWAY,     /* Moves colour away from the overlay's, and keeps alpha: an unsharp mask. */
    BLEND_RECOLOR,  /* Takes the overlay's colour, and keeps alpha. */
    BLEND_MASK,     /* Multiplies alpha by the overlay's. What becomes invisible becomes black. */
    BLEND_GRAY_MASK /* The same by the overlay's gray. */
};

PORTABLE bool blend_is_mask(enum blend_mode mode)
{
    return mode == BLEND_MASK || mode == BLEND_GRAY_MASK;
}

/* The overlay lies wholly inside the source. Around it the source is copied. */
struct blend {
    struct image overlay;
    int left, top;
    enum blend_mode mode;
    int strength; /* The opacity, or BLEND_AWAY's amount of up to 100, times WEIGHT_ONE. */
};

/* The target's pixel x, y is the source's pixel columns[x], rows[y]. */
struct pick {
    const int32_t *columns;
    const int32_t *rows;
};

/*
 * Along one axis, output i is the sum over k < count of weights[i * count + k] times input
 * starts[i] + k. Each output's weights sum to WEIGHT_ONE. Starts lie inside the source and never
 * decrease, but the last taps may lie beyond its end: their weights are 0.
 */
struct taps {
    const int32_t *starts;
    const int16_t *weights;
    int count;     /* A multiple of TAP_MULTIPLE. */
    float spacing; /* Over n outputs, the start advances by at most n * spacing + 2. */
};

/* A separable filter: a horizontal pass, then a vertical one. */
struct resample {
    struct taps across;
    struct taps down;
};

struct warp {
    float matrix[3][3]; /* From a target pixel's x, y, 1 to the source. */
    bool perspective;   /* If not, the last row is 0, 0, 1. */
    struct rgba background;
};

/* A separable filter whose weights are the same for every pixel, and in both directions. */
struct blur {
    /* 2 * radius + 1 that are symmetric and sum to WEIGHT_ONE, then 0 up to a TAP_MULTIPLE. */
    const int16_t *weights;
    int radius;
};

struct convolve {
    const float *weights; /* A square of 2 * radius + 1, by rows. */
    int radius;
    float offset;
};

struct bilateral {
    const float *by_offset;     /* A square of 2 * radius + 1, by rows; 0 outside its circle. */
    const float *by_difference; /* bilateral_falloff() of 0 to 255 for each colour channel. */
    float falloff;
    int radius;
};

struct canny {
    int low, high; /* In the units of canny_magnitude(). */
    int aperture;  /* 3, 5 or 7. */
    bool l2;
};

enum levels_kind {
    LEVELS_OTSU,     /* Thresholds luma by Otsu's method. */
    LEVELS_EQUALIZE, /* Makes luma's histogram flat. */
    LEVELS_STRETCH   /* Counts every colour sample, and stretches a range of them to the full. */
};

struct levels {
    enum levels_kind kind;
    double below, above; /* The percentages of the samples that LEVELS_STRETCH clips at each end. */
    union {
        uint8_t *table; /* The result: 256 entries. */
        struct deep_table *deep_table;
    };
};

/*
 * The smallest rectangle around an image's content. Each of its sides is given by its distance from
 * the opposite edge of the image. So more content only makes the numbers larger, threads can join
 * their findings by taking maxima, and all zero means that there is no content.
 */
struct extent {
    int32_t left;   /* The image's width, less the first column with content. */
    int32_t top;    /* The image's height, less the first row with content. */
    int32_t right;  /* The last column with content, plus 1. */
    int32_t bottom; /* The last row with content, plus 1. */
};

struct bounds {
    int threshold;  /* By how many of 255 levels a border pixel may differ from the border. */
    bool has_color; /* If not, the border has the top-left pixel's colour. */
    struct rgba color;
    struct extent *extent; /* The result. The step clears it first. */
};

struct step {
    enum step_kind kind;
    struct image source;
    struct image target;
    void *scratch; /* step_scratch_bytes() of it, holding anything. */
    union {
        struct rgba fill;
        struct map map;
        struct blend blend;
        struct pick pick;
        struct resample resample;
        struct warp warp;
        struct blur blur;
        struct convolve convolve;
        struct bilateral bilateral;
        int radius; /* Of the square of STEP_MEDIAN, STEP_ERODE and STEP_DILATE. */
        struct canny canny;
        struct levels levels;
        struct bounds bounds;
    };
};

PORTABLE bool step_is_deep(const struct step *step)
{
    return step->source.sample != SAMPLE_8 || step->target.sample != SAMPLE_8;
}

PORTABLE bool step_has_long_taps(const struct step *step)
{
    return step->kind == STEP_RESAMPLE &&
           max_int(step->resample.across.count, step->resample.down.count) > LONG_TAPS;
}

/*
 * The image between the two passes of STEP_RESAMPLE or STEP_BLUR. With alpha its samples are
 * premultiplied and have 16 bits, which is given here as twice the channels.
 */
PORTABLE struct shape step_between_passes(const struct step *step)
{
    const int channels = step->source.channels;
    const struct shape shape = {step->target.width, step->source.height,
                                channels_have_alpha(channels) ? 2 * channels : channels};
    return shape;
}

/* The same for a deep step. */
PORTABLE struct shape deep_between_passes(struct image source, struct image target)
{
    const struct shape shape = {target.width, source.height, source.channels, SAMPLE_FLOAT};
    return shape;
}

/* The temporary memory that a step needs. It depends on its kind and its images' shapes alone. */
PORTABLE size_t step_scratch_bytes(const struct step *step)
{
    const struct shape source = image_shape(step->source);
    const struct shape labels = {source.width, source.height, (int)sizeof(uint32_t)};

    switch (step->kind) {
    case STEP_RESAMPLE:
    case STEP_BLUR:
        return shape_bytes(step_is_deep(step) ? deep_between_passes(step->source, step->target)
                                              : step_between_passes(step));
    case STEP_ERODE:
    case STEP_DILATE:
        return shape_bytes(source);
    case STEP_CANNY:
        return shape_bytes(labels) + sizeof(uint32_t);
    case STEP_LEVELS:
        if (step_is_deep(step))
            return DEEP_HISTOGRAM_BYTES;
        return (HISTOGRAM_COPIES * 256 + 1) * sizeof(uint32_t); /* And a count of blocks. */
    default:
        return 0;
    }
}
