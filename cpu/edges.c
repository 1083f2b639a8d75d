/* STEP_SOBEL and STEP_CANNY. */
#include "ops/pixel/edges.h"

#include <string.h>

#include "cpu/tile.h"

enum {
    ROW = TILE_WIDTH + TILE_BLOCK,
    EDGE = 255
};

struct gradients {
    int16_t smooth[ROW], slope[ROW]; /* After the pass down. */
    int16_t dx[ROW], dy[ROW];
    int32_t magnitude[ROW];
};

/* `corner` is the top left of the first pixel's square. */
PORTABLE void find_gradients(const uint8_t *restrict corner, int stride, int count,
                             struct gradients *restrict row, int aperture)
{
    for (int x = 0; x < count + aperture - 1; x++) {
        int along = 0, across = 0;
#pragma GCC unroll 7
        for (int k = 0; k < aperture; k++) {
            along += sobel_smoothing(aperture, k) * corner[k * stride + x];
            across += sobel_slope(aperture, k) * corner[k * stride + x];
        }
        row->smooth[x] = (int16_t)along;
        row->slope[x] = (int16_t)across;
    }
    for (int x = 0; x < count; x++) {
        int dx = 0, dy = 0;
#pragma GCC unroll 7
        for (int k = 0; k < aperture; k++) {
            dx += sobel_slope(aperture, k) * row->smooth[x + k];
            dy += sobel_smoothing(aperture, k) * row->slope[x + k];
        }
        row->dx[x] = (int16_t)canny_gradient(aperture, dx);
        row->dy[x] = (int16_t)canny_gradient(aperture, dy);
    }
}

VECTORIZED static void sobel_tile(const struct step *step, const struct tile *tile)
{
    const int width = tile->width;
    struct gradients *row = tile->room;
    for (int y = 0; y < tile->height; y++) {
        uint8_t *to = tile_target(step, tile, y);
        find_gradients(tile->pixels + y * tile->stride, tile->stride, width, row, 3);
        for (int x = 0; x < width; x++)
            to[x] = sobel_length(row->dx[x], row->dy[x]);
    }
}

void cpu_sobel(struct cpu_lane *lane, const struct step *step)
{
    cpu_tiles(lane, step, (struct tiling){1, true, 0, sizeof(struct gradients), sobel_tile});
}

/* Row `y` of the tile, from -1 to its height, with one more pixel on either side. */
PORTABLE void measure_row(const struct step *step, const struct tile *tile, int y,
                          struct gradients *row)
{
    const int count = tile->width + 2;
    if (tile->top + y < 0 || tile->top + y >= step->source.height) {
        memset(row->magnitude, 0, sizeof row->magnitude);
        return;
    }

    const uint8_t *corner = tile->pixels + (y + 1) * tile->stride;
    if (step->canny.aperture == 3)
        find_gradients(corner, tile->stride, count, row, 3);
    else if (step->canny.aperture == 5)
        find_gradients(corner, tile->stride, count, row, 5);
    else
        find_gradients(corner, tile->stride, count, row, 7);

    const bool l2 = step->canny.l2;
    for (int x = 0; x < count; x++)
        row->magnitude[x] = canny_magnitude(l2, row->dx[x], row->dy[x]);
    if (tile->left == 0)
        row->magnitude[0] = 0;
    if (tile->left + tile->width == step->source.width)
        row->magnitude[count - 1] = 0;
}

PORTABLE int along_axis(enum canny_axis axis, int across, int down, int falling, int rising)
{
    const int straight = axis == CANNY_ACROSS ? across : down;
    const int slanted = axis == CANNY_FALLING ? falling : rising;
    return axis <= CANNY_DOWN ? straight : slanted;
}

PORTABLE void classify_row(struct canny canny, const int32_t *above, const struct gradients *row,
                           const int32_t *below, uint8_t *restrict to, int count)
{
    const int32_t *here = row->magnitude;
    for (int x = 0; x < count; x++) {
        const enum canny_axis axis = canny_axis_of(row->dx[x + 1], row->dy[x + 1]);
        to[x] = (uint8_t)canny_classify(
            canny, axis, here[x + 1],
            along_axis(axis, here[x], above[x + 1], above[x], above[x + 2]),
            along_axis(axis, here[x + 2], below[x + 1], below[x + 2], below[x]));
    }
}

VECTORIZED static void classify_tile(const struct step *step, const struct tile *tile)
{
    struct gradients *rows = tile->room;
    for (int y = -1; y <= tile->height; y++) {
        measure_row(step, tile, y, &rows[(y + 1) % 3]);
        if (y >= 1)
            classify_row(step->canny, rows[(y - 1) % 3].magnitude, &rows[y % 3],
                         rows[(y + 1) % 3].magnitude, tile_target(step, tile, y - 1), tile->width);
    }
}

/*
 * Marks a strong pixel as edge, and every weak pixel that is connected to it. Those still to be
 * looked at wait in the step's scratch. One edge may wind through the whole image.
 */
static bool follow_edge(struct cpu_lane *lane, const struct step *step, int x, int y)
{
    const struct image image = step->target;
    const uint32_t width = (uint32_t)image.width;
    uint32_t *stack = step->scratch;
    image_row(image, y)[x] = EDGE;
    for (size_t depth = 0, visited = 1;; depth--, visited++) {
        for (int row = max_int(y - 1, 0); row < min_int(y + 2, image.height); row++) {
            uint8_t *classes = image_row(image, row);
            for (int column = max_int(x - 1, 0); column < min_int(x + 2, image.width); column++) {
                if (classes[column] == CANNY_WEAK) {
                    classes[column] = EDGE;
                    stack[depth++] = (uint32_t)row * width + (uint32_t)column;
                }
            }
        }
        if (depth == 0)
            return cpu_advance(lane, visited);
        if (visited % LONG_RUN == 0 && !cpu_in_time(lane))
            return false;
        x = (int)(stack[depth - 1] % width);
        y = (int)(stack[depth - 1] / width);
    }
}

static bool follow_edges(struct cpu_lane *lane, const struct step *step)
{
    const struct image target = step->target;
    for (int y = 0; y < target.height; y++) {
        const uint8_t *row = image_row(target, y), *end = row + target.width;
        for (const uint8_t *at = row; (at = memchr(at, CANNY_STRONG, (size_t)(end - at))); at++)
            if (!follow_edge(lane, step, (int)(at - row), y))
                return false;
        if (!cpu_advance(lane, (size_t)target.width))
            return false;
    }
    return true;
}

VECTORIZED static void drop_weak(const struct step *step, int left, int y, int count, void *unused)
{
    (void)unused;
    uint8_t *classes = image_row(step->target, y) + left;
    for (int x = 0; x < count; x++)
        classes[x] = classes[x] == EDGE ? EDGE : 0;
}

void cpu_canny(struct cpu_lane *lane, const struct step *step)
{
    cpu_tiles(lane, step,
              (struct tiling){.margin = step->canny.aperture / 2 + 1,
                              .fixed_room = 3 * sizeof(struct gradients),
                              .filter = classify_tile});
    if (cpu_in_time(lane) && follow_edges(lane, step))
        cpu_walk(lane, step,
                 (struct walk){step->target.width, step->target.height, LONG_RUN, 1, drop_weak});
}
