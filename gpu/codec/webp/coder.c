/* The WebP kernels behind the coders' interface. */
#include "gpu/codec/coders.h"

#include "codec/webp/write.h"
#include "gpu/codec/webp/encoding.h"
#include "gpu/codec/webp/launch.h"
#include "image/clock.h"

static const double launches_ms = 0.15;
static const double wavefront_step_ms = 0.008;

static bool takes(const struct encoding *encoding, struct needs *needs)
{
    if (encoding->options.lossless || encoding->options.effort == EFFORT_BEST)
        return false;
    const struct webp_encoding kernels =
        webp_encoding_for(encoding->frames[0], encoding->options.quality, NULL);
    *needs = webp_container_needs(encoding);
    needs->device_scratch = kernels.scratch_size;
    needs->host_scratch = image_bytes(kernels.alpha);
    needs->file += kernels.byte_rooms[PARTITION_MODES] + kernels.byte_rooms[PARTITION_TOKENS];
    needs->heap += needs->file; /* Adding metadata makes a copy. */
    needs->ms += launches_ms + wavefront_step_ms * (kernels.across + 2 * (kernels.down - 1));
    return true;
}

static enum verdict start(const struct encoding *encoding)
{
    struct lane *lane = encoding->lane;
    struct gpu_lane *own = gpu_lane_of(lane);
    struct mailbox *mailbox = own->mailbox;
    struct webp_encoding kernels =
        webp_encoding_for(encoding->frames[0], encoding->options.quality, encoding->scratch.device);
    kernels.near = mailbox->file;
    kernels.near_size = sizeof mailbox->file;
    kernels.sizes = mailbox->webp_sizes;
    mailbox->overflow = kernels.far;

    launch_webp_encoder(&kernels, own->stream);
    if (kernels.alpha.pixels)
        lane->backend->read(lane, encoding->scratch.host, kernels.alpha.pixels,
                            image_bytes(kernels.alpha));
    lane->backend->lap(lane, encoding->encode_ms);
    return VERDICT_DONE;
}

static enum verdict finish(const struct encoding *encoding)
{
    struct gpu_lane *own = gpu_lane_of(encoding->lane);
    const size_t modes = own->mailbox->webp_sizes[PARTITION_MODES];
    const size_t tokens = own->mailbox->webp_sizes[PARTITION_TOKENS];
    if (modes == 0)
        return VERDICT_DECLINED;

    const struct image image = encoding->frames[0];
    const struct image alpha =
        image_at(channels_have_alpha(image.channels) ? encoding->scratch.host : NULL,
                 (struct shape){image.width, image.height, 1});
    const double started_at = clock_ms();
    const bool begun = webp_begin_file(encoding, alpha, modes, tokens);
    *encoding->encode_ms += clock_ms() - started_at;
    /* The lane's next lap is not to count the host's time again. */
    if (alpha.pixels)
        encoding->lane->backend->lap(encoding->lane, NULL);

    return done_or_failed(begun && gpu_collect_file(encoding, modes + tokens, 0) &&
                          webp_end_file(encoding));
}

static const struct encoder encoder = {GPU_CODER_NAME, takes, start, finish};

const struct gpu_codec gpu_webp_codec = {.format = &webp_format, .encoder = &encoder};
