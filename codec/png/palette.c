#include "codec/png/palette.h"

#include "codec/common/pixels.h"
#include "codec/png/chunks.h"
#include "codec/png/header.h"

/* As in libpng, an index beyond the palette is opaque black. */
bool png_read_palette(struct bytes file, struct rgba palette[256])
{
    const struct png_layout layout = png_layout_of(file);
    const struct bytes alphas = chunk_before_pixels(file, "tRNS");
    if (layout.color_type == PNG_GRAY) {
        palette_of_grays(palette, layout.depth, false);
        if (alphas.size == 2)
            palette[alphas.data[1] & ((1 << layout.depth) - 1)].alpha = 0;
        return true;
    }
    const struct bytes colors = chunk_before_pixels(file, "PLTE");
    for (size_t i = 0; i < 256; i++) {
        palette[i] = (struct rgba){.alpha = i < alphas.size ? alphas.data[i] : 255};
        if (i < colors.size / 3)
            memcpy(&palette[i], colors.data + 3 * i, 3);
    }
    return colors.size > 0;
}

uint32_t png_color_key(struct bytes file)
{
    const struct bytes key = chunk_before_pixels(file, "tRNS");
    return key.size == 6 ? (uint32_t)(key.data[1] | key.data[3] << 8 | key.data[5] << 16)
                         : UINT32_MAX;
}
