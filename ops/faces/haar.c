/*
 * All of a patch's windows are judged together, one to a lane of loops that the compiler turns into
 * vector instructions. Gray levels are cut to 7 bits, so that every feature's value fits in 16.
 */
#include "ops/faces/haar.h"

#include <glib.h>
#include <math.h>
#include <stdalign.h>
#include <string.h>

enum {
    LEAST_DEVIATION = 5, /* OpenCV's bar for a window's contrast, in those levels. */
    PLACES = PATCH_SIDE - HAAR_SIDE + 1,
    WINDOWS = PLACES * PLACES,
    LANES = 32,
    CORNERS = HAAR_SIDE + 1,
    VOTE_ONE = 512
};

/*
 * The integral images of all the windows, interleaved, so that one vector holds the same corner of
 * each. Sums wrap around at 16 bits, which leaves their differences right.
 */
struct integral {
    alignas(64) uint16_t sums[CORNERS * CORNERS * LANES];
};

struct haar_rectangle {
    uint16_t top_left, top_right, bottom_left, bottom_right; /* Offsets in the sums. */
    int16_t weight;
};

struct haar_node {
    struct haar_rectangle rectangles[MAX_RECTANGLES];
    int16_t threshold; /* In units of 2^-15. */
};

struct haar_tree {
    struct haar_node nodes[MAX_NODES];
    int16_t votes[2][2]; /* As fractions of VOTE_ONE, by whether each node's test fails. */
};

static uint16_t corner_at(int x, int y)
{
    return (uint16_t)((x * CORNERS + y) * LANES);
}

static struct haar_rectangle prepare_rectangle(struct rectangle part)
{
    const int right = part.x + part.width, bottom = part.y + part.height;
    return (struct haar_rectangle){corner_at(part.x, part.y), corner_at(right, part.y),
                                   corner_at(part.x, bottom), corner_at(right, bottom),
                                   (int16_t)lrintf(part.weight)};
}

static struct haar_tree prepare_tree(const struct cascade *cascade, const struct tree *tree)
{
    struct haar_tree prepared;
    for (int i = 0; i < MAX_NODES; i++) {
        const struct feature *feature = &cascade->features[tree->nodes[i].feature];
        for (int k = 0; k < MAX_RECTANGLES; k++)
            prepared.nodes[i].rectangles[k] = prepare_rectangle(feature->rectangles[k]);
        prepared.nodes[i].threshold = (int16_t)lrintf(32768 * tree->nodes[i].threshold);
    }
    for (int first = 0; first < 2; first++) {
        for (int second = 0; second < 2; second++) {
            const int next = tree->nodes[0].next[first];
            const int leaf = -(next > 0 ? tree->nodes[next].next[second] : next);
            prepared.votes[first][second] = (int16_t)lrintf(VOTE_ONE * tree->leaves[leaf]);
        }
    }
    return prepared;
}

bool haar_open(const char *path, struct haar *haar, struct error *error)
{
    const struct cascade *cascade = &haar->cascade;
    if (!cascade_read(path, FEATURE_HAAR, HAAR_SIDE, &haar->cascade, error))
        return false;
    haar->trees = g_new(struct haar_tree, cascade->tree_count);
    for (int i = 0; i < cascade->tree_count; i++)
        haar->trees[i] = prepare_tree(cascade, &cascade->trees[i]);
    return true;
}

void haar_close(struct haar *haar)
{
    cascade_clear(&haar->cascade);
    g_free(haar->trees);
}

PORTABLE void integrate(const struct patch *patch, struct integral *integral)
{
    uint16_t sums[PATCH_SIDE + 1][LANES] = {0};
    for (int y = 0; y < PATCH_SIDE; y++) {
        uint16_t sum = 0;
        for (int x = 0; x < PATCH_SIDE; x++)
            sums[y + 1][x + 1] = sum += patch->at[y][x] >> 1;
    }
    for (int y = 0; y < PATCH_SIDE; y++)
        for (int x = 0; x < LANES; x++)
            sums[y + 1][x] += sums[y][x];
    /*
     * Strip x holds the PLACES columns from x on, row after row. So corner x, y of all the windows
     * is one run in it. Each copy moves a whole vector, whose surplus the next one overwrites.
     */
    uint16_t strips[CORNERS][CORNERS * PLACES + LANES];
    for (int x = 0; x < CORNERS; x++) {
        memset(&strips[x][CORNERS * PLACES], 0, LANES * sizeof(uint16_t));
        for (size_t y = 0; y <= PATCH_SIDE; y++)
            memcpy(&strips[x][y * PLACES], &sums[y][x], 16);
    }
    for (int x = 0; x < CORNERS; x++)
        for (int y = 0; y < CORNERS; y++)
            for (int i = 0; i < LANES; i++)
                integral->sums[(x * CORNERS + y) * LANES + i] = strips[x][y * PLACES + i];
}

PORTABLE uint16_t weighted_sum(const struct integral *integral, const struct haar_rectangle *part,
                               size_t lane)
{
    const uint16_t *sums = integral->sums + lane;
    return (uint16_t)(part->weight * (uint16_t)(sums[part->bottom_right] - sums[part->bottom_left] -
                                                sums[part->top_right] + sums[part->top_left]));
}

/* Twice the area times the deviation of each window's inner part, or 0 for one that is too flat. */
PORTABLE void find_contrasts(const struct patch *patch, const struct integral *integral,
                             int16_t *contrasts)
{
    enum {
        INNER = HAAR_SIDE - 2,
        AREA = INNER * INNER
    };
    int above[PATCH_SIDE][PATCH_SIDE]; /* The sum of a column's squares, down to each row. */
    for (int x = 0; x < PATCH_SIDE; x++)
        above[0][x] = 0;
    for (int y = 1; y < PATCH_SIDE; y++)
        for (int x = 0; x < PATCH_SIDE; x++)
            above[y][x] = above[y - 1][x] + (patch->at[y][x] >> 1) * (patch->at[y][x] >> 1);
    int squares[LANES] = {0};
    for (int y = 0; y < PLACES; y++) {
        int columns[PATCH_SIDE], sum = 0;
        for (int x = 0; x < PATCH_SIDE; x++)
            columns[x] = above[y + INNER][x] - above[y][x];
        for (int x = 0; x < INNER; x++)
            sum += columns[x];
        for (int x = 0; x < PLACES; x++)
            squares[y * PLACES + x] = sum += columns[x + INNER] - columns[x];
    }
    const struct haar_rectangle inner =
        prepare_rectangle((struct rectangle){1, 1, INNER, INNER, 1});
    for (size_t i = 0; i < LANES; i++) {
        const int sum = i < WINDOWS ? weighted_sum(integral, &inner, i) : 0;
        const int contrast = (int)(2 * sqrtf((float)(AREA * squares[i] - sum * sum)));
        contrasts[i] =
            (int16_t)(contrast > 2 * LEAST_DEVIATION * AREA ? min_int(contrast, INT16_MAX) : 0);
    }
}

PORTABLE void add_votes(const struct haar_tree *tree, const struct integral *integral,
                        const int16_t *contrasts, int16_t *restrict votes)
{
    uint16_t values[MAX_NODES][LANES];
    for (int k = 0; k < MAX_NODES; k++) {
        const struct haar_rectangle *parts = tree->nodes[k].rectangles;
        for (size_t i = 0; i < LANES; i++)
            values[k][i] = weighted_sum(integral, parts, i) + weighted_sum(integral, parts + 1, i);
        if (parts[2].weight != 0)
            for (size_t i = 0; i < LANES; i++)
                values[k][i] += weighted_sum(integral, parts + 2, i);
    }
    /* Through the pointer, votes would be conditional loads, which do not vectorise. */
    const struct haar_tree own = *tree;
    for (size_t i = 0; i < LANES; i++) {
        bool fails[MAX_NODES];
        for (int k = 0; k < MAX_NODES; k++)
            fails[k] =
                (int16_t)values[k][i] > (int16_t)(own.nodes[k].threshold * contrasts[i] >> 16);
        const int16_t if_holds = fails[1] ? own.votes[0][1] : own.votes[0][0];
        const int16_t if_fails = fails[1] ? own.votes[1][1] : own.votes[1][0];
        votes[i] = (int16_t)(votes[i] + (fails[0] ? if_fails : if_holds));
    }
}

/* `accepted` becomes 0 for each window that is rejected. Returns how many stages have run. */
VECTORIZED static int judge(const struct haar *haar, const struct patch *patch, int16_t *accepted)
{
    struct integral integral;
    int16_t contrasts[LANES];
    integrate(patch, &integral);
    find_contrasts(patch, &integral, contrasts);
    int16_t any = 1;
    int stage = 0;
    for (int index = 0; stage < haar->cascade.stage_count && any; stage++) {
        /* The margin is for the rounding of the votes. */
        const int16_t start =
            (int16_t)(1 - lrintf(VOTE_ONE * haar->cascade.stages[stage].threshold));
        int16_t votes[LANES];
        for (int i = 0; i < LANES; i++)
            votes[i] = start;
        for (; index < haar->cascade.stages[stage].end; index++)
            add_votes(&haar->trees[index], &integral, contrasts, votes);
        any = 0;
        for (int i = 0; i < LANES; i++) {
            contrasts[i] = votes[i] < 0 ? 0 : contrasts[i];
            any |= contrasts[i];
        }
    }
    memcpy(accepted, contrasts, sizeof contrasts);
    return stage;
}

struct haar_votes haar_vote(const struct haar *haar, const struct patch *patch)
{
    int16_t accepted[LANES];
    struct haar_votes votes = {.stages = judge(haar, patch, accepted)};
    for (int i = 0; i < WINDOWS; i++) {
        if (!accepted[i])
            continue;
        votes.count++;
        votes.sum_x += i % PLACES;
        votes.sum_y += i / PLACES;
    }
    return votes;
}
