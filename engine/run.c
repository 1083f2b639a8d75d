/* Runs an attempt whose memory is laid out. Functions here return false to end it. */
#include "engine/attempt.h"
#include "engine/max_bytes.h"
#include "image/clock.h"

enum {
    IMAGE,
    OVERLAY
};

struct run {
    struct attempt *attempt;
    struct job *job;
    struct lane *lane;
    struct result *result;
    bool unfinished[MAX_INPUTS]; /* Its decoder has queued work, and given no verdict yet. */
    bool declined, lane_failed;
};

static bool heed_decoder(struct run *run, int index, enum verdict verdict)
{
    if (verdict == VERDICT_DECLINED) {
        run->job->first_decoders[index] = (uint8_t)(run->attempt->coders.inputs[index].rank + 1);
        run->declined = true;
    } else if (verdict == VERDICT_FAILED && index == OVERLAY) {
        error_prefix(&run->job->error, "overlay: ");
    }
    return verdict == VERDICT_DONE;
}

/* The run goes on after an encoder declines, so that one more attempt serves all such outputs. */
static bool heed_encoder(struct run *run, int index, enum verdict verdict)
{
    if (verdict == VERDICT_DECLINED) {
        run->job->first_encoders[index] = (uint8_t)(run->attempt->coders.outputs[index].rank + 1);
        run->declined = true;
    }
    return verdict != VERDICT_FAILED;
}

/* Nothing that the lane has computed may be used unless this succeeds. */
static bool await_lane(struct run *run)
{
    if (!run->lane->backend->wait(run->lane, &run->job->error)) {
        run->lane_failed = true;
        return false;
    }
    bool decoded = true;
    for (int i = 0; i < run->attempt->input_count; i++) {
        const struct decoder *decoder = run->attempt->coders.inputs[i].decoder;
        if (run->unfinished[i])
            decoded &= heed_decoder(run, i, decoder->finish(&run->attempt->inputs[i].decoding));
        run->unfinished[i] = false;
    }
    return decoded;
}

/* Starts the decoders that queue their work on the lane, or those that run on the host. */
static bool start_decoders(struct run *run, bool on_lane)
{
    double *ms = run->result->ms;
    for (int i = 0; i < run->attempt->input_count; i++) {
        const struct decoder *decoder = run->attempt->coders.inputs[i].decoder;
        struct decoding *decoding = &run->attempt->inputs[i].decoding;
        if (on_lane != (decoder->finish != NULL))
            continue;
        decoding->lane = run->lane;
        decoding->upload_ms = &ms[STAGE_UPLOAD];
        decoding->decode_ms = &ms[STAGE_DECODE];

        const double started_at = clock_ms();
        if (!heed_decoder(run, i, decoder_start(decoder, decoding)))
            return false;
        run->unfinished[i] = on_lane;
        if (!on_lane)
            ms[STAGE_DECODE] += clock_ms() - started_at;
    }
    return true;
}

/* Queues the copy that brings a frame into lane memory, unless it is there. */
static struct image deliver(struct run *run, int index, int frame)
{
    const struct input *input = &run->attempt->inputs[index];
    if (!input->on_device)
        return input->frames[frame];
    const struct image image = image_at(input->on_device, image_shape(input->frames[frame]));
    run->lane->backend->write(run->lane, image.pixels, input->frames[frame].pixels,
                              image_bytes(image));
    run->lane->backend->lap(run->lane, &run->result->ms[STAGE_UPLOAD]);
    return image;
}

/* Queues a copy to the host, and counts its time in `ms` unless that is NULL. */
static struct image fetch(struct run *run, void *to, struct image from, double *ms)
{
    run->lane->backend->read(run->lane, to, from.pixels, image_bytes(from));
    run->lane->backend->lap(run->lane, ms);
    return image_at(to, image_shape(from));
}

static enum verdict encode_once(struct run *run, const struct encoder *encoder,
                                struct encoding *encoding)
{
    struct pool pool = {0};
    encoding->pool = &pool;
    const double started_at = clock_ms();
    enum verdict verdict = encoder_start(encoder, encoding);
    if (!encoder->finish)
        *encoding->encode_ms += clock_ms() - started_at;
    else if (!await_lane(run))
        verdict = VERDICT_FAILED;
    else if (verdict == VERDICT_DONE)
        verdict = encoder->finish(encoding);
    pool_free(&pool);
    encoding->pool = NULL;
    return verdict;
}

static bool encode(struct run *run, int index)
{
    const struct encoder *encoder = run->attempt->coders.outputs[index].encoder;
    struct encoding *encoding = &run->attempt->outputs[index].encoding;
    struct output *output = &run->result->outputs[index];
    *output = (struct output){.format = encoding->options.format,
                              .encoder = encoder->name,
                              .shape = image_shape(encoding->frames[0]),
                              .frame_count = encoding->frame_count,
                              .transform = run->attempt->plans[0]->transforms[index]};
    if (output->format->channel_count)
        output->shape.channels = output->format->channel_count(&encoding->options);
    encoding->out = &output->file;
    encoding->lane = run->lane;
    encoding->encode_ms = &run->result->ms[STAGE_ENCODE];

    const struct output_request *request = &run->job->request.outputs[index];
    struct quality_search search = {request->max_bytes, &request->wish};
    enum verdict verdict = encode_once(run, encoder, encoding);
    while (quality_search_goes_on(&search, encoding, &verdict))
        verdict = encoder_takes(encoder, encoding, &(struct needs){0})
                      ? encode_once(run, encoder, encoding)
                      : VERDICT_DECLINED;
    if (search.max_bytes && options_are_lossy(&encoding->options))
        output->quality = encoding->options.quality;
    return heed_encoder(run, index, verdict);
}

/* Encodes the outputs whose encoders are on the lane, or those whose are not. */
static bool encode_outputs(struct run *run, bool on_lane)
{
    for (int i = 0; i < run->job->request.output_count; i++)
        if (on_lane == (run->attempt->coders.outputs[i].encoder->finish != NULL) &&
            !(deadline_allows(&run->job->deadline, &run->job->error) && encode(run, i)))
            return false;
    return true;
}

static bool take_result(struct run *run, int output, int frame, struct image result)
{
    struct attempt *attempt = run->attempt;
    if (frame >= attempt->outputs[output].encoding.frame_count)
        return true;
    struct image *image = &attempt->outputs[output].frames[frame];
    *image = attempt_copies_output(attempt, output)
                 ? fetch(run, image->pixels, result, &run->result->ms[STAGE_DOWNLOAD])
                 : result;
    if (frame > 0 || !attempt->kept)
        return true;
    void *copy = pool_alloc_raw(attempt->pool, image_bytes(result), &run->job->error);
    if (copy)
        attempt->kept[output] = fetch(run, copy, result, NULL);
    return copy != NULL;
}

/* A series of frames that share a plan. */
struct feed {
    struct frame_feed base;
    struct run *run;
    int first;
};

static struct image feed_deliver(const struct frame_feed *base, int frame)
{
    const struct feed *feed = (const struct feed *)base;
    return deliver(feed->run, IMAGE, feed->first + frame);
}

static struct feed feed_from(struct run *run, int first)
{
    struct plan *const *plans = run->attempt->plans;
    int end = first + 1;
    while (end < run->job->picture.frame_count && plans[end] == plans[first])
        end++;
    return (struct feed){{end - first, feed_deliver}, run, first};
}

static bool run_frames(struct run *run)
{
    struct job *job = run->job;
    struct attempt *attempt = run->attempt;
    const struct image overlay =
        attempt->input_count > OVERLAY ? deliver(run, OVERLAY, 0) : (struct image){0};

    struct feed feed = {0};
    for (int i = 0; i < job->picture.frame_count; i++) {
        if (i == feed.first + feed.base.count)
            feed = feed_from(run, i);
        struct image results[MAX_OUTPUTS];
        if (!deadline_allows(&job->deadline, &job->error) ||
            !plan_run(attempt->plans[i], run->lane, attempt->workspace, deliver(run, IMAGE, i),
                      overlay, &feed.base, results, &job->error))
            return false;
        for (int output = 0; output < job->request.output_count; output++)
            if (!take_result(run, output, i, results[output]))
                return false;
        /* Encoders on the lane read the plan's own results, which the next frame overwrites. */
        if (i == 0 && !encode_outputs(run, true))
            return false;
    }
    return true;
}

static bool run_stages(struct run *run)
{
    if (!start_decoders(run, false))
        return false;
    run->lane->backend->lap(run->lane, NULL);
    return start_decoders(run, true) && run_frames(run) && await_lane(run) && !run->declined &&
           encode_outputs(run, false);
}

static void describe_result(const struct run *run)
{
    struct result *result = run->result;
    struct plan *const *plans = run->attempt->plans;
    result->device = run->lane->backend->name;
    result->decoder = decoder_name(run->attempt->coders.inputs[IMAGE].decoder, &run->job->picture);
    result->op_times = plans[0]->times;
    result->op_time_count = plans[0]->time_count;
    for (int frame = 0; frame < run->job->picture.frame_count; frame++)
        if (frame == 0 || plans[frame] != plans[frame - 1])
            for (int i = 0; i < plans[frame]->time_count; i++)
                result->ms[STAGE_KERNEL] += plans[frame]->times[i].ms;
}

enum run_end attempt_run(struct attempt *attempt, struct lane *lane, struct result *result)
{
    const double started_at = clock_ms();
    struct run run = {.attempt = attempt, .job = attempt->job, .lane = lane, .result = result};
    lane->deadline = &run.job->deadline;
    const bool done = run_stages(&run);
    /* The real cause may be a fault on the lane, or a decoder there that is about to decline. */
    if (!done)
        await_lane(&run);
    lane->deadline = NULL;

    if (run.lane_failed)
        return RUN_LANE_FAILED;
    if (run.declined)
        return RUN_DECLINED;
    if (!done)
        return RUN_FAILED;
    describe_result(&run);
    result->ms[STAGE_TOTAL] = clock_ms() - started_at;
    return RUN_DONE;
}
