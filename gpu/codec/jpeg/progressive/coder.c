#include "gpu/codec/jpeg/progressive/coder.h"

#include "gpu/codec/coders.h"
#include "gpu/codec/jpeg/launch.h"
#include "gpu/codec/jpeg/progressive/decoding.h"
#include "image/clock.h"

static const double hosts_share = 0.5; /* Of the time that it would take to read all the scans. */
static const double wait_ms = 0.1;

void progressive_add_needs(const struct jpeg_scan *scan, const struct jpeg_decoding *whole,
                           struct needs *needs)
{
    needs->host_scratch += progressive_reading_init(&(struct progressive_reading){0}, scan, NULL);
    needs->device_scratch +=
        progressive_decoding_init(&(struct progressive_decoding){0}, whole, scan, NULL);
    needs->ms +=
        wait_ms + hosts_share * PROGRESSIVE_READ_MS * megapixels(shape_pixels(scan->shape));
}

static void queue_first_scans(const struct progressive_reading *reading,
                              struct progressive_decoding *kernels, struct gpu_stream *stream)
{
    const struct shared_scans *host = &reading->shared, *card = &kernels->shared;
    const size_t blocks = (size_t)reading->grid.blocks;
    kernels->interval_count = reading->interval_count;
    gpu_stream_write(stream, card->words, host->words, reading->word_count * sizeof *host->words);
    gpu_stream_write(stream, card->scans, host->scans,
                     (size_t)reading->scan_count * sizeof *host->scans);
    gpu_stream_write(stream, card->intervals, host->intervals,
                     (size_t)reading->interval_count * sizeof *host->intervals);
    gpu_stream_clear(stream, kernels->blocks, blocks * sizeof *kernels->blocks);
    gpu_stream_clear(stream, card->nonzero, blocks * sizeof *card->nonzero);
    launch_first_scan_reader(kernels, stream);
    if (reading->refines)
        gpu_stream_read(stream, host->nonzero, card->nonzero, blocks * sizeof *card->nonzero);
}

enum verdict progressive_start(const struct decoding *decoding, const struct jpeg_decoding *whole,
                               void *scratch)
{
    struct lane *lane = decoding->lane;
    struct gpu_stream *stream = gpu_lane_of(lane)->stream;
    const double started_at = clock_ms();
    const struct jpeg_scan scan = progressive_scan_for(decoding);
    struct progressive_reading reading;
    struct progressive_decoding kernels;
    progressive_reading_init(&reading, &scan, decoding->scratch.host);
    progressive_decoding_init(&kernels, whole, &scan, scratch);

    if (!gather_first_scans(&reading, decoding->deadline))
        return VERDICT_DECLINED;
    queue_first_scans(&reading, &kernels, stream);
    if (reading.refines && !lane->backend->wait(lane, decoding->error))
        return VERDICT_FAILED;
    if ((reading.refines && *kernels.rejected) || !read_other_scans(&reading, decoding->deadline))
        return VERDICT_DECLINED;
    *decoding->decode_ms += clock_ms() - started_at;
    lane->backend->lap(lane, NULL);

    const size_t blocks = (size_t)reading.grid.blocks;
    gpu_stream_write(stream, whole->dc, reading.dc, blocks * sizeof *reading.dc);
    if (reading.refines)
        gpu_stream_write(stream, kernels.shared.refinements, reading.shared.refinements,
                         blocks * sizeof *reading.shared.refinements);
    lane->backend->lap(lane, decoding->upload_ms);
    if (reading.refines)
        launch_refiner(&kernels, stream);
    return VERDICT_DONE;
}
