/* The GPU's JPEG decoder, run on the host: what it accepts must equal libjpeg-turbo's pixels. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/jpeg_on_host.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct reduction whole = {.shrink = 1};
    assert(host_judge((struct bytes){data, size}, whole, 20000) != WRONG);
    return 0;
}
