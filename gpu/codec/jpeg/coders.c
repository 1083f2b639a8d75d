/* The JPEG kernels behind the coders' interface. */
#include "gpu/codec/coders.h"

#include "codec/jpeg/header.h"
#include "gpu/codec/jpeg/decoding.h"
#include "gpu/codec/jpeg/encoding.h"
#include "gpu/codec/jpeg/fitted/coder.h"
#include "gpu/codec/jpeg/launch.h"
#include "gpu/codec/jpeg/progressive/coder.h"

static bool takes_file(const struct decoding *decoding, struct needs *needs)
{
    const struct jpeg_scan *scan = jpeg_scan_of(decoding->picture);
    if (!scan)
        return false;
    struct jpeg_decoding kernels;
    needs->device_scratch = jpeg_decoding_init(&kernels, scan, decoding->reduction, NULL, NULL);
    if (needs->device_scratch == 0)
        return false;
    needs->ms = megapixels(shape_pixels(scan->shape)) * JPEG_DECODE_MS / GPU_SPEEDUP;
    if (scan->progressive)
        progressive_add_needs(scan, &kernels, needs);
    return true;
}

static enum verdict queue_sequential_scan(const struct decoding *decoding,
                                          const struct jpeg_decoding *kernels)
{
    struct lane *lane = decoding->lane;
    struct gpu_stream *stream = gpu_lane_of(lane)->stream;
    const struct jpeg_scan *scan = jpeg_scan_of(decoding->picture);
    gpu_stream_write(stream, kernels->data, scan->data.data, kernels->data_size);
    lane->backend->lap(lane, decoding->upload_ms);
    gpu_stream_clear(stream, kernels->next_tile, kernels->zeroed_size);
    launch_tile_reader(kernels, stream);
    return VERDICT_DONE;
}

static enum verdict start_decoding(const struct decoding *decoding)
{
    struct lane *lane = decoding->lane;
    struct gpu_lane *own = gpu_lane_of(lane);
    const struct jpeg_scan *scan = jpeg_scan_of(decoding->picture);
    struct jpeg_decoding kernels;
    uint8_t *scratch = decoding->scratch.device;
    const size_t used = jpeg_decoding_init(&kernels, scan, decoding->reduction, scratch,
                                           decoding->frames[0].pixels);
    kernels.rejected = gpu_flaw_flag(decoding);
    *kernels.rejected = 0;

    const enum verdict verdict = scan->progressive
                                     ? progressive_start(decoding, &kernels, scratch + used)
                                     : queue_sequential_scan(decoding, &kernels);
    if (verdict != VERDICT_DONE)
        return verdict;
    launch_reconstruction(&kernels, own->stream);
    lane->backend->lap(lane, decoding->decode_ms);
    return VERDICT_DONE;
}

static const struct decoder decoder = {GPU_CODER_NAME, takes_file, start_decoding,
                                       gpu_finish_decoding};

static bool takes_image(const struct encoding *encoding, struct needs *needs)
{
    if (jpeg_fits_tables(&encoding->options))
        return fitted_takes(encoding, needs);
    const struct shape shape = image_shape(encoding->frames[0]);
    needs->device_scratch = jpeg_encoding_scratch_bytes(shape);
    needs->file = jpeg_scan_bytes(encoding);
    needs->ms = megapixels(shape_pixels(shape)) * JPEG_ENCODE_MS / GPU_SPEEDUP;
    return true;
}

static enum verdict start_encoding(const struct encoding *encoding)
{
    if (jpeg_fits_tables(&encoding->options))
        return fitted_start(encoding);
    struct gpu_lane *own = gpu_lane_of(encoding->lane);
    struct jpeg_scan scan;
    if (!jpeg_begin_file(encoding, &scan))
        return VERDICT_FAILED;

    struct mailbox *mailbox = own->mailbox;
    mailbox->jpeg = (struct jpeg_encoded){0};
    struct jpeg_encoding kernel;
    jpeg_encoding_init(&kernel, &scan, encoding->frames[0], encoding->scratch.device);
    kernel.near = mailbox->file;
    kernel.near_size = sizeof mailbox->file;
    kernel.encoded = &mailbox->jpeg;
    mailbox->overflow = kernel.far;

    gpu_stream_clear(own->stream, kernel.next_strip, kernel.zeroed_size);
    launch_encoder(&kernel, own->stream);
    encoding->lane->backend->lap(encoding->lane, encoding->encode_ms);
    return VERDICT_DONE;
}

static enum verdict finish_encoding(const struct encoding *encoding)
{
    if (jpeg_fits_tables(&encoding->options))
        return fitted_finish(encoding);
    const struct jpeg_encoded encoded = gpu_lane_of(encoding->lane)->mailbox->jpeg;
    if (encoded.overflowed)
        return VERDICT_DECLINED;
    return done_or_failed(gpu_collect_file(encoding, encoded.size, END_MARKER_BYTES) &&
                          jpeg_end_file(encoding->out, encoding->error));
}

static const struct encoder encoder = {GPU_CODER_NAME, takes_image, start_encoding,
                                       finish_encoding};

const struct gpu_codec gpu_jpeg_codec = {&jpeg_format, &decoder, &encoder, prepare_decoder};
