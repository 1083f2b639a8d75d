/*
 * The host scores a small preview. A subject tends to have detail, to differ in colour from the
 * picture's margins, and to lie near or above the middle; and people matter most.
 */
#include "ops/interest.h"

#include <math.h>

#include "ops/pixel/map.h"

enum {
    COLOR_BINS = 8, /* Along each of red, green and blue. */
    PLACES = 64     /* The steps in which a window is moved along an axis. */
};

struct interest {
    int width, height;
    float at[PREVIEW_SIDE][PREVIEW_SIDE];
};

/* What is transparent shows as flat gray. */
static struct pixel preview_pixel(struct image preview, int x, int y)
{
    const uint8_t *row = image_row(preview, clamp_int(y, 0, preview.height - 1));
    const int offset = clamp_int(x, 0, preview.width - 1) * preview.channels;
    return stage_flatten((struct rgba){128, 128, 128, 255},
                         pixel_load(row + offset, preview.channels));
}

static float color_distance(struct pixel a, struct pixel b)
{
    const int red = a.red - b.red, green = a.green - b.green, blue = a.blue - b.blue;
    /* A difference in hue says more than one in lightness, which any shadow makes. */
    const int lightness = (red + green + blue) / 3;
    const int squares = lightness * lightness / 2 + (red - green) * (red - green) +
                        (blue - green) * (blue - green) / 2;
    return sqrtf((float)squares) / 255;
}

static float detail(struct image preview, int x, int y)
{
    const struct pixel pixel = preview_pixel(preview, x, y);
    const float across = color_distance(preview_pixel(preview, x - 1, y), pixel) +
                         color_distance(preview_pixel(preview, x + 1, y), pixel);
    const float down = color_distance(preview_pixel(preview, x, y - 1), pixel) +
                       color_distance(preview_pixel(preview, x, y + 1), pixel);
    /* A horizon or a pole has contrast in one direction only. */
    return fminf(0.25f * (across + down) + fminf(across, down), 0.5f);
}

/* Skin of every shade lies in a small range of chroma. */
static float skin(struct pixel pixel)
{
    const float luma = (float)pixel_luma(pixel);
    if (luma < 35)
        return 0;
    const float red = (((float)pixel.red - luma) / luma - 0.22f) / 0.15f;
    const float blue = (((float)pixel.blue - luma) / luma + 0.19f) / 0.14f;
    return fmaxf(1 - red * red - blue * blue, 0);
}

static int color_bin(struct pixel pixel)
{
    const int width = 256 / COLOR_BINS;
    return (pixel.red / width * COLOR_BINS + pixel.green / width) * COLOR_BINS + pixel.blue / width;
}

/* For each bin of colours, 1 if the picture's margins have nothing like it, and near 0 if much. */
static void find_rarity(struct image preview, float *rarity)
{
    enum {
        BINS = COLOR_BINS * COLOR_BINS * COLOR_BINS
    };
    int in_margins[BINS] = {0};
    bool present[BINS] = {0};
    struct pixel examples[BINS];
    int total = 0;
    const int margin = max_int(min_int(preview.width, preview.height) / 10, 1);
    for (int y = 0; y < preview.height; y++) {
        for (int x = 0; x < preview.width; x++) {
            const struct pixel pixel = preview_pixel(preview, x, y);
            const int bin = color_bin(pixel);
            /* The bottom margin is left out, because subjects often touch it. */
            const bool outer = y < margin || x < margin || x >= preview.width - margin;
            examples[bin] = pixel;
            present[bin] = true;
            in_margins[bin] += outer;
            total += outer;
        }
    }
    for (int bin = 0; bin < BINS; bin++) {
        float alike = 0;
        for (int other = 0; present[bin] && other < BINS; other++) {
            if (in_margins[other] > 0)
                alike += (float)in_margins[other] *
                         fmaxf(1 - 6 * color_distance(examples[bin], examples[other]), 0);
        }
        rarity[bin] = 1 / (1 + 30 * alike / (float)total);
    }
}

static void find_interest(struct image preview, struct interest *interest)
{
    float rarity[COLOR_BINS * COLOR_BINS * COLOR_BINS];
    find_rarity(preview, rarity);
    interest->width = preview.width;
    interest->height = preview.height;
    for (int y = 0; y < preview.height; y++) {
        for (int x = 0; x < preview.width; x++) {
            const struct pixel pixel = preview_pixel(preview, x, y);
            const float rare = rarity[color_bin(pixel)];

            const float across = ((float)x + 0.5f) / (float)preview.width - 0.5f;
            const float down = ((float)y + 0.5f) / (float)preview.height - 0.5f;
            /* Skin near the top of the picture is the most likely to be a face. */
            const float face = skin(pixel) * fmaxf(0.8f - 4 * down, 0.2f);
            const float score = detail(preview, x, y) + rare * (0.5f + face);
            /* Squared, so that one strong subject outweighs much faint texture. */
            interest->at[y][x] = score * score * (1 - across * across - down * down - 0.6f * down);
        }
    }
}

/* Steps outwards from the middle, so that the middle wins a tie. */
static double place_share(int place)
{
    const int steps = (place + 1) / 2;
    return 0.5 + (place % 2 ? -1.0 : 1.0) * steps / PLACES;
}

/* The places of a window along an axis. At each, cells count less towards the window's edges. */
struct places {
    int count;
    float weights[PLACES + 1][PREVIEW_SIDE];
};

static void find_places(int cells, double size, struct places *places)
{
    places->count = size < cells ? PLACES + 1 : 1;
    for (int place = 0; place < places->count; place++) {
        const double middle = place_share(place) * (cells - size) + size / 2;
        float *weights = places->weights[place];
        float total = 0;
        for (int i = 0; i < PREVIEW_SIDE; i++) {
            const float away = (float)((i + 0.5 - middle) / (size / 2 + 0.5));
            weights[i] = i < cells ? clamp_float(1 - away * away, 0, 1) : 0;
            total += weights[i];
        }
        for (int i = 0; i < PREVIEW_SIDE; i++)
            weights[i] /= total;
    }
}

/* Tries each place of the window, and takes the one that holds the most interest. */
static void best_shares(const struct interest *interest, double width, double height,
                        double *across, double *down)
{
    struct places lefts, tops;
    find_places(interest->width, width, &lefts);
    find_places(interest->height, height, &tops);

    float best = 0;
    for (int top = 0; top < tops.count; top++) {
        float columns[PREVIEW_SIDE] = {0};
        for (int y = 0; y < interest->height; y++) {
            for (int x = 0; x < interest->width; x++)
                columns[x] += tops.weights[top][y] * interest->at[y][x];
        }
        for (int left = 0; left < lefts.count; left++) {
            float sum = 0;
            for (int x = 0; x < interest->width; x++)
                sum += lefts.weights[left][x] * columns[x];
            if (sum > best) {
                best = sum;
                *across = place_share(left);
                *down = place_share(top);
            }
        }
    }
}

void interest_place(struct image preview, double width, double height, double *across, double *down)
{
    struct interest interest;
    find_interest(preview, &interest);
    best_shares(&interest, width, height, across, down);
}
