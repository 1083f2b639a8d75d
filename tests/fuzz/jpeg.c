/* Our own JPEG decoders: what they accept must equal libjpeg-turbo's pixels. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/jpeg_judge.h"

enum {
    MAX_PIXELS = 20000
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bytes file = {data, size};
    const struct reduction whole = {.shrink = 1};
    const struct reduction any = {.shrink = 1 << size % 3, .gray = size / 4 % 4 == 0};
    assert(host_judge(KERNELS, file, whole, MAX_PIXELS) != WRONG);
    assert(!host_can_run(VECTORS) || host_judge(VECTORS, file, any, MAX_PIXELS) != WRONG);
    return 0;
}
