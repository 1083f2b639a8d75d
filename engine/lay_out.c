/* Where an attempt's images and scratch memory lie, and how much it takes in all. */
#include "codec/sandbox/protocol.h"
#include "engine/attempt.h"
#include "image/layout.h"

struct pieces {
    struct layout host, device;
};

static void lay_out_input(struct attempt *attempt, int index, struct pieces *pieces)
{
    struct input *input = &attempt->inputs[index];
    const struct decoder_choice *choice = &attempt->coders.inputs[index];
    const bool on_lane = choice->decoder->finish != NULL;
    size_t largest = 0;
    for (int i = 0; i < input->decoding.picture->frame_count; i++) {
        const size_t size = shape_bytes(image_shape(input->frames[i]));
        input->frames[i].pixels = layout_add(on_lane ? &pieces->device : &pieces->host, size);
        largest = max_size(largest, size);
    }
    if (attempt->coders.device == DEVICE_GPU && !on_lane)
        input->on_device = layout_add(&pieces->device, largest);
    input->decoding.scratch.host = layout_add(&pieces->host, choice->needs.host_scratch);
}

static void lay_out_output(struct attempt *attempt, int index, struct pieces *pieces)
{
    struct output_frames *output = &attempt->outputs[index];
    for (int i = 0; attempt_copies_output(attempt, index) && i < output->encoding.frame_count; i++)
        output->frames[i] = layout_image(&pieces->host, image_shape(output->frames[i]));
}

/* Coders on a lane use the card's scratch in turn, and so do the encoders the host's. */
static void lay_out_shared_scratch(struct attempt *attempt, struct pieces *pieces)
{
    const struct coders *coders = &attempt->coders;
    const int output_count = attempt->job->request.output_count;
    size_t host_size = 0, device_size = 0;
    for (int i = 0; i < attempt->input_count; i++)
        device_size = max_size(device_size, coders->inputs[i].needs.device_scratch);
    for (int i = 0; i < output_count; i++) {
        device_size = max_size(device_size, coders->outputs[i].needs.device_scratch);
        host_size = max_size(host_size, coders->outputs[i].needs.host_scratch);
    }

    const struct scratch scratch = {layout_add(&pieces->host, host_size),
                                    layout_add(&pieces->device, device_size)};
    for (int i = 0; i < attempt->input_count; i++)
        attempt->inputs[i].decoding.scratch.device = scratch.device;
    for (int i = 0; i < output_count; i++)
        attempt->outputs[i].encoding.scratch = scratch;
}

/* The coders run one after another. A helper may keep some of what a decoder has freed. */
static void count_allocations(const struct attempt *attempt, struct footprint *footprint)
{
    const struct coders *coders = &attempt->coders;
    size_t decoding = 0, encoding = 0;
    for (int i = 0; i < attempt->input_count; i++)
        decoding = max_size(decoding, coders->inputs[i].needs.heap);
    for (int i = 0; i < attempt->job->request.output_count; i++) {
        /* The search for max_bytes keeps its best file while it makes the next. */
        const size_t best =
            min_size(attempt->job->request.outputs[i].max_bytes, coders->outputs[i].needs.file);
        encoding = max_size(encoding, coders->outputs[i].needs.heap + best);
        footprint->files += coders->outputs[i].needs.file;
        if (attempt->kept)
            footprint->heap += shape_bytes(image_shape(attempt->outputs[i].frames[0]));
    }
    footprint->heap += max_size(decoding, encoding + min_size(decoding, MAX_KEPT_BY_HELPER));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the images that lie in them are written. */
struct footprint attempt_lay_out(struct attempt *attempt, uint8_t *block, uint8_t *device)
{
    const struct job *job = attempt->job;
    struct footprint footprint = {0};
    struct pieces pieces = {.host.base = block, .device.base = device};
    for (int i = 0; i < attempt->input_count; i++)
        lay_out_input(attempt, i, &pieces);

    size_t workspace = 0;
    for (int i = 0; i < job->picture.frame_count; i++) {
        workspace = max_size(workspace, attempt->plans[i]->workspace_bytes);
        if (i == 0 || attempt->plans[i] != attempt->plans[i - 1])
            footprint.heap += attempt->plans[i]->pool_growth;
    }
    attempt->workspace =
        layout_add(attempt->coders.device == DEVICE_GPU ? &pieces.device : &pieces.host, workspace);

    for (int i = 0; i < job->request.output_count; i++)
        lay_out_output(attempt, i, &pieces);
    lay_out_shared_scratch(attempt, &pieces);
    count_allocations(attempt, &footprint);
    footprint.block = pieces.host.size;
    footprint.device = pieces.device.size;
    return footprint;
}
