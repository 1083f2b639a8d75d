/* Where an image's pixels have moved to. */
#pragma once

/*
 * A projective matrix, by rows. It takes x, y, 1 to a multiple of the new x, y, 1. The edges of
 * pixels lie at whole numbers, so the first pixel's centre is at 0.5, 0.5.
 */
struct transform {
    double at[9];
};

static inline struct transform transform_scale(double x, double y)
{
    return (struct transform){{x, 0, 0, 0, y, 0, 0, 0, 1}};
}

static inline struct transform transform_shift(double x, double y)
{
    return (struct transform){{1, 0, x, 0, 1, y, 0, 0, 1}};
}

/* Does what `first` does, and then what `second` does. */
static inline struct transform transform_then(struct transform first, struct transform second)
{
    struct transform both = {0};
    for (int i = 0; i < 9; i++)
        for (int k = 0; k < 3; k++)
            both.at[i] += second.at[i / 3 * 3 + k] * first.at[k * 3 + i % 3];
    return both;
}
