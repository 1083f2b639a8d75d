#include "engine/pass.h"

#include "image/clock.h"
#include "image/layout.h"

struct input {
    const struct picture *picture;
    struct reduction reduction;
    const char *decoder;
    bool gpu_decodes;
    struct jpeg_scratch scratch; /* If it does. */
    struct image *frames;        /* Where the host decodes it otherwise. */
    void *on_device;             /* Room for one frame. */
};

struct pass {
    const struct task *task;
    struct job *job;
    struct pass_options options;
    struct result *result;
    enum pass_outcome failure;

    struct input image, overlay;
    void *workspace;
    void *scratch;         /* The GPU's JPEG coders use it in turn. */
    struct image *results; /* See output_frames(). */
};

/* They are on the host, unless the GPU encodes that output. */
static struct image *output_frames(const struct pass *pass, int output)
{
    return &pass->results[output * pass->job->picture.frame_count];
}

static bool gpu_encodes(const struct pass *pass, int output)
{
    return pass->options.on_gpu && task_wants_plain_jpeg(pass->task, output);
}

/* On the CPU, a lone frame is encoded from where the plan left it. */
static bool needs_host_copy(const struct pass *pass, int output)
{
    return pass->options.on_gpu ? !gpu_encodes(pass, output) : pass->job->picture.frame_count > 1;
}

static void lay_out_input(const struct pass *pass, struct input *input, struct layout *host,
                          struct layout *device)
{
    size_t largest = 0;
    for (int i = 0; i < input->picture->frame_count; i++) {
        const struct shape shape = shape_reduced(input->picture->frames[i].shape, input->reduction);
        input->frames[i] = input->gpu_decodes ? image_at(NULL, shape) : layout_image(host, shape);
        largest = max_size(largest, shape_bytes(shape));
    }
    input->scratch.host = layout_add(host, input->scratch.host_size);
    if (pass->options.on_gpu)
        input->on_device = layout_add(device, largest);
}

/* Places everything in the reservation's memory, and sets its sizes. */
static void lay_out(struct pass *pass, struct reservation *reservation)
{
    const struct task *task = pass->task;
    struct layout host = {.base = reservation->host};
    struct layout device = {.base = reservation->device};
    lay_out_input(pass, &pass->image, &host, &device);
    lay_out_input(pass, &pass->overlay, &host, &device);

    size_t workspace = 0;
    for (int i = 0; i < pass->job->picture.frame_count; i++)
        workspace = max_size(workspace, task->plans[i]->workspace_bytes);
    pass->workspace = layout_add(pass->options.on_gpu ? &device : &host, workspace);

    size_t scratch = max_size(pass->image.scratch.device_size, pass->overlay.scratch.device_size);
    size_t unseen = pass->image.gpu_decodes ? 0 : pass->job->picture.decoder_bytes;
    for (int output = 0; output < pass->job->request.output_count; output++) {
        for (int i = 0; i < task->frame_counts[output]; i++) {
            const struct shape shape = task->plans[i]->results[output];
            if (gpu_encodes(pass, output))
                scratch = max_size(scratch, gpu_jpeg_encode_bytes(shape));
            if (needs_host_copy(pass, output))
                output_frames(pass, output)[i] = layout_image(&host, shape);
            unseen += shape_bytes(shape); /* The file, or the encoder's own copy. */
        }
    }
    pass->scratch = layout_add(&device, scratch);
    pass->image.scratch.device = pass->overlay.scratch.device = pass->scratch;

    reservation->host_size = host.size;
    reservation->device_size = device.size;
    reservation->unseen_size = unseen;
}

static struct image *new_frames(struct job *job, int count)
{
    return pool_alloc(&job->pool, (size_t)count * sizeof(struct image), &job->error);
}

static bool set_up_input(struct pass *pass, struct input *input, const struct picture *picture,
                         struct reduction reduction)
{
    *input = (struct input){.picture = picture, .reduction = reduction};
    if (pass->options.on_gpu && !pass->options.host_decodes && picture->scan)
        input->scratch = gpu_jpeg_decode_needs(picture->scan, reduction);
    input->gpu_decodes = input->scratch.device_size > 0;
    input->frames = new_frames(pass->job, picture->frame_count);
    return input->frames != NULL;
}

static bool set_up(struct pass *pass)
{
    const struct task *task = pass->task;
    pass->results =
        new_frames(pass->job, pass->job->request.output_count * pass->job->picture.frame_count);
    return pass->results &&
           set_up_input(pass, &pass->image, &pass->job->picture, task->plans[0]->reduction) &&
           set_up_input(pass, &pass->overlay, &task->overlay, (struct reduction){.shrink = 1});
}

static bool decode_on_host(struct pass *pass, struct input *input)
{
    if (input->gpu_decodes || input->picture->frame_count == 0)
        return true;
    const double start = clock_ms();
    const bool decoded = codec_decode(input->picture, input->reduction, input->frames,
                                      &input->decoder, &pass->job->warnings, &pass->job->error);
    pass->result->ms[STAGE_DECODE] += clock_ms() - start;
    return decoded;
}

/* Queues what brings one frame into lane memory. */
static struct image deliver(struct pass *pass, const struct input *input, int frame)
{
    const struct image on_host = input->frames[frame];
    if (!pass->options.on_gpu)
        return on_host;

    struct lane *lane = pass->options.lane;
    double *ms = pass->result->ms;
    const struct image image = image_at(input->on_device, image_shape(on_host));
    if (input->gpu_decodes) {
        gpu_jpeg_decode(lane, input->picture->scan, input->reduction, &input->scratch, image,
                        &ms[STAGE_UPLOAD], &ms[STAGE_DECODE]);
    } else {
        lane->backend->write(lane, image.pixels, on_host.pixels, image_bytes(image));
        lane->backend->lap(lane, &ms[STAGE_UPLOAD]);
    }
    return image;
}

/* Queues a copy to the host, and counts its time in `ms` unless that is NULL. */
static struct image fetch(struct pass *pass, void *to, struct image from, double *ms)
{
    struct lane *lane = pass->options.lane;
    lane->backend->read(lane, to, from.pixels, image_bytes(from));
    lane->backend->lap(lane, ms);
    return image_at(to, image_shape(from));
}

static bool fetch_to_pool(struct pass *pass, struct image from, struct image *to, double *ms)
{
    void *pixels = pool_alloc_raw(&pass->job->pool, image_bytes(from), &pass->job->error);
    if (pixels)
        *to = fetch(pass, pixels, from, ms);
    return pixels != NULL;
}

/* A run of frames that share a plan. */
struct feed {
    struct frame_feed base;
    struct pass *pass;
    int first;
};

static struct image feed_deliver(const struct frame_feed *base, int frame)
{
    const struct feed *feed = (const struct feed *)base;
    return deliver(feed->pass, &feed->pass->image, feed->first + frame);
}

static struct feed feed_from(struct pass *pass, int first)
{
    struct plan *const *plans = pass->task->plans;
    int end = first + 1;
    while (end < pass->job->picture.frame_count && plans[end] == plans[first])
        end++;
    return (struct feed){{end - first, feed_deliver}, pass, first};
}

static bool run_frames(struct pass *pass)
{
    struct job *job = pass->job;
    struct lane *lane = pass->options.lane;
    lane->backend->lap(lane, NULL);

    struct image overlay = {0};
    if (pass->overlay.picture->frame_count > 0)
        overlay = deliver(pass, &pass->overlay, 0);

    struct feed feed = {0};
    for (int i = 0; i < job->picture.frame_count; i++) {
        if (i == feed.first + feed.base.count)
            feed = feed_from(pass, i);
        struct image results[MAX_OUTPUTS];
        if (!job_still_wanted(job) ||
            !plan_run(pass->task->plans[i], lane, pass->workspace, deliver(pass, &pass->image, i),
                      overlay, &feed.base, results, &job->error))
            return false;

        for (int output = 0; output < job->request.output_count; output++) {
            if (i >= pass->task->frame_counts[output])
                continue;
            struct image *frame = &output_frames(pass, output)[i];
            *frame = needs_host_copy(pass, output) ? fetch(pass, frame->pixels, results[output],
                                                           &pass->result->ms[STAGE_DOWNLOAD])
                                                   : results[output];
            if (i == 0 && pass->options.kept &&
                !fetch_to_pool(pass, results[output], &pass->options.kept[output], NULL))
                return false;
        }
    }
    return true;
}

/* Waits for the lane. Nothing that it computed may be used unless this succeeds. */
static bool settle(struct pass *pass)
{
    struct lane *lane = pass->options.lane;
    if (!lane->backend->wait(lane, &pass->job->error)) {
        if (pass->options.on_gpu)
            pass->failure = PASS_GPU_FAULT;
        return false;
    }
    if (pass->options.on_gpu && gpu_jpeg_rejected(lane)) {
        pass->failure = PASS_JPEG_REFUSED;
        return false;
    }
    return true;
}

static bool encode_on_host(struct pass *pass, int index)
{
    struct job *job = pass->job;
    struct output *output = &pass->result->outputs[index];
    if (!settle(pass) || !job_still_wanted(job))
        return false;

    const double start = clock_ms();
    const bool encoded =
        codec_encode(output_frames(pass, index), output->frame_count, &pass->task->encodings[index],
                     &job->picture, &output->file, &output->encoder, &job->warnings, &job->error);
    pass->result->ms[STAGE_ENCODE] += clock_ms() - start;
    return encoded;
}

static bool encode_on_gpu(struct pass *pass, int index)
{
    struct job *job = pass->job;
    struct output *output = &pass->result->outputs[index];
    struct image *frame = output_frames(pass, index);
    double *ms = pass->result->ms;

    struct jpeg_scan scan;
    bool fits;
    if (!jpeg_begin_file(output->shape, &pass->task->encodings[index], &job->picture.metadata,
                         &output->file, &scan, &job->error) ||
        !gpu_jpeg_encode(pass->options.lane, &scan, *frame, pass->scratch, &output->file, &fits,
                         &ms[STAGE_ENCODE], &job->error))
        return false;
    output->encoder = "cuda";
    if (fits)
        return true;

    buffer_free(&output->file);
    return fetch_to_pool(pass, *frame, frame, &ms[STAGE_DOWNLOAD]) && encode_on_host(pass, index);
}

static bool encode_outputs(struct pass *pass)
{
    for (int i = 0; i < pass->job->request.output_count; i++) {
        pass->result->outputs[i] = (struct output){
            .format = pass->task->encodings[i].format,
            .shape = image_shape(*output_frames(pass, i)),
            .frame_count = pass->task->frame_counts[i],
        };
        if (!(gpu_encodes(pass, i) ? encode_on_gpu(pass, i) : encode_on_host(pass, i)))
            return false;
    }
    return true;
}

static void report(const struct pass *pass)
{
    struct result *result = pass->result;
    struct plan *const *plans = pass->task->plans;
    result->device = pass->options.lane->backend->name;
    result->decoder = pass->image.gpu_decodes ? "cuda" : pass->image.decoder;
    result->op_times = plans[0]->times;
    result->op_time_count = plans[0]->time_count;
    for (int frame = 0; frame < pass->job->picture.frame_count; frame++)
        if (frame == 0 || plans[frame] != plans[frame - 1])
            for (int i = 0; i < plans[frame]->time_count; i++)
                result->ms[STAGE_KERNEL] += plans[frame]->times[i].ms;
}

static bool execute(struct pass *pass)
{
    if (!decode_on_host(pass, &pass->image))
        return false;
    if (!decode_on_host(pass, &pass->overlay))
        return error_prefix(&pass->job->error, "overlay: ");
    const bool encoded = run_frames(pass) && encode_outputs(pass);
    /* Also after a failure: the lane must be done with the memory, and may be to blame. */
    return settle(pass) && encoded;
}

struct job_deadline {
    struct deadline base;
    struct job *job;
};

static bool client_waits(const struct deadline *deadline, struct error *error)
{
    return !atomic_load(&((const struct job_deadline *)deadline)->job->abandoned) ||
           error_set(error, ERROR_TIMEOUT, "the client left");
}

enum pass_outcome pass_run(const struct task *task, struct pass_options options,
                           struct memory *memory, struct result *result)
{
    const double start = clock_ms();
    struct job *job = task->job;
    struct pass pass = {
        .task = task, .job = job, .options = options, .result = result, .failure = PASS_FAILED};
    if (!set_up(&pass))
        return PASS_FAILED;

    struct reservation reservation = {0};
    lay_out(&pass, &reservation);
    if (reservation.device_size > memory->device.budget)
        return PASS_TOO_BIG;
    if (!memory_reserve(memory, &reservation, job->deadline, &job->error))
        return PASS_FAILED;
    lay_out(&pass, &reservation);

    const struct job_deadline deadline = {{job->deadline, client_waits}, job};
    options.lane->deadline = &deadline.base;
    const bool done = execute(&pass);
    options.lane->deadline = NULL;
    memory_release(memory, &reservation);
    if (!done) {
        result_clear(result);
        return pass.failure;
    }
    report(&pass);
    result->ms[STAGE_TOTAL] = clock_ms() - start;
    return PASS_DONE;
}
