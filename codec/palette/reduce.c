#include "codec/palette/reduce.h"

#include "codec/palette/dither.h"

size_t palette_reduce_bytes(int width)
{
    return sizeof(struct sampler) + ditherer_bytes(width) + (size_t)width * sizeof(union color);
}

static void choose_colors(struct image image, enum alpha_use alpha, int limit,
                          struct sampler *sampler, union color *row, struct palette *palette)
{
    bool has_clear = false;
    sampler_begin(sampler);
    for (int y = 0; y < image.height; y++) {
        colors_of_row(image, 0, y, image.width, alpha, row);
        for (int x = 0; x < image.width; x++) {
            has_clear |= row[x].word == 0;
            sampler_offer(sampler, row[x]);
        }
    }
    *palette = (struct palette){0};
    if (has_clear)
        palette_add(palette, (union color){0}, limit);
    palette_choose(sampler, limit, palette);
}

bool palette_reduce(struct image image, enum alpha_use alpha, int limit, struct palette *palette,
                    uint8_t *indices, struct error *error)
{
    *palette = (struct palette){0};
    if (palette_of_image(image, alpha, limit, palette, indices))
        return true;

    struct pool scratch = {0};
    struct sampler *sampler = pool_alloc_raw(&scratch, sizeof *sampler, error);
    union color *row = pool_alloc_raw(&scratch, (size_t)image.width * sizeof *row, error);
    struct ditherer *ditherer = ditherer_new(image.width, &scratch, error);
    const bool ok = sampler && row && ditherer;
    if (ok) {
        choose_colors(image, alpha, limit, sampler, row, palette);
        ditherer_begin(ditherer, palette);
    }
    for (int y = 0; ok && y < image.height; y++) {
        colors_of_row(image, 0, y, image.width, alpha, row);
        dither_row(ditherer, row, NULL, image.width, indices + (size_t)y * (size_t)image.width);
    }
    pool_free(&scratch);
    return ok;
}
