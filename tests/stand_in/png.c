/* The PNG kernels' launchers, which here run each thread block in turn on the host. */
#include "gpu/codec/png/decode/decoding.h"
#include "gpu/codec/png/encode/encoding.h"
#include "gpu/codec/png/launch.h"
#include "tests/unit/png_on_host.h"

static void decode(const void *decoding)
{
    host_run_png_decoder(decoding);
}

void launch_png_decoder(const struct png_decoding *decoding, struct gpu_stream *stream)
{
    stand_in_launch(stream, decode, decoding, sizeof *decoding);
}

static void encode(const void *encoding)
{
    host_run_png_encoder(encoding);
}

void launch_png_encoder(const struct png_encoding *encoding, struct gpu_stream *stream)
{
    stand_in_launch(stream, encode, encoding, sizeof *encoding);
}
