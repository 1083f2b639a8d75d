/*
 * The fast LBP cascade scans an image pyramid for leads, which are windows that may show a face.
 * The slow Haar cascade then checks the best of them. The two rarely make the same mistake.
 */
#include "ops/faces/detector.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "ops/faces/haar.h"
#include "ops/faces/lbp.h"
#include "ops/faces/pyramid.h"

enum {
    MAX_LEADS = 16,
    /* A vote is a window that the Haar cascade accepts. A clear face gets this many. */
    FULL_VOTES = 24,
    /* The least votes times side. Small windows are many, so more look like faces by chance. */
    LEAST_WEIGHT = 420
};

_Static_assert((int)FACE_SEARCH_SIDE <= (int)PYRAMID_MAX_WIDTH, "the scan takes every image");

struct face_detector {
    struct lbp lbp;
    struct haar haar;
};

struct lead {
    struct face face;
    int score;
};

/* The state of faces_find(). */
struct search {
    struct pyramid pyramid;
    struct lead leads[MAX_LEADS];
    int lead_count;
};

struct face_detector *face_detector_open(const char *folder, struct error *error)
{
    g_autofree char *lbp = g_build_filename(folder, "lbpcascades/lbpcascade_frontalface.xml", NULL);
    g_autofree char *haar =
        g_build_filename(folder, "haarcascades/haarcascade_frontalface_alt2.xml", NULL);
    struct face_detector *detector = g_new0(struct face_detector, 1);
    if (lbp_open(lbp, &detector->lbp, error) && haar_open(haar, &detector->haar, error))
        return detector;
    face_detector_close(detector);
    return NULL;
}

void face_detector_close(struct face_detector *detector)
{
    if (!detector)
        return;
    lbp_close(&detector->lbp);
    haar_close(&detector->haar);
    g_free(detector);
}

static bool faces_overlap(struct face a, struct face b, double share)
{
    return fmax(fabs(a.x - b.x), fabs(a.y - b.y)) < share * fmax(a.side, b.side);
}

/* A lead displaces a weaker one in the same place, or else the weakest if there is no room. */
static void add_lead(void *context, struct lbp_hit hit)
{
    struct search *search = context;
    const double scale = pow(LEVEL_RATIO, hit.level), half = LBP_SIDE / 2.0;
    const struct lead lead = {{scale * (hit.x + half), scale * (hit.y + half), scale * LBP_SIDE},
                              hit.score};
    struct lead *same = NULL, *weakest = search->leads;
    for (struct lead *each = search->leads; each < search->leads + search->lead_count; each++) {
        if (lead.face.side < 1.3 * each->face.side && faces_overlap(lead.face, each->face, 0.15))
            same = each;
        if (each->score < weakest->score)
            weakest = each;
    }
    struct lead *rival = same ?: weakest;
    if (!same && search->lead_count < MAX_LEADS)
        search->leads[search->lead_count++] = lead;
    else if (lead.score >= rival->score)
        *rival = lead;
}

/* Tries windows of a few sizes around `face`, and moves it to the mean of those that pass. */
static int count_votes(const struct haar *haar, const struct search *search, struct face *face)
{
    /* A size is tried only if a window of those before it has come as far as `stages`. */
    static const struct {
        double size;
        int stages;
    } tries[] = {{0.9, 0}, {1, 10}, {0.8, 15}, {1.12, 15}};
    struct face sum = {0};
    int votes = 0, stages = 0;
    for (size_t i = 0; i < COUNT_OF(tries) && stages >= tries[i].stages; i++) {
        const double step = tries[i].size * face->side / HAAR_SIDE;
        const double left = face->x - step * PATCH_SIDE / 2, top = face->y - step * PATCH_SIDE / 2;
        struct patch patch;
        pyramid_cut(&search->pyramid, left, top, step, &patch);
        const struct haar_votes found = haar_vote(haar, &patch);
        sum.x += found.count * (left + step * HAAR_SIDE / 2) + step * found.sum_x;
        sum.y += found.count * (top + step * HAAR_SIDE / 2) + step * found.sum_y;
        sum.side += found.count * step * HAAR_SIDE;
        votes += found.count;
        stages = max_int(stages, found.stages);
    }
    if (votes > 0)
        *face = (struct face){sum.x / votes, sum.y / votes, sum.side / votes};
    return votes;
}

/* A lead is often off centre or too large, so a count that falls short is made again, nearer. */
static bool confirm(const struct haar *haar, const struct search *search, struct lead lead,
                    struct face *face)
{
    *face = lead.face;
    const int first = count_votes(haar, search, face);
    const int votes =
        first > 0 && first < FULL_VOTES ? first + count_votes(haar, search, face) : first;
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
    return ((const struct lead *)b)->score - ((const struct lead *)a)->score;
}

static void follow_leads(const struct haar *haar, struct search *search, struct faces *faces)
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
    struct search search = {0};
    if (!pyramid_make(image, LBP_SIDE, &search.pyramid, error))
        return false;
    faces->count = 0;
    const bool ok =
        lbp_scan(&detector->lbp, &search.pyramid, (struct lbp_listener){add_lead, &search}, error);
    if (ok)
        follow_leads(&detector->haar, &search, faces);
    pyramid_clear(&search.pyramid);
    return ok;
}
