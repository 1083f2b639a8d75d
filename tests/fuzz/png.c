/*
 * The PNG kernels. The input is four bytes that describe a file, and then its zlib stream: what the
 * decoder accepts must equal libpng's pixels. The same bytes, as pixels, go through the encoder.
 */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/unit/png_judge.h"

enum {
    RECIPE_BYTES = 4
};

static void encode(const uint8_t *data, size_t size, int width, int channels)
{
    struct shape shape = {.width = width, .channels = channels};
    shape.height = (int)(size / shape_stride(shape));
    if (shape.height == 0)
        return;
    g_autofree uint8_t *pixels = g_memdup2(data, shape_stride(shape) * (size_t)shape.height);
    assert(judge_png_encoder(image_at(pixels, shape)) > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const enum png_color_type types[] = {PNG_GRAY, PNG_GRAY_ALPHA, PNG_RGB, PNG_RGBA,
                                                PNG_PALETTE};
    if (size <= RECIPE_BYTES)
        return 0;
    const struct png_recipe recipe = {data[0] + 1, data[1] + 1,
                                      types[data[2] / 2 % COUNT_OF(types)], data[2] % 2,
                                      (size_t)data[3] * data[3] + 1};
    const size_t stream_size = size - RECIPE_BYTES;
    g_autofree uint8_t *stream = g_memdup2(data + RECIPE_BYTES, stream_size);
    mend_checksum(stream, stream_size);
    assert(judge_png_stream(&recipe, (struct bytes){stream, stream_size}) != PNG_WRONG);
    if (data[3] % 4 == 0)
        encode(stream, stream_size, recipe.width, data[2] % 4 + 1);
    return 0;
}
