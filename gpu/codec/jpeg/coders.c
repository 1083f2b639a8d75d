/* The JPEG kernels behind the coders' interface. */
#include "gpu/codec/coders.h"

#include "codec/jpeg/header.h"
#include "codec/jpeg/progressive.h"
#include "gpu/codec/jpeg/decoding.h"
#include "gpu/codec/jpeg/encoding.h"
#include "gpu/codec/jpeg/fitted/coder.h"
#include "gpu/codec/jpeg/launch.h"
#include "image/clock.h"

static bool takes_file(const struct decoding *decoding, struct needs *needs)
{
    const struct jpeg_scan *scan = jpeg_scan_of(decoding->picture);
    if (!scan)
        return false;
    struct jpeg_decoding kernels;
    needs->device_scratch = jpeg_decoding_init(&kernels, scan, decoding->reduction, NULL, NULL);
    needs->host_scratch = scan->progressive ? progressive_scratch_bytes(scan) : 0;
    needs->ms = megapixels(shape_pixels(scan->shape)) *
                (JPEG_DECODE_MS / GPU_SPEEDUP + (scan->progressive ? PROGRESSIVE_READ_MS : 0));
    return needs->device_scratch > 0;
}

static bool upload_coefficients(const struct decoding *decoding,
                                const struct jpeg_decoding *kernels)
{
    struct lane *lane = decoding->lane;
    struct spectrum spectrum;
    const struct jpeg_scan scan = progressive_scan_for(decoding);
    const double start = clock_ms();
    if (!progressive_read(&scan, decoding->scratch.host, decoding->deadline, &spectrum))
        return false;
    *decoding->decode_ms += clock_ms() - start;
    lane->backend->lap(lane, NULL);

    const size_t blocks = (size_t)spectrum.grid.blocks;
    lane->backend->write(lane, kernels->dc, spectrum.dc, blocks * sizeof *spectrum.dc);
    lane->backend->write(lane, kernels->blocks, spectrum.blocks, blocks * sizeof *spectrum.blocks);
    return true;
}

static enum verdict start_decoding(const struct decoding *decoding)
{
    struct lane *lane = decoding->lane;
    struct gpu_lane *own = gpu_lane_of(lane);
    const struct jpeg_scan *scan = jpeg_scan_of(decoding->picture);
    struct jpeg_decoding kernels;
    jpeg_decoding_init(&kernels, scan, decoding->reduction, decoding->scratch.device,
                       decoding->frames[0].pixels);
    kernels.rejected = gpu_flaw_flag(decoding);
    *kernels.rejected = 0;

    if (!scan->progressive)
        lane->backend->write(lane, kernels.data, scan->data.data, kernels.data_size);
    else if (!upload_coefficients(decoding, &kernels))
        return VERDICT_DECLINED;
    lane->backend->lap(lane, decoding->upload_ms);

    if (!scan->progressive) {
        gpu_stream_clear(own->stream, kernels.next_tile, kernels.zeroed_size);
        launch_tile_reader(&kernels, own->stream);
    }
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
