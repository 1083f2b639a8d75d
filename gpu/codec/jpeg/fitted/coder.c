#include "gpu/codec/jpeg/fitted/coder.h"

#include <endian.h>

#include "codec/jpeg/adaptive_tables.h"
#include "codec/jpeg/bits.h"
#include "gpu/codec/jpeg/fitted/segments.h"
#include "gpu/codec/jpeg/launch.h"
#include "gpu/lane.h"

/* The further launches, the second wait and the host's making of the tables. */
static const double fitting_ms = 0.15;

/* In the host's scratch, from `start` to `finish`. */
struct fitting {
    struct fitted_encoding kernels;
    struct scan_symbols symbols[MAX_FITTED_SCANS];
    struct scan_tables tables[MAX_FITTED_SCANS];
};

bool fitted_takes(const struct encoding *encoding, struct needs *needs)
{
    struct fitted_encoding kernels;
    needs->device_scratch = fitted_encoding_init(&kernels, encoding, NULL);
    needs->host_scratch = sizeof(struct fitting);
    needs->file = jpeg_scan_bytes(encoding);
    needs->ms = fitting_ms + megapixels(shape_pixels(kernels.kept.shape)) *
                                 jpeg_library_ms(&encoding->options) / GPU_SPEEDUP;
    return needs->device_scratch > 0;
}

static void launch_quantizer(const struct encoding *encoding, const struct jpeg_scan *frame,
                             struct kept_blocks kept, struct gpu_stream *stream)
{
    if (encoding->options.effort != EFFORT_BEST) {
        struct transforming job = {kept};
        jpeg_encoding_init(&job.strips, frame, encoding->frames[0], NULL);
        launch_transforming(&job, stream);
        return;
    }
    struct adapting job = {kept, encoding->frames[0]};
    for (int i = 0; i < frame->shape.channels; i++)
        adaptive_tables_init(&job.tables[i], frame, i, encoding->options.quality);
    launch_adapting(&job, stream);
}

static size_t symbols_size(const struct fitted_encoding *kernels)
{
    return (size_t)kernels->scan_count * sizeof *kernels->symbols;
}

enum verdict fitted_start(const struct encoding *encoding)
{
    struct jpeg_scan frame;
    if (!jpeg_begin_file(encoding, &frame) || !append_frame_header(encoding, &frame))
        return VERDICT_FAILED;

    struct lane *lane = encoding->lane;
    struct gpu_lane *own = gpu_lane_of(lane);
    struct fitting *fitting = encoding->scratch.host;
    struct fitted_encoding *kernels = &fitting->kernels;
    fitted_encoding_init(kernels, encoding, encoding->scratch.device);
    gpu_stream_clear(own->stream, kernels->symbols, symbols_size(kernels));
    launch_quantizer(encoding, &frame, kernels->kept, own->stream);
    launch_scan_counter(kernels, own->stream);
    lane->backend->read(lane, fitting->symbols, kernels->symbols, symbols_size(kernels));
    return VERDICT_DONE;
}

/* Replaces a table's counts with codes, and returns the bits that those symbols then take. */
static uint64_t fit_table(uint32_t *table, int size, struct huffman_spec *spec)
{
    uint32_t codes[256] = {0};
    huffman_fit(spec, table, size);
    huffman_assign_codes(codes, spec);
    uint64_t bits = 0;
    for (int i = 0; i < size; i++) {
        bits += (uint64_t)table[i] * (codes[i] % (1 << CODE_LENGTH_BITS));
        table[i] = codes[i];
    }
    return bits;
}

/* Makes the codes, which give each scan its size. False if the stream has no room for them. */
static bool fit_scans(struct fitting *fitting)
{
    struct fitted_encoding *kernels = &fitting->kernels;
    uint64_t end = 0;
    for (int i = 0; i < kernels->scan_count; i++) {
        struct scan_symbols *symbols = &fitting->symbols[i];
        uint64_t bits = symbols->other_bits;
        for (int slot = 0; slot < 2; slot++)
            bits += fit_table(symbols->tables[slot].dc, 16, &fitting->tables[i].dc[slot]) +
                    fit_table(symbols->tables[slot].ac, 256, &fitting->tables[i].ac[slot]);
        kernels->scans[i].start = (uint32_t)end;
        end += (bits + 7) / 8;
        kernels->scans[i].end = (uint32_t)end;
    }
    return end <= kernels->stream_capacity;
}

/* Brings as much of the stream from `start` on as fits into the mailbox, as plain bytes. */
static bool fetch_stream(const struct encoding *encoding, const struct fitted_encoding *kernels,
                         size_t start)
{
    struct lane *lane = encoding->lane;
    struct mailbox *mailbox = gpu_lane_of(lane)->mailbox;
    const size_t size = min_size(align_up(stream_bytes(kernels) - start, 4), sizeof mailbox->file);
    lane->backend->read(lane, mailbox->file, &kernels->stream[start / 4], size);
    lane->backend->lap(lane, encoding->encode_ms);
    if (!lane->backend->wait(lane, encoding->error))
        return false;
    for (uint32_t *word = (uint32_t *)mailbox->file; (uint8_t *)word < mailbox->file + size; word++)
        *word = htobe32(*word);
    return true;
}

static bool append_scan_data(const struct encoding *encoding, const struct fitted_encoding *kernels,
                             const struct fitted_scan *scan)
{
    const struct mailbox *mailbox = gpu_lane_of(encoding->lane)->mailbox;
    for (size_t at = scan->start, size; at < scan->end; at += size) {
        const size_t offset = at % sizeof mailbox->file;
        size = min_size(scan->end - at, sizeof mailbox->file - offset);
        if ((offset == 0 && !fetch_stream(encoding, kernels, at)) ||
            !append_stuffed((struct bytes){mailbox->file + offset, size}, encoding->out,
                            encoding->error))
            return false;
    }
    return true;
}

enum verdict fitted_finish(const struct encoding *encoding)
{
    struct lane *lane = encoding->lane;
    struct gpu_lane *own = gpu_lane_of(lane);
    struct fitting *fitting = encoding->scratch.host;
    const struct fitted_encoding *kernels = &fitting->kernels;
    if (!fit_scans(fitting))
        return VERDICT_DECLINED;

    lane->backend->write(lane, kernels->symbols, fitting->symbols, symbols_size(kernels));
    launch_scan_writer(kernels, own->stream);
    for (int i = 0; i < kernels->scan_count; i++)
        if (!append_scan_header(encoding, &kernels->scans[i], &fitting->tables[i]) ||
            !append_scan_data(encoding, kernels, &kernels->scans[i]))
            return VERDICT_FAILED;
    return done_or_failed(jpeg_end_file(encoding->out, encoding->error));
}
