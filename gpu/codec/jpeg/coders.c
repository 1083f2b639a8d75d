/* Runs the JPEG kernels on a lane. */
#include "codec/jpeg/progressive.h"
#include "gpu/codec/jpeg/decoding.h"
#include "gpu/codec/jpeg/launch.h"
#include "gpu/stream.h"
#include "image/clock.h"

struct jpeg_scratch gpu_jpeg_decode_needs(const struct jpeg_scan *scan, struct reduction reduction)
{
    struct jpeg_decoding decoding;
    return (struct jpeg_scratch){
        .device_size = jpeg_decoding_init(&decoding, scan, reduction, NULL, NULL),
        .host_size = scan->progressive ? progressive_scratch_bytes(scan) : 0,
    };
}

static void upload_coefficients(struct lane *lane, const struct jpeg_scan *scan, void *host_scratch,
                                const struct jpeg_decoding *decoding, double *decode_ms)
{
    struct spectrum spectrum;
    const double start = clock_ms();
    if (!progressive_read(scan, host_scratch, lane->deadline->at, &spectrum))
        *decoding->rejected = 1;
    *decode_ms += clock_ms() - start;
    lane->backend->lap(lane, NULL);

    const size_t blocks = (size_t)spectrum.grid.blocks;
    lane->backend->write(lane, decoding->dc, spectrum.dc, blocks * sizeof *spectrum.dc);
    lane->backend->write(lane, decoding->blocks, spectrum.blocks, blocks * sizeof *spectrum.blocks);
}

void gpu_jpeg_decode(struct lane *lane, const struct jpeg_scan *scan, struct reduction reduction,
                     const struct jpeg_scratch *scratch, struct image image, double *upload_ms,
                     double *decode_ms)
{
    struct gpu_lane *own = gpu_lane_of(lane);
    struct jpeg_decoding decoding;
    jpeg_decoding_init(&decoding, scan, reduction, scratch->device, image.pixels);
    decoding.rejected = &own->mailbox->jpeg_rejected;

    if (scan->progressive)
        upload_coefficients(lane, scan, scratch->host, &decoding, decode_ms);
    else
        lane->backend->write(lane, decoding.data, scan->data.data, decoding.data_size);
    lane->backend->lap(lane, upload_ms);

    if (!scan->progressive)
        gpu_lane_queued(own, launch_tile_reader(&decoding, own->stream));
    gpu_lane_queued(own, launch_reconstruction(&decoding, own->stream));
    lane->backend->lap(lane, decode_ms);
}

bool gpu_jpeg_rejected(struct lane *lane)
{
    struct mailbox *mailbox = gpu_lane_of(lane)->mailbox;
    const bool rejected = mailbox->jpeg_rejected;
    mailbox->jpeg_rejected = 0;
    return rejected;
}

size_t gpu_jpeg_encode_bytes(struct shape shape)
{
    return jpeg_encoding_scratch_bytes(shape);
}

static bool collect(struct lane *lane, const struct jpeg_encoding *encoding, struct buffer *out,
                    struct error *error)
{
    const size_t size = encoding->encoded->size;
    const size_t near_size = min_size(size, encoding->near_size);
    if (!buffer_reserve(out, size + END_MARKER_BYTES, error) ||
        !buffer_append(out, encoding->near, near_size, error))
        return false;

    if (size > near_size) {
        lane->backend->read(lane, out->data + out->size, encoding->far + near_size,
                            size - near_size);
        out->size += size - near_size;
    }
    return lane->backend->wait(lane, error) && jpeg_end_file(out, error);
}

bool gpu_jpeg_encode(struct lane *lane, const struct jpeg_scan *scan, struct image image,
                     void *scratch, struct buffer *out, bool *fits, double *encode_ms,
                     struct error *error)
{
    struct gpu_lane *own = gpu_lane_of(lane);
    if (own->failure != cudaSuccess)
        return lane->backend->wait(lane, error);

    struct mailbox *mailbox = own->mailbox;
    mailbox->encoded = (struct jpeg_encoded){0};
    struct jpeg_encoding encoding;
    jpeg_encoding_init(&encoding, scan, image, scratch);
    encoding.near = mailbox->jpeg;
    encoding.near_size = sizeof mailbox->jpeg;
    encoding.encoded = &mailbox->encoded;

    gpu_lane_queued(own, launch_encoder(&encoding, own->stream));
    lane->backend->lap(lane, encode_ms);
    if (!lane->backend->wait(lane, error))
        return false;
    *fits = !mailbox->encoded.overflowed;
    return !*fits || collect(lane, &encoding, out, error);
}
