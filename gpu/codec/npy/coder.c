/* The npy kernel behind the coders' interface. */
#include "codec/npy/write.h"
#include "gpu/codec/coders.h"
#include "gpu/codec/npy/launch.h"

/* The host still copies the elements once. */
static const double copy_ms_per_byte = 1e-7;

static size_t element_bytes(const struct encoding *encoding)
{
    return tensor_bytes(&encoding->options.tensor, image_shape(encoding->frames[0]));
}

static bool takes(const struct encoding *encoding, struct needs *needs)
{
    needs->file = element_bytes(encoding);
    needs->device_scratch = align_up(needs->file, sizeof(struct chunk));
    needs->ms = (double)needs->file * copy_ms_per_byte;
    return true;
}

static enum verdict start(const struct encoding *encoding)
{
    struct gpu_lane *own = gpu_lane_of(encoding->lane);
    const struct npy_encoding kernel = {
        .tensor = encoding->options.tensor,
        .image = encoding->frames[0],
        .chunks =
            (uint32_t)((element_bytes(encoding) + sizeof(struct chunk) - 1) / sizeof(struct chunk)),
        .near_chunks = sizeof own->mailbox->file / sizeof(struct chunk),
        .near = (struct chunk *)own->mailbox->file,
        .far = encoding->scratch.device,
    };
    own->mailbox->overflow = encoding->scratch.device;
    launch_npy_encoder(&kernel, own->stream);
    encoding->lane->backend->lap(encoding->lane, encoding->encode_ms);
    return VERDICT_DONE;
}

static enum verdict finish(const struct encoding *encoding)
{
    struct buffer *out = encoding->out;
    if (!buffer_reserve(out, NPY_HEADER_BYTES + element_bytes(encoding), encoding->error))
        return VERDICT_FAILED;
    npy_write_header(out->data, &encoding->options.tensor, image_shape(encoding->frames[0]), 0);
    out->size = NPY_HEADER_BYTES;
    return done_or_failed(gpu_collect_file(encoding, element_bytes(encoding), 0));
}

static const struct encoder encoder = {GPU_CODER_NAME, takes, start, finish, .takes_deep = true};

const struct gpu_codec gpu_npy_codec = {&npy_format, .encoder = &encoder};
