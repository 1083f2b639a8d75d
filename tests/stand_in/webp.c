/* The WebP kernels' launcher, which here runs each thread in turn on the host. */
#include "gpu/codec/webp/launch.h"
#include "tests/unit/webp_on_host.h"

static void encode(const void *encoding)
{
    host_encode_webp(encoding, NULL);
}

void launch_webp_encoder(const struct webp_encoding *encoding, struct gpu_stream *stream)
{
    stand_in_launch(stream, encode, encoding, sizeof *encoding);
}
