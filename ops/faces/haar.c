#include "ops/faces/haar.h"

#include <math.h>

enum {
    LEAST_DEVIATION = 10, /* OpenCV's bar for a window's contrast, in levels. */
    PLACES = PATCH_SIDE - HAAR_SIDE + 1,
    LANES = 8 /* A row's windows are judged together, by vector instructions of this width. */
};

typedef float lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t lane_mask __attribute__((vector_size(4 * LANES)));

/* A row of an integral image. Floats hold its sums exactly. */
struct row {
    float at[HAAR_SIDE + LANES];
};

static void integrate(struct image patch, struct row *sums, struct row *squares)
{
    for (int y = 0; y < PATCH_SIDE; y++) {
        int sum = 0, square = 0;
        for (int x = 0; x < PATCH_SIDE; x++) {
            /* No feature depends on the mean, and centred levels keep the squares under 2^24. */
            const int level = image_row(patch, y)[x] - 128;
            sum += level;
            square += level * level;
            sums[y + 1].at[x + 1] = sums[y].at[x + 1] + (float)sum;
            squares[y + 1].at[x + 1] = squares[y].at[x + 1] + (float)square;
        }
    }
}

PORTABLE void add_rectangle(const struct row *rows, const struct rectangle *part, lanes *sum)
{
    const float *top = rows[part->y].at + part->x;
    const float *bottom = rows[part->y + part->height].at + part->x;
    *sum += part->weight * ((*(const lanes *)(bottom + part->width) - *(const lanes *)bottom) -
                            (*(const lanes *)(top + part->width) - *(const lanes *)top));
}

/* Works back from the last node, so that both outcomes of each are known. */
PORTABLE void add_votes(const struct cascade *cascade, const struct tree *tree,
                        const struct row *sums, const lanes *contrast, lanes *votes)
{
    lanes outcome = {0};
    for (int i = MAX_NODES - 1; i >= 0; i--) {
        const struct node *node = &tree->nodes[i];
        const struct feature *feature = &cascade->features[node->feature];
        lanes value = {0};
        for (int k = 0; k < MAX_RECTANGLES; k++)
            add_rectangle(sums, &feature->rectangles[k], &value);
        lanes next[2] = {outcome, outcome};
        for (int k = 0; k < 2; k++)
            if (node->next[k] <= 0)
                next[k] = tree->leaves[-node->next[k]] - (lanes){0};
        const lane_mask holds = value < node->threshold * *contrast;
        outcome = (lanes)((holds & (lane_mask)next[0]) | (~holds & (lane_mask)next[1]));
    }
    *votes += outcome;
}

/* Returns a bit for each window that is accepted, of those whose top is the first of the rows. */
PORTABLE unsigned judge_row(const struct cascade *cascade, const struct row *sums,
                            const struct row *squares)
{
    const struct rectangle inner = {1, 1, HAAR_SIDE - 2, HAAR_SIDE - 2, 1};
    const float area = (float)(inner.width * inner.height);
    lanes sum = {0}, square = {0}, contrast = {0};
    add_rectangle(sums, &inner, &sum);
    add_rectangle(squares, &inner, &square);
    unsigned alive = 0;
    for (int x = 0; x < PLACES; x++) {
        contrast[x] = sqrtf(fmaxf(area * square[x] - sum[x] * sum[x], 0));
        alive |= (unsigned)(contrast[x] > LEAST_DEVIATION * area) << x;
    }

    for (int stage = 0, index = 0; stage < cascade->stage_count && alive; stage++) {
        lanes votes = {0};
        for (; index < cascade->stages[stage].end; index++)
            add_votes(cascade, &cascade->trees[index], sums, &contrast, &votes);
        for (int x = 0; x < PLACES; x++)
            alive &= ~((unsigned)(votes[x] < cascade->stages[stage].threshold) << x);
    }
    return alive;
}

VECTORIZED static void judge_patch(const struct cascade *cascade, struct image patch,
                                   struct haar_votes *votes)
{
    struct row sums[PATCH_SIDE + 1] = {0}, squares[PATCH_SIDE + 1] = {0};
    integrate(patch, sums, squares);
    for (int y = 0; y < PLACES; y++) {
        const unsigned accepted = judge_row(cascade, sums + y, squares + y);
        for (int x = 0; x < PLACES; x++)
            if (accepted >> x & 1)
                *votes = (struct haar_votes){votes->count + 1, votes->sum_x + x, votes->sum_y + y};
    }
}

struct haar_votes haar_vote(const struct cascade *cascade, struct image patch)
{
    struct haar_votes votes = {0};
    judge_patch(cascade, patch, &votes);
    return votes;
}
