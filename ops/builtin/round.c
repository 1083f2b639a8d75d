#include <math.h>
#include <string.h>

#include "ops/compose.h"
#include "ops/pixel/pixel.h"
#include "ops/scale.h"

enum {
    RADIUS
};

enum {
    SCAN_LINES = 32 /* Sampled in each row of pixels. Along a line, coverage is exact. */
};

/* A rectangle whose corners are quarters of an ellipse with these radii. */
struct outline {
    double width, height;
    double across, down;
};

/* How far the outline lies inside the left and right edges, at the height `y`. */
static double inset_at(struct outline outline, double y)
{
    const double rise = fmax(1 - fmin(y, outline.height - y) / outline.down, 0);
    return outline.across * (1 - sqrt(1 - rise * rise));
}

/* Writes each pixel's coverage into a row that starts as zero. */
static void cover_row(struct outline outline, int y, uint8_t *row, int count)
{
    double insets[SCAN_LINES], least = outline.width, most = 0;
    for (int i = 0; i < SCAN_LINES; i++) {
        insets[i] = inset_at(outline, y + (i + 0.5) / SCAN_LINES);
        least = fmin(least, insets[i]);
        most = fmax(most, insets[i]);
    }
    const int inside = min_int((int)ceil(most), count);
    for (int x = (int)least; x < inside; x++) {
        double covered = 0;
        for (int i = 0; i < SCAN_LINES; i++)
            covered += fmax(fmin(x + 1, outline.width - insets[i]) - fmax(x, insets[i]), 0);
        row[x] = round_byte((float)(255 * covered / SCAN_LINES));
    }
    memset(row + inside, 255, (size_t)(count - inside));
}

/* The host draws the mask's top left corner, and the back end mirrors it into the other three. */
static bool plan(struct planner *planner, const struct value *values)
{
    const struct shape shape = layer_shape(&planner->image);
    struct outline outline = {shape.width, shape.height, shape.width / 2.0, shape.height / 2.0};
    if (values[RADIUS].given)
        outline.across = outline.down =
            fmin(fmax(values[RADIUS].number, 1e-6), fmin(outline.across, outline.down));

    const struct shape corner = {min_int((int)outline.across + 2, (shape.width + 1) / 2),
                                 min_int((int)outline.down + 2, (shape.height + 1) / 2), 1};
    struct place place;
    void *pixels = steps_table(&planner->steps, shape_bytes(corner), &place);
    if (!pixels || !deadline_allows(planner->input->deadline, planner->error))
        return false;
    for (int y = 0; y < corner.height; y++)
        cover_row(outline, y, image_row(image_at(pixels, corner), y), corner.width);

    struct layer mask = layer_of(view_at(place, corner));
    return layer_flush(planner, &planner->image) &&
           layer_unfold(planner, &mask, shape.width, shape.height) &&
           compose_blend(planner, mask, 0, 0, BLEND_GRAY_MASK, 1);
}

const struct operation round_operation = {
    .name = "round",
    .help = "Makes the corners transparent, with smooth edges. A format without alpha shows the "
            "background there.",
    .params = {[RADIUS] = {"radius", PARAM_NUMBER, 0, MAX_STATED_SIDE,
                           .help = "The corners' radius in pixels, up to half of the shorter side. "
                                   "Without it, the image becomes an ellipse, or a circle if it is "
                                   "square."}},
    .plan = plan,
};
