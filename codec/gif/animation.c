#include "codec/gif/animation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codec/palette/dither.h"
#include "codec/reader.h"

enum {
    /* Where colours are not exact anyway, a change of this many levels is taken for noise. */
    NOISE_LEVELS = 2,
    /* A palette of a frame's own takes 768 bytes, which fewer pixels than this never repay. */
    OWN_PALETTE_PIXELS = 2048,
    /* Fewer than this are a patch, if they also are under a quarter of the screen. */
    PATCH_PIXELS = 16384,
    /* No frame gets one if the shared palette's mean squared error is below this. */
    TOLERATED_ERROR = 8
};

/* A frame's own palette must leave no more than this share of the shared one's error. */
#define OWN_PALETTE_GAIN 0.75

/* The colours of some pixels: all of them while they fit a palette, and a sample in any case. */
struct census {
    struct palette colors;
    bool overflows;
    size_t pixels;
    struct sampler sampler;
};

struct animation {
    const struct image *frames;
    const struct frame *timing;
    int frame_count, next;
    int width, height;
    int limit;        /* Of the opaque colours in a palette. */
    bool one_palette; /* The request has limited the colours of the whole. */
    bool has_clear;   /* Some pixel is transparent. */
    bool exact;       /* Every frame's changes fit a palette. */

    /* For each pixel of the screen. */
    union color *meant;                  /* The frame's colour when it was last drawn. */
    union color *shown;                  /* What it was drawn with. */
    uint8_t *pending;                    /* Whether the present image must draw it. */
    union color *earlier;                /* If so, its `meant` and its `shown` before that. */
    struct bounding_box wiped, restored; /* By the last image's disposal. */

    struct palette shared, own;
    double usual_error; /* Of the shared palette over all frames, unless they are `exact`. */
    struct census census;
    struct ditherer *ditherer;
    union color *row, *other_row;
    uint8_t *indices[2];
};

static void census_begin(struct census *census)
{
    census->colors = (struct palette){0};
    census->overflows = false;
    census->pixels = 0;
    sampler_begin(&census->sampler);
}

static inline void census_count(struct census *census, union color color, int limit)
{
    census->overflows = census->overflows || palette_add(&census->colors, color, limit) < 0;
    census->pixels++;
    sampler_offer(&census->sampler, color);
}

static inline void box_include(struct bounding_box *box, int x, int y)
{
    if (box->right == 0)
        *box = (struct bounding_box){x, y, x + 1, y + 1};
    *box = (struct bounding_box){min_int(box->left, x), min_int(box->top, y),
                                 max_int(box->right, x + 1), max_int(box->bottom, y + 1)};
}

static inline bool box_holds(struct bounding_box box, int x, int y)
{
    return y >= box.top && y < box.bottom && x >= box.left && x < box.right;
}

static void read_row(const struct animation *animation, int frame, int y, union color *colors)
{
    colors_of_row(animation->frames[frame], 0, y, animation->width, ALPHA_BINARY, colors);
}

static bool rows_are_equal(const struct animation *animation, int frame, int other, int y)
{
    const struct image a = animation->frames[frame], b = animation->frames[other];
    return memcmp(image_row(a, y), image_row(b, y), shape_row_bytes(image_shape(a))) == 0;
}

/*
 * Adds the colours that a frame changes to the census, and returns how many there are, up to 257.
 */
static int survey_frame(struct animation *animation, int frame)
{
    struct palette *own = &animation->own;
    bool overflows = false;
    *own = (struct palette){0};
    for (int y = 0; y < animation->height; y++) {
        if (frame > 0 && rows_are_equal(animation, frame, frame - 1, y))
            continue;
        read_row(animation, frame, y, animation->row);
        read_row(animation, max_int(frame - 1, 0), y, animation->other_row);
        for (int x = 0; x < animation->width; x++) {
            const union color color = animation->row[x];
            animation->has_clear |= color.word == 0;
            if (color.word == 0 || (frame > 0 && color.word == animation->other_row[x].word))
                continue;
            census_count(&animation->census, color, MAX_COLORS);
            overflows = overflows || palette_add(own, color, MAX_COLORS) < 0;
        }
    }
    return own->count + overflows;
}

/* Leaves an index free to be the transparent one. */
static void choose_palette(struct animation *animation, struct palette *palette)
{
    *palette = (struct palette){0};
    palette_choose(&animation->census.sampler, min_int(animation->limit, MAX_COLORS - 1), palette);
}

static double error_with(struct animation *animation, const struct palette *palette)
{
    ditherer_begin(animation->ditherer, palette);
    return ditherer_error(animation->ditherer, &animation->census.sampler);
}

static bool survey(struct animation *animation, const struct encoding *encoding, int colors)
{
    struct census *census = &animation->census;
    census_begin(census);
    int most = 0;
    for (int i = 0; i < animation->frame_count; i++) {
        if (!deadline_allows(encoding->deadline, encoding->error))
            return false;
        most = max_int(most, survey_frame(animation, i));
        if (i == 0)
            animation->shared = animation->own;
    }
    animation->one_palette = colors < MAX_COLORS;
    animation->limit = colors - (animation->one_palette && animation->has_clear);
    const bool all_fit = !census->overflows && census->colors.count <= animation->limit;
    animation->exact = all_fit || (!animation->one_palette && most <= MAX_COLORS);
    if (all_fit) {
        animation->shared = census->colors;
    } else if (!animation->exact) {
        choose_palette(animation, &animation->shared);
        animation->usual_error = error_with(animation, &animation->shared);
    }
    return true;
}

size_t animation_bytes(struct shape shape)
{
    return sizeof(struct animation) + ditherer_bytes(shape.width) +
           2 * sizeof(union color) * (2 * shape_pixels(shape) + (size_t)shape.width) +
           3 * shape_pixels(shape);
}

struct animation *animation_new(const struct encoding *encoding, int colors)
{
    const struct shape shape = image_shape(encoding->frames[0]);
    const size_t pixels = shape_pixels(shape), width = (size_t)shape.width;
    struct animation *animation = pool_alloc(encoding->pool, sizeof *animation, encoding->error);
    union color *all_colors =
        pool_alloc(encoding->pool, 2 * (2 * pixels + width) * sizeof *all_colors, encoding->error);
    uint8_t *bytes = pool_alloc_raw(encoding->pool, 3 * pixels, encoding->error);
    struct ditherer *ditherer = ditherer_new(shape.width, encoding->pool, encoding->error);
    if (!animation || !all_colors || !bytes || !ditherer)
        return NULL;

    animation->frames = encoding->frames;
    animation->timing = encoding->timing;
    animation->frame_count = encoding->frame_count;
    animation->width = shape.width;
    animation->height = shape.height;
    animation->meant = all_colors;
    animation->shown = all_colors + pixels;
    animation->earlier = all_colors + 2 * pixels;
    animation->row = all_colors + 4 * pixels;
    animation->other_row = animation->row + width;
    animation->pending = bytes;
    animation->indices[0] = bytes + pixels;
    animation->indices[1] = bytes + 2 * pixels;
    animation->ditherer = ditherer;
    return survey(animation, encoding, colors) ? animation : NULL;
}

const struct palette *animation_palette(const struct animation *animation)
{
    return &animation->shared;
}

bool animation_has_ended(const struct animation *animation)
{
    return animation->next == animation->frame_count;
}

static int noise_levels(const struct animation *animation)
{
    return animation->exact ? 0 : NOISE_LEVELS;
}

static inline bool differ(union color a, union color b, int tolerance)
{
    if (a.word == b.word)
        return false;
    int largest = 0;
    for (int c = 0; c < 4; c++)
        largest = max_int(largest, abs(a.at[c] - b.at[c]));
    return largest > tolerance;
}

/*
 * Marks the pixels that a frame must draw, takes their census, and leaves in `shown` what each is
 * to look like. A pixel that has only been wiped is to look as it did.
 */
static struct bounding_box find_changes(struct animation *animation, int frame)
{
    const int tolerance = noise_levels(animation);
    const struct bounding_box wiped = animation->wiped, restored = animation->restored;
    struct bounding_box box = {0};
    census_begin(&animation->census);
    memset(animation->pending, 0, (size_t)animation->width * (size_t)animation->height);
    for (int y = 0; y < animation->height; y++) {
        if (frame > 0 && !box_holds(wiped, wiped.left, y) &&
            !box_holds(restored, restored.left, y) &&
            rows_are_equal(animation, frame, frame - 1, y))
            continue;
        read_row(animation, frame, y, animation->row);
        for (int x = 0; x < animation->width; x++) {
            const size_t at = (size_t)y * (size_t)animation->width + (size_t)x;
            const bool changes = differ(animation->row[x], animation->meant[at], tolerance);
            if (changes) {
                animation->earlier[2 * at] = animation->meant[at];
                animation->earlier[2 * at + 1] = animation->shown[at];
                animation->meant[at] = animation->shown[at] = animation->row[x];
            }
            if (animation->meant[at].word == 0 || !(changes || box_holds(wiped, x, y)))
                continue;
            animation->pending[at] = true;
            census_count(&animation->census, animation->shown[at], animation->limit);
            box_include(&box, x, y);
        }
    }
    return box;
}

/* Whether a frame would leave the screen as it is, given that the one before it does. */
static bool changes_nothing(struct animation *animation, int frame)
{
    const int tolerance = noise_levels(animation);
    for (int y = 0; y < animation->height; y++) {
        if (rows_are_equal(animation, frame, frame - 1, y))
            continue;
        const union color *meant = animation->meant + (size_t)y * (size_t)animation->width;
        read_row(animation, frame, y, animation->row);
        for (int x = 0; x < animation->width; x++)
            if (differ(animation->row[x], meant[x], tolerance))
                return false;
    }
    return true;
}

/* Passes the frame that is being drawn and those that repeat it. Returns the time of them all. */
static int pass_frames(struct animation *animation)
{
    int delay_ms = 0;
    do
        delay_ms += animation->timing[animation->next++].delay_ms;
    while (!animation_has_ended(animation) &&
           delay_ms + animation->timing[animation->next].delay_ms <= MAX_DELAY_MS &&
           changes_nothing(animation, animation->next));
    return delay_ms;
}

/* A GIF can make a pixel transparent again only by clearing the whole box of the image before. */
static bool include_vanishing(struct animation *animation, struct bounding_box *box)
{
    bool any = false;
    for (int y = 0; y < animation->height; y++) {
        const union color *meant = animation->meant + (size_t)y * (size_t)animation->width;
        read_row(animation, animation->next, y, animation->row);
        for (int x = 0; x < animation->width; x++) {
            if (animation->row[x].word == 0 && meant[x].word != 0) {
                box_include(box, x, y);
                any = true;
            }
        }
    }
    return any;
}

/* Whether the next frame takes back more of the changes than it keeps, as after a moving sprite. */
static bool is_undone(struct animation *animation, struct bounding_box box)
{
    size_t undone = 0, kept = 0;
    for (int y = box.top; y < box.bottom; y++) {
        read_row(animation, animation->next, y, animation->row);
        for (int x = box.left; x < box.right; x++) {
            const size_t at = (size_t)y * (size_t)animation->width + (size_t)x;
            undone +=
                animation->pending[at] && animation->row[x].word == animation->earlier[2 * at].word;
            kept += animation->pending[at] && animation->row[x].word == animation->meant[at].word;
        }
    }
    return undone > kept && 4 * undone > animation->census.pixels;
}

static enum disposal choose_disposal(struct animation *animation, int frame,
                                     struct bounding_box *box)
{
    if (animation_has_ended(animation))
        return DISPOSE_KEEP;
    if (animation->has_clear && include_vanishing(animation, box))
        return DISPOSE_CLEAR;
    const bool can_restore = frame > 0 && animation->wiped.right == 0;
    return can_restore && is_undone(animation, *box) ? DISPOSE_RESTORE : DISPOSE_KEEP;
}

static void dispose(struct animation *animation, const struct gif_image *image)
{
    const struct bounding_box none = {0};
    animation->wiped = image->disposal == DISPOSE_CLEAR ? image->box : none;
    animation->restored = image->disposal == DISPOSE_RESTORE ? image->box : none;
    const size_t width = (size_t)animation->width;
    for (size_t at = (size_t)animation->restored.top * width;
         at < (size_t)animation->restored.bottom * width; at++) {
        if (animation->pending[at]) {
            animation->meant[at] = animation->earlier[2 * at];
            animation->shown[at] = animation->earlier[2 * at + 1];
        }
    }
}

static bool holds_all(const struct palette *palette, const struct palette *colors)
{
    for (int i = 0; i < colors->count; i++)
        if (palette_find(palette, colors->colors[i]) < 0)
            return false;
    return true;
}

/*
 * With 256 colours to draw, no index is left to be transparent, so they must cover the whole box.
 */
static bool can_be_exact(const struct animation *animation, struct bounding_box box)
{
    const struct census *census = &animation->census;
    if (census->overflows)
        return false;
    for (int y = box.top; y < box.bottom && census->colors.count == MAX_COLORS; y++)
        for (int x = box.left; x < box.right; x++)
            if (palette_find(&census->colors,
                             animation->shown[(size_t)y * (size_t)animation->width + (size_t)x]) <
                0)
                return false;
    return true;
}

/* The mean squared error that the shared palette may leave in the pixels that are to be drawn. */
static double tolerated_error(const struct animation *animation)
{
    const size_t pixels = animation->census.pixels;
    if (animation->one_palette || pixels < OWN_PALETTE_PIXELS)
        return INFINITY;
    /* A patch need not look better than the picture around it. */
    const size_t screen = (size_t)animation->width * (size_t)animation->height;
    const bool is_patch = pixels < min_size(PATCH_PIXELS, screen / 4);
    return TOLERATED_ERROR + (is_patch ? 2 * animation->usual_error : 0);
}

/* Sets `exact` if the palette has every colour that is to be drawn. */
static const struct palette *pick_palette(struct animation *animation, struct bounding_box box,
                                          bool *exact)
{
    const struct palette *shared = &animation->shared, *wanted = &animation->census.colors;
    const bool fits = can_be_exact(animation, box);
    *exact = fits && holds_all(shared, wanted);
    if (*exact)
        return shared;

    const bool needs_own = animation->exact && !animation->one_palette;
    const double shared_error = needs_own ? INFINITY : error_with(animation, shared);
    if (!needs_own && shared_error < tolerated_error(animation))
        return shared;
    *exact = fits;
    if (fits)
        return wanted;
    choose_palette(animation, &animation->own);
    return error_with(animation, &animation->own) < OWN_PALETTE_GAIN * shared_error
               ? &animation->own
               : shared;
}

/*
 * An index that no pending pixel takes, or -1. Beyond the palette's end, it may double the table.
 */
static int free_index(const struct animation *animation, const struct palette *palette, bool exact)
{
    const bool fills_table = palette->count == 1 << palette_bits(palette->count);
    for (int i = 0; exact && fills_table && i < palette->count; i++)
        if (palette_find(&animation->census.colors, palette->colors[i]) < 0)
            return i;
    return palette->count < MAX_COLORS ? palette->count : -1;
}

/* Fills both of the image's lists of indices, and returns in how many pixels they differ. */
static size_t draw(struct animation *animation, const struct gif_image *image, bool exact)
{
    const struct palette *palette = image->palette;
    const int width = image->box.right - image->box.left;
    uint8_t *sparse = animation->indices[0], *solid = animation->indices[1];
    size_t differences = 0;
    if (!exact)
        ditherer_begin(animation->ditherer, palette);
    for (int y = image->box.top; y < image->box.bottom; y++, sparse += width, solid += width) {
        const size_t start = (size_t)y * (size_t)animation->width + (size_t)image->box.left;
        union color *shown = animation->shown + start;
        const uint8_t *pending = animation->pending + start;
        /* For now, `sparse` marks the pixels to dither: not those that have been drawn before. */
        for (int x = 0; x < width; x++) {
            const int found = palette_find(palette, shown[x]);
            solid[x] = (uint8_t)(found >= 0 ? found : image->transparent);
            sparse[x] = pending[x] && found < 0;
        }
        if (!exact)
            dither_row(animation->ditherer, shown, sparse, width, solid);
        for (int x = 0; x < width; x++) {
            if (pending[x])
                shown[x] = palette->colors[solid[x]];
            sparse[x] =
                pending[x] || image->transparent < 0 ? solid[x] : (uint8_t)image->transparent;
            differences += sparse[x] != solid[x];
        }
    }
    return differences;
}

struct gif_image animation_next(struct animation *animation)
{
    const int frame = animation->next;
    struct gif_image image = {.box = find_changes(animation, frame)};
    image.delay_ms = pass_frames(animation);
    image.disposal = choose_disposal(animation, frame, &image.box);
    /* Some programs fill what the first image leaves out with a colour. */
    if (frame == 0)
        image.box = (struct bounding_box){0, 0, animation->width, animation->height};
    else if (image.box.right == 0)
        box_include(&image.box, 0, 0);

    bool exact;
    image.palette = pick_palette(animation, image.box, &exact);
    /* Readers take a first image with a transparent index for a sign of alpha. */
    image.transparent =
        frame > 0 || animation->has_clear ? free_index(animation, image.palette, exact) : -1;
    image.indices[0] = animation->indices[0];
    if (draw(animation, &image, exact) > 0)
        image.indices[1] = animation->indices[1];
    dispose(animation, &image);
    return image;
}
