/*
 * The LBP cascade scans the image at each of a row of sizes, and names leads. The Haar cascade then
 * looks closely at the best of them. The two rarely make the same mistake.
 */
#include "ops/faces/detector.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "ops/faces/haar.h"
#include "ops/faces/lbp.h"
#include "ops/pixel/map.h"

#define LEVEL_RATIO 1.2

enum {
    MAX_LEVELS = 16,
    LEAD_STAGES = 12, /* Of the LBP cascade's 20, the stages that make a window a lead. */
    MAX_LEADS = 16,
    /* A vote is a window that the Haar cascade accepts. A clear face gets this many. */
    FULL_VOTES = 24,
    /* Of votes times side. Small windows are many, so more of them look like faces by chance. */
    LEAST_WEIGHT = 420
};

_Static_assert((int)FACE_SEARCH_SIDE <= (int)LBP_MAX_WIDTH, "the scan takes every image");

struct face_detector {
    struct cascade lbp, haar;
};

struct lead {
    struct face face;
    int stages;
};

/* The state of faces_find(). Each level is the image, LEVEL_RATIO times smaller than the last. */
struct search {
    struct image levels[MAX_LEVELS];
    int level; /* The one being scanned. */
    struct lead leads[MAX_LEADS];
    int lead_count;
};

struct face_detector *face_detector_open(const char *folder, struct error *error)
{
    g_autofree char *lbp = g_build_filename(folder, "lbpcascades/lbpcascade_frontalface.xml", NULL);
    g_autofree char *haar =
        g_build_filename(folder, "haarcascades/haarcascade_frontalface_alt2.xml", NULL);
    struct face_detector *detector = g_new0(struct face_detector, 1);
    if (cascade_read(lbp, FEATURE_LBP, LBP_SIDE, &detector->lbp, error) &&
        cascade_read(haar, FEATURE_HAAR, HAAR_SIDE, &detector->haar, error))
        return detector;
    face_detector_close(detector);
    return NULL;
}

void face_detector_close(struct face_detector *detector)
{
    if (!detector)
        return;
    cascade_clear(&detector->lbp);
    cascade_clear(&detector->haar);
    g_free(detector);
}

PORTABLE void row_to_gray(const uint8_t *restrict from, int channels, uint8_t *restrict to,
                          int count)
{
    for (int x = 0; x < count; x++) {
        const struct pixel pixel = pixel_load(from + (size_t)x * (size_t)channels, channels);
        to[x] = (uint8_t)pixel_luma(stage_flatten((struct rgba){128, 128, 128, 255}, pixel));
    }
}

VECTORIZED static void make_gray(struct image image, struct image gray)
{
    for (int y = 0; y < image.height; y++) {
        if (image.channels == 3)
            row_to_gray(image_row(image, y), 3, image_row(gray, y), image.width);
        else
            row_to_gray(image_row(image, y), image.channels, image_row(gray, y), image.width);
    }
}

/* The two pixels around a position, and the second one's share in 256ths. */
struct neighbors {
    int first, second, share;
};

static struct neighbors neighbors_of(double position, int length)
{
    const int fixed = clamp_int((int)(256 * (position - 0.5)), 0, 256 * (length - 1));
    return (struct neighbors){fixed / 256, min_int(fixed / 256 + 1, length - 1), fixed % 256};
}

/* Fills `to` from the part of `from` that starts at `left`, `top` and is `ratio` times as large. */
VECTORIZED static void interpolate(struct image from, double left, double top, double ratio,
                                   struct image to)
{
    struct neighbors columns[FACE_SEARCH_SIDE] = {0};
    for (int x = 0; x < to.width; x++)
        columns[x] = neighbors_of(left + (x + 0.5) * ratio, from.width);
    const int first = neighbors_of(left, from.width).first;
    const int last = neighbors_of(left + to.width * ratio, from.width).second;
    uint16_t mixed[FACE_SEARCH_SIDE] = {0};
    for (int y = 0; y < to.height; y++) {
        const struct neighbors rows = neighbors_of(top + (y + 0.5) * ratio, from.height);
        const uint8_t *above = image_row(from, rows.first), *below = image_row(from, rows.second);
        for (int x = first; x <= last; x++)
            mixed[x] = (uint16_t)(above[x] * (256 - rows.share) + below[x] * rows.share);
        uint8_t *row = image_row(to, y);
        for (int x = 0; x < to.width; x++) {
            const int before = mixed[columns[x].first], after = mixed[columns[x].second];
            row[x] = (uint8_t)((256 * before + (after - before) * columns[x].share + 32768) >> 16);
        }
    }
}

static bool faces_overlap(struct face a, struct face b, double share)
{
    return fmax(fabs(a.x - b.x), fabs(a.y - b.y)) < share * fmax(a.side, b.side);
}

/* A lead displaces a weaker one in the same place, or else the weakest if there is no room. */
static void add_lead(void *context, int x, int y, int stages)
{
    struct search *search = context;
    const double scale = pow(LEVEL_RATIO, search->level), half = LBP_SIDE / 2.0;
    const struct lead lead = {{scale * (x + half), scale * (y + half), scale * LBP_SIDE}, stages};
    struct lead *same = NULL, *weakest = search->leads;
    for (struct lead *each = search->leads; each < search->leads + search->lead_count; each++) {
        if (lead.face.side < 1.3 * each->face.side && faces_overlap(lead.face, each->face, 0.15))
            same = each;
        if (each->stages < weakest->stages)
            weakest = each;
    }
    struct lead *rival = same ?: weakest;
    if (!same && search->lead_count < MAX_LEADS)
        search->leads[search->lead_count++] = lead;
    else if (stages >= rival->stages)
        *rival = lead;
}

/* Tries windows of a few sizes around `face`, and moves it to the mean of those that pass. */
static int count_votes(const struct cascade *haar, const struct search *search, struct face *face)
{
    static const double sizes[] = {0.8, 0.9, 1, 1.12};
    struct face sum = {0};
    int votes = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const double step = sizes[i] * face->side / HAAR_SIDE;
        const int level = clamp_int((int)(log(step) / log(LEVEL_RATIO)), 0, search->level - 1);
        const double scale = pow(LEVEL_RATIO, level);
        const double left = face->x - step * PATCH_SIDE / 2, top = face->y - step * PATCH_SIDE / 2;
        uint8_t pixels[PATCH_SIDE * PATCH_SIDE];
        const struct image patch = {pixels, PATCH_SIDE, PATCH_SIDE, PATCH_SIDE, 1};
        interpolate(search->levels[level], left / scale, top / scale, step / scale, patch);
        const struct haar_votes found = haar_vote(haar, patch);
        sum.x += found.count * (left + step * HAAR_SIDE / 2) + step * found.sum_x;
        sum.y += found.count * (top + step * HAAR_SIDE / 2) + step * found.sum_y;
        sum.side += found.count * step * HAAR_SIDE;
        votes += found.count;
    }
    if (votes > 0)
        *face = (struct face){sum.x / votes, sum.y / votes, sum.side / votes};
    return votes;
}

/* A lead is often off centre or too large, so the first count only says where to count again. */
static bool confirm(const struct cascade *haar, const struct search *search, struct lead lead,
                    struct face *face)
{
    *face = lead.face;
    const int first = count_votes(haar, search, face);
    const int votes = first > 0 ? first + count_votes(haar, search, face) : 0;
    face->weight = min_int(votes, FULL_VOTES) * face->side;
    return votes >= FULL_VOTES / 4 && face->weight >= LEAST_WEIGHT;
}

static int heavier_first(const void *a, const void *b)
{
    const double first = ((const struct face *)a)->weight,
                 second = ((const struct face *)b)->weight;
    return (first < second) - (first > second);
}

static int stronger_first(const void *a, const void *b)
{
    return ((const struct lead *)b)->stages - ((const struct lead *)a)->stages;
}

static void follow_leads(const struct cascade *haar, struct search *search, struct faces *faces)
{
    qsort(search->leads, (size_t)search->lead_count, sizeof *search->leads, stronger_first);
    for (int i = 0; i < search->lead_count && faces->count < MAX_FACES; i++) {
        bool known = false;
        for (int k = 0; k < faces->count; k++)
            known |= faces_overlap(faces->at[k], search->leads[i].face, 0.5);
        if (!known && confirm(haar, search, search->leads[i], &faces->at[faces->count]))
            faces->count++;
    }
    qsort(faces->at, (size_t)faces->count, sizeof *faces->at, heavier_first);
}

bool faces_find(const struct face_detector *detector, struct image image, struct faces *faces,
                struct error *error)
{
    struct shape shapes[MAX_LEVELS], shape = {image.width, image.height, 1};
    const size_t scratch_bytes = lbp_scratch_bytes(&detector->lbp, shape);
    size_t bytes = scratch_bytes;
    int count = 0;
    for (; count < MAX_LEVELS && min_int(shape.width, shape.height) >= LBP_SIDE; count++) {
        shapes[count] = shape;
        bytes += shape_bytes(shape);
        shape.width = (int)(shape.width / LEVEL_RATIO);
        shape.height = (int)(shape.height / LEVEL_RATIO);
    }
    uint8_t *memory = calloc(1, bytes);
    if (!memory)
        return error_no_memory(error);

    struct search search = {0};
    const struct lbp_scan scan = {&detector->lbp, memory, LEAD_STAGES, add_lead, &search};
    uint8_t *pixels = memory + scratch_bytes;
    for (; search.level < count; search.level++) {
        const struct image level = image_at(pixels, shapes[search.level]);
        search.levels[search.level] = level;
        pixels += shape_bytes(shapes[search.level]);
        if (search.level == 0)
            make_gray(image, level);
        else
            interpolate(search.levels[search.level - 1], 0, 0, LEVEL_RATIO, level);
        lbp_scan(&scan, level);
    }
    faces->count = 0;
    follow_leads(&detector->haar, &search, faces);
    free(memory);
    return true;
}
