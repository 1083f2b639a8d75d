#include "codec/heif/tiles.h"

#include <math.h>

static struct rectangle turned(struct rectangle area, struct turn turn, int width, int height)
{
    if (turn.transposed)
        area = (struct rectangle){area.y, area.x, area.height, area.width};
    if (turn.left_to_right)
        area.x = (turn.transposed ? height : width) - area.x - area.width;
    if (turn.top_to_bottom)
        area.y = (turn.transposed ? width : height) - area.y - area.height;
    return area;
}

static struct turn followed_by(struct turn first, struct turn second)
{
    if (second.transposed)
        first = (struct turn){!first.transposed, first.top_to_bottom, first.left_to_right};
    first.left_to_right ^= second.left_to_right;
    first.top_to_bottom ^= second.top_to_bottom;
    return first;
}

struct turn turn_inverse(struct turn turn)
{
    return turn.transposed ? (struct turn){true, turn.top_to_bottom, turn.left_to_right} : turn;
}

int turn_orientation(struct turn turn)
{
    static const uint8_t orientations[2][2][2] = {{{1, 4}, {2, 3}}, {{5, 8}, {6, 7}}};
    return orientations[turn.transposed][turn.left_to_right][turn.top_to_bottom];
}

void mosaic_turn(struct tile *tiles, struct mosaic *mosaic, struct turn turn)
{
    const int width = mosaic->width, height = mosaic->height;
    for (struct tile *tile = tiles + mosaic->first; tile < tiles + mosaic->end; tile++) {
        tile->place = turned(tile->place, turn, width, height);
        tile->visible = turned(tile->visible, turn, width, height);
        tile->turn = followed_by(tile->turn, turn);
    }
    mosaic->width = turn.transposed ? height : width;
    mosaic->height = turn.transposed ? width : height;
    mosaic->turn = followed_by(mosaic->turn, turn);
}

void mosaic_crop(struct tile *tiles, struct mosaic *mosaic, struct rectangle area)
{
    for (struct tile *tile = tiles + mosaic->first; tile < tiles + mosaic->end; tile++) {
        const struct rectangle before = tile->visible;
        const int left = clamp_int(before.x - area.x, 0, area.width);
        const int top = clamp_int(before.y - area.y, 0, area.height);
        const int right = clamp_int(before.x + before.width - area.x, 0, area.width);
        const int bottom = clamp_int(before.y + before.height - area.y, 0, area.height);
        tile->visible = (struct rectangle){left, top, right - left, bottom - top};
        tile->place.x -= area.x;
        tile->place.y -= area.y;
        if (right == left || bottom == top) /* Far from the image, its numbers could overflow. */
            tile->place = tile->visible = (struct rectangle){0};
    }
    mosaic->width = area.width;
    mosaic->height = area.height;
}

/* Edges are scaled, and not sizes, so that neighbours still meet. */
static struct rectangle scaled(struct rectangle area, double across, double down)
{
    const int left = (int)lround(area.x * across), top = (int)lround(area.y * down);
    return (struct rectangle){left, top, (int)lround((area.x + area.width) * across) - left,
                              (int)lround((area.y + area.height) * down) - top};
}

bool mosaic_scale(struct tile *tiles, struct mosaic *mosaic, int width, int height)
{
    if (width == mosaic->width && height == mosaic->height)
        return true;
    const double across = (double)width / mosaic->width, down = (double)height / mosaic->height;
    for (struct tile *tile = tiles + mosaic->first; tile < tiles + mosaic->end; tile++) {
        if (fmax(tile->place.width * across, tile->place.height * down) > MAX_SCALED_SIDE)
            return false;
        tile->place = scaled(tile->place, across, down);
        tile->visible = scaled(tile->visible, across, down);
    }
    mosaic->width = width;
    mosaic->height = height;
    return true;
}

struct rectangle tile_source(const struct tile *tile)
{
    struct rectangle area = tile->visible;
    area.x -= tile->place.x;
    area.y -= tile->place.y;
    return turned(area, turn_inverse(tile->turn), tile->place.width, tile->place.height);
}

struct rectangle tile_size(const struct tile *tile)
{
    const struct rectangle place = tile->place;
    return tile->turn.transposed ? (struct rectangle){0, 0, place.height, place.width}
                                 : (struct rectangle){0, 0, place.width, place.height};
}
