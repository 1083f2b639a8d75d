#include "codec/heif/overlay.h"

#include "codec/common/pixels.h"

static uint32_t load(const uint8_t *row, int index, bool wide)
{
    return wide ? ((const uint16_t *)row)[index] : row[index] * 257U;
}

static void store(uint8_t *row, int index, uint16_t sample, bool wide)
{
    if (wide)
        ((uint16_t *)row)[index] = sample;
    else
        row[index] = round_sample(sample);
}

void overlay_fill(struct image page, bool wide, const uint16_t color[3])
{
    const int channels = page.channels >> wide;
    for (int x = 0; x < page.width; x++)
        for (int c = 0; c < channels; c++)
            store(page.pixels, x * channels + c, c < 3 ? color[c] : UINT16_MAX, wide);
    for (int y = 1; y < page.height; y++)
        memcpy(image_row(page, y), page.pixels, (size_t)page.width * (size_t)page.channels);
}

void overlay_blend(struct image page, struct image layer, bool wide, struct rectangle area,
                   bool premultiplied)
{
    const int channels = page.channels >> wide;
    for (int y = area.y; y < area.y + area.height; y++) {
        const uint8_t *from = image_row(layer, y);
        uint8_t *to = image_row(page, y);
        for (int x = area.x; x < area.x + area.width; x++) {
            const uint64_t alpha = load(from, 4 * x + 3, wide);
            for (int c = 0; c < 3; c++) {
                const uint64_t sum =
                    load(from, 4 * x + c, wide) * (premultiplied ? UINT16_MAX : alpha) +
                    load(to, channels * x + c, wide) * (UINT16_MAX - alpha);
                const size_t blended = (sum + UINT16_MAX / 2) / UINT16_MAX;
                store(to, channels * x + c, (uint16_t)min_size(blended, UINT16_MAX), wide);
            }
        }
    }
}
