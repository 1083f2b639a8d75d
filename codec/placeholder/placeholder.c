#include "codec/placeholder/placeholder.h"

#include <math.h>

bool placeholder_takes(const struct encoding *encoding, struct needs *needs)
{
    needs->heap = 4 * sizeof(struct plane);
    needs->file = 64;
    needs->ms = 20 * megapixels(encoding_pixels(encoding));
    return true;
}

struct plane *placeholder_planes(const struct encoding *encoding, int count)
{
    struct plane *planes =
        pool_alloc_raw(encoding->pool, (size_t)count * sizeof *planes, encoding->error);
    for (int i = 0; planes && i < count; i++) {
        planes[i].width = encoding->frames[0].width;
        planes[i].height = encoding->frames[0].height;
    }
    return planes;
}

struct terms placeholder_transform(const struct plane *plane, int across, int down, double phase)
{
    double columns[MAX_TERMS][PLACEHOLDER_SIDE] = {0};
    for (int v = 0; v < down; v++) {
        for (int y = 0; y < plane->height; y++) {
            const double weight = cos(M_PI * v * (y + phase) / plane->height) / plane->height;
            for (int x = 0; x < plane->width; x++)
                columns[v][x] += weight * plane->at[y][x];
        }
    }
    struct terms terms = {0};
    for (int u = 0; u < across; u++) {
        for (int x = 0; x < plane->width; x++) {
            const double weight = cos(M_PI * u * (x + phase) / plane->width) / plane->width;
            for (int v = 0; v < down; v++)
                terms.at[v][u] += weight * columns[v][x];
        }
    }
    return terms;
}
