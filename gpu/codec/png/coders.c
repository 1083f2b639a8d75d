/* The PNG kernels behind the coders' interface. */
#include "gpu/codec/coders.h"

#include <libdeflate.h>
#include <math.h>

#include "codec/palette/palette.h"
#include "codec/png/chunks.h"
#include "codec/png/few_colors.h"
#include "codec/png/header.h"
#include "codec/png/write.h"
#include "gpu/codec/png/decode/decoding.h"
#include "gpu/codec/png/encode/encoding.h"
#include "gpu/codec/png/launch.h"

enum {
    /* The kernels may take 1.3 ms however small a drawing is. The host deflates this in that. */
    SMALLEST_TO_ENCODE = 160000,
    /* The host counts colours in bands of rows. A photo has too many in the first, small one. */
    FIRST_BAND_BYTES = 16 << 10,
    BAND_BYTES = 256 << 10
};

/* Inflating and unfiltering on one core, at the fast end of what occurs. */
static double host_decode_ms(const struct png_decoding *kernels)
{
    return (0.3 * kernels->inflated_size + 5.0 * kernels->stream_size) / 1e6;
}

/* From the first launch to the last pixel, on an H100, at the slow end of what occurs. */
static double card_decode_ms(const struct png_decoding *kernels)
{
    const double wavefront_steps = kernels->image.height + unfilter_columns(kernels);
    /* The more a piece of the stream inflates to, the longer its thread writes. */
    const double ratio = (double)kernels->inflated_size / kernels->stream_size;
    return 0.3 + 0.00045 * wavefront_steps + 0.04 * kernels->inflated_size / 1e6 +
           0.016 * fmin(ratio, 50);
}

static bool takes_file(const struct decoding *decoding, struct needs *needs)
{
    const struct picture *picture = decoding->picture;
    const struct shape shape = picture->frames[0].shape;
    struct png_stream stream;
    if (picture->header->animated || !png_stream_find(picture->file, shape, &stream))
        return false;
    struct png_decoding kernels;
    needs->device_scratch =
        png_decoding_init(&kernels, picture->file, &stream, image_at(NULL, shape), NULL);
    needs->host_scratch = chunk_starts_size(&kernels);
    needs->ms = host_decode_ms(&kernels) / GPU_SPEEDUP;
    return card_decode_ms(&kernels) < host_decode_ms(&kernels);
}

static enum verdict start_decoding(const struct decoding *decoding)
{
    struct lane *lane = decoding->lane;
    struct gpu_lane *own = gpu_lane_of(lane);
    const struct bytes file = decoding->picture->file;
    struct png_stream stream;
    struct png_decoding kernels;
    png_stream_find(file, image_shape(decoding->frames[0]), &stream);
    png_decoding_init(&kernels, file, &stream, decoding->frames[0], decoding->scratch.device);
    kernels.declined = gpu_flaw_flag(decoding);
    *kernels.declined = 0;

    png_stream_list(&stream, decoding->scratch.host);
    lane->backend->write(lane, kernels.chunk_starts, decoding->scratch.host,
                         chunk_starts_size(&kernels));
    lane->backend->write(lane, kernels.chunks, stream.chunks.data, stream.chunks.size);
    lane->backend->lap(lane, decoding->upload_ms);
    launch_png_decoder(&kernels, own->stream);
    lane->backend->lap(lane, decoding->decode_ms);
    return VERDICT_DONE;
}

static const struct decoder decoder = {GPU_CODER_NAME, takes_file, start_decoding,
                                       gpu_finish_decoding};

static bool takes_image(const struct encoding *encoding, struct needs *needs)
{
    const struct shape shape = image_shape(encoding->frames[0]);
    const struct encode_options *options = &encoding->options;
    const bool expects_few_colors =
        options->colors > 0 || (options->is_line_work && !options->plain_samples);
    if (expects_few_colors || options->effort == EFFORT_BEST || !png_encoding_takes(shape))
        return false;
    needs->host_scratch = max_size(BAND_BYTES, shape_stride(shape));
    struct png_encoding kernels;
    needs->device_scratch = png_encoding_init(&kernels, encoding->frames[0], NULL);
    needs->file = kernels.stream_capacity;
    needs->ms = megapixels(shape_pixels(shape)) * PNG_ENCODE_MS / GPU_SPEEDUP;
    return kernels.size >= SMALLEST_TO_ENCODE;
}

/*
 * The rows from `top` on that fit in `bytes`, but at least one, as they lie in the host's scratch.
 */
static struct image band_at(const struct encoding *encoding, int top, size_t bytes)
{
    struct image band = encoding->frames[0];
    band.pixels = encoding->scratch.host;
    band.height = clamp_int((int)(bytes / band.stride), 1, band.height - top);
    return band;
}

static struct image fetch_band(const struct encoding *encoding, int top, size_t bytes)
{
    const struct image band = band_at(encoding, top, bytes);
    encoding->lane->backend->read(encoding->lane, band.pixels, image_row(encoding->frames[0], top),
                                  image_bytes(band));
    return band;
}

/* Declines an image that the host would write with a palette. */
static enum verdict check_many_colors(const struct encoding *encoding)
{
    const struct image image = encoding->frames[0];
    const int limit = png_few_colors_limit(image);
    struct palette palette = {0};
    struct image band = band_at(encoding, image.height / 2, FIRST_BAND_BYTES);
    for (int top = 0; palette_of_image(band, ALPHA_EXACT, limit, &palette, NULL);
         top += band.height) {
        if (top == image.height)
            return VERDICT_DECLINED;
        band = fetch_band(encoding, top, BAND_BYTES);
        if (!encoding->lane->backend->wait(encoding->lane, encoding->error))
            return VERDICT_FAILED;
    }
    return VERDICT_DONE;
}

static enum verdict start_encoding(const struct encoding *encoding)
{
    struct gpu_lane *own = gpu_lane_of(encoding->lane);
    struct mailbox *mailbox = own->mailbox;
    struct png_encoding kernels;
    png_encoding_init(&kernels, encoding->frames[0], encoding->scratch.device);
    kernels.near = mailbox->file;
    kernels.near_size = sizeof mailbox->file;
    kernels.encoded = &mailbox->png;
    mailbox->overflow = (const uint8_t *)kernels.stream;

    launch_png_encoder(&kernels, own->stream);
    if (!encoding->options.plain_samples)
        fetch_band(encoding, encoding->frames[0].height / 2, FIRST_BAND_BYTES);
    encoding->lane->backend->lap(encoding->lane, encoding->encode_ms);
    return VERDICT_DONE;
}

static bool append_number(const struct encoding *encoding, uint32_t number)
{
    uint8_t bytes[4];
    store_be32(bytes, number);
    return buffer_append(encoding->out, bytes, sizeof bytes, encoding->error);
}

/* Appends the stream as one IDAT chunk, and leaves room for IEND. */
static bool append_pixels(const struct encoding *encoding, struct png_encoded encoded)
{
    struct buffer *out = encoding->out;
    if (!append_number(encoding, encoded.size + ADLER_BYTES))
        return false;
    const size_t start = out->size;
    return buffer_append(out, "IDAT", 4, encoding->error) &&
           gpu_collect_file(encoding, encoded.size, ADLER_BYTES + 4 + PNG_CHUNK_OVERHEAD) &&
           append_number(encoding, encoded.checksum) &&
           append_number(encoding, libdeflate_crc32(0, out->data + start, out->size - start));
}

static enum verdict finish_encoding(const struct encoding *encoding)
{
    const struct png_encoded encoded = gpu_lane_of(encoding->lane)->mailbox->png;
    if (encoded.size == 0)
        return VERDICT_DECLINED;
    const enum verdict verdict =
        encoding->options.plain_samples ? VERDICT_DONE : check_many_colors(encoding);
    if (verdict != VERDICT_DONE)
        return verdict;
    const struct bytes none = {0};
    return done_or_failed(
        png_begin_file(encoding, 8, png_color_type_of(encoding->frames[0].channels)) &&
        append_pixels(encoding, encoded) &&
        chunk_append(encoding->out, "IEND", none, none, encoding->error));
}

static const struct encoder encoder = {GPU_CODER_NAME, takes_image, start_encoding,
                                       finish_encoding};

const struct gpu_codec gpu_png_codec = {&png_format, &decoder, &encoder};
