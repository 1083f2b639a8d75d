#include "cpu/planes.h"

#include <string.h>

PORTABLE void load(struct planes *restrict planes, const uint8_t *restrict samples, int count,
                   int channels)
{
    for (int x = 0; x < count; x++)
        planes_set(planes, x, pixel_load(samples + x * channels, channels));
}

PORTABLE void store(const struct planes *restrict planes, uint8_t *restrict samples, int count,
                    int channels)
{
    for (int x = 0; x < count; x++)
        pixel_store(samples + x * channels, channels, planes_get(planes, x));
}

VECTORIZED void planes_load(struct planes *planes, const uint8_t *samples, int count, int channels)
{
    WITH_CHANNELS(channels, load, planes, samples, count);
}

VECTORIZED void planes_store(const struct planes *planes, uint8_t *samples, int count, int channels)
{
    WITH_CHANNELS(channels, store, planes, samples, count);
}

void pixels_convert(const uint8_t *from, int from_channels, uint8_t *to, int to_channels, int count)
{
    if (from_channels == to_channels) {
        memcpy(to, from, (size_t)count * (size_t)to_channels);
        return;
    }
    struct planes planes;
    for (int x = 0; x < count; x += RUN) {
        planes_load(&planes, from + x * from_channels, min_int(RUN, count - x), from_channels);
        planes_store(&planes, to + x * to_channels, min_int(RUN, count - x), to_channels);
    }
}
