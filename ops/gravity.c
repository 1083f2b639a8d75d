#include "ops/gravity.h"

#include <math.h>

/* In reading order, so that a word's index gives its column and row. */
#define COMPASS_WORDS                                                                              \
    "northwest", "north", "northeast", "west", "center", "east", "southwest", "south", "southeast"

const char *const gravity_words[] = {COMPASS_WORDS, NULL};
const char *const crop_gravity_words[] = {COMPASS_WORDS, "smart", NULL};

double gravity_across(int gravity)
{
    const int column = gravity % 3;
    return column / 2.0;
}

double gravity_down(int gravity)
{
    const int row = gravity / 3;
    return row / 2.0;
}

static int place_on_axis(double share, int room, struct value offset, double (*to_whole)(double))
{
    /* A default offset is a margin from an edge, so it does not apply to what is centred. */
    if (share == 0.5)
        return (int)to_whole(room / 2.0) + (offset.given ? offset.integer : 0);
    return share == 0 ? offset.integer : room - offset.integer;
}

/* Offsets that are given without a gravity count from the top left. */
static int gravity_of(const struct value *values)
{
    return !values[0].given && (values[1].given || values[2].given) ? 0 : values[0].integer;
}

bool gravity_centers(const struct value *values)
{
    return gravity_across(gravity_of(values)) == 0.5 || gravity_down(gravity_of(values)) == 0.5;
}

struct rect gravity_place(const struct value *values, struct shape outer, int width, int height)
{
    return gravity_place_rounding(values, outer, width, height, floor);
}

struct rect gravity_place_rounding(const struct value *values, struct shape outer, int width,
                                   int height, double (*to_whole)(double))
{
    const struct value x = values[1], y = values[2];
    const int gravity = gravity_of(values);
    return (struct rect){place_on_axis(gravity_across(gravity), outer.width - width, x, to_whole),
                         place_on_axis(gravity_down(gravity), outer.height - height, y, to_whole),
                         width, height};
}

bool rect_clip(struct rect *rect, struct shape shape)
{
    const int right = min_int(rect->left + rect->width, shape.width);
    const int bottom = min_int(rect->top + rect->height, shape.height);
    rect->left = max_int(rect->left, 0);
    rect->top = max_int(rect->top, 0);
    rect->width = right - rect->left;
    rect->height = bottom - rect->top;
    return rect->width > 0 && rect->height > 0;
}
