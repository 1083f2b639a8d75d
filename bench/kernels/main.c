/*
 * Times each operation's kernels beside NPP's counterpart, and beside a copy of as many bytes.
 *
 * Usage: kernel-times PHOTO [NAME-PREFIX]. It prints a table in Markdown. All three are queued many
 * times on one stream, with their tables already on the card and whatever fits in its cache there.
 * At the smallest size, each result must equal the CPU back end's.
 */
#include <assert.h>
#include <math.h>
#include <stdio.h>

#include "bench/gpu/stream.h"
#include "bench/gpu/trial.h"
#include "bench/kernels/cases.h"
#include "bench/must.h"
#include "cpu/cpu.h"
#include "ops/step.h"

enum {
    SIZES = 3,
    MAX_STEPS = 16,
    BUDGET_MS = 30
};

static const struct shape sizes[SIZES] = {{500, 375, 3}, {1920, 1280, 3}, {4032, 3024, 3}};

struct times {
    double ours, npp, bytes; /* In microseconds. NPP's is infinite where it has no counterpart. */
};

struct summary {
    double log_ratios;
    int count, slower;
};

static struct pool pool;
static struct stream_lane gpu;
static struct lane *cpu;
static struct npp_job job;
static struct image pictures[SIZES][5]; /* In host memory, by size and channels. */
static struct step steps[MAX_STEPS];
static int step_count;

static void record_step(struct lane *lane, const struct step *step)
{
    assert(step_count < MAX_STEPS);
    steps[step_count++] = *step;
    stream_backend.run(lane, step);
}

/* Runs the chain once on the image, which is its overlay too, and keeps its steps. */
static struct trial run_once(struct lane *lane, const char *ops, struct image image)
{
    struct trial trial = trial_open(lane, ops, image_shape(image));
    trial_write(&trial, trial.image, image);
    trial_write(&trial, trial.overlay, image);

    struct backend recorder = stream_backend;
    recorder.run = record_step;
    if (lane == &gpu.lane) {
        lane->backend = &recorder;
        step_count = 0;
    }
    trial_run(&trial);
    gpu.lane.backend = &stream_backend;
    trial_wait(&trial);
    return trial;
}

static struct image host_image(struct shape shape)
{
    return image_at(must_allocate(&pool, shape_bytes(shape)), shape);
}

static struct image result_of(struct trial *trial)
{
    const struct image result = host_image(image_shape(trial->result));
    trial_read(trial, result);
    trial_wait(trial);
    return result;
}

static struct image converted(struct image image, const char *ops)
{
    struct trial trial = run_once(&gpu.lane, ops, image);
    const struct image result = result_of(&trial);
    trial_close(&trial);
    return result;
}

static struct image with_alpha(struct image color)
{
    const struct image image = host_image((struct shape){color.width, color.height, 4});
    for (int y = 0; y < image.height; y++) {
        for (size_t x = 0; x < (size_t)image.width; x++) {
            memcpy(image_row(image, y) + 4 * x, image_row(color, y) + 3 * x, 3);
            image_row(image, y)[4 * x + 3] = (uint8_t)x;
        }
    }
    return image;
}

static void make_pictures(struct image photo)
{
    if (photo.channels != 3)
        errx(EXIT_FAILURE, "the photo must be RGB");
    for (int s = 0; s < SIZES; s++) {
        g_autofree char *ops =
            g_strdup_printf("resize:fit=fill:width=%d:height=%d", sizes[s].width, sizes[s].height);
        pictures[s][3] = converted(photo, ops);
        pictures[s][1] = converted(pictures[s][3], "gray");
        pictures[s][4] = with_alpha(pictures[s][3]);
    }
}

static void check_result(struct trial *trial, const char *ops, struct image picture)
{
    struct trial on_cpu = run_once(cpu, ops, picture);
    const struct image result = result_of(trial);
    for (int y = 0; y < result.height; y++)
        if (memcmp(image_row(result, y), image_row(on_cpu.result, y),
                   (size_t)result.width * (size_t)result.channels) != 0)
            errx(EXIT_FAILURE, "%s differs from the CPU's result in row %d", ops, y);
    trial_close(&on_cpu);
}

static NppStatus run_steps(const struct npp_job *unused)
{
    (void)unused;
    for (int i = 0; i < step_count; i++)
        stream_backend.run(&gpu.lane, &steps[i]);
    return NPP_SUCCESS;
}

/* A copy reads and writes, so it takes half of the bytes. With no overlay, that one is empty. */
static NppStatus move_bytes(const struct npp_job *moved)
{
    const size_t bytes = shape_bytes(image_shape(moved->source)) +
                         shape_bytes(image_shape(moved->overlay)) +
                         shape_bytes(image_shape(moved->target));
    uint8_t *room = npp_scratch(moved->memory);
    const size_t half = align_up(bytes / 2, BLOCK_ALIGNMENT);
    CUDA_MUST(
        cudaMemcpyAsync(room + half, room, half, cudaMemcpyDeviceToDevice, job.context.hStream));
    return NPP_SUCCESS;
}

struct batch {
    counterpart *work;
    int repeats;
};

static void run_batch(void *context)
{
    const struct batch *batch = context;
    for (int i = 0; i < batch->repeats; i++)
        batch->work(&job);
    CUDA_MUST(cudaGetLastError());
    gpu_stream_send(gpu.stream); /* So that the wait covers NPP's work too. */
    CUDA_MUST(gpu_stream_wait(gpu.stream));
}

/* A batch lasts about 2 ms, so that the wait at its end hardly counts. */
static struct batch batch_of(counterpart *work)
{
    const NppStatus status = work(&job);
    if (status != NPP_SUCCESS)
        errx(EXIT_FAILURE, "NPP gave status %d", status);
    struct batch batch = {work, 1};
    for (int i = 0; i < 2; i++)
        batch.repeats = (int)ceil(2 * batch.repeats / median_ms(run_batch, &batch, 0));
    return batch;
}

static struct times time_job(const struct kernel_case *timed)
{
    counterpart *const all[] = {run_steps, move_bytes, timed->ways[0], timed->ways[1]};
    struct batch batches[COUNT_OF(all)];
    struct timed_work works[COUNT_OF(all)];
    double us[COUNT_OF(all)] = {INFINITY, INFINITY, INFINITY, INFINITY};
    int count = 0;
    for (; count < (int)COUNT_OF(all) && all[count]; count++) {
        batches[count] = batch_of(all[count]);
        works[count] = (struct timed_work){run_batch, &batches[count], 0};
    }
    time_in_turns(works, count, BUDGET_MS);
    for (int i = 0; i < count; i++)
        us[i] = 1000 * works[i].median_ms / batches[i].repeats;
    return (struct times){.ours = us[0], .bytes = us[1], .npp = fmin(us[2], us[3])};
}

static struct times time_case(const struct kernel_case *timed, int size)
{
    const struct image picture = pictures[size][timed->channels];
    g_autofree char *ops =
        timed->resize > 0
            ? g_strdup_printf("%s:width=%.0f:height=%.0f", timed->ops,
                              timed->resize * picture.width, timed->resize * picture.height)
            : g_strdup(timed->ops);
    struct trial trial = run_once(&gpu.lane, ops, picture);
    assert(step_count > 0);
    if (size == 0)
        check_result(&trial, ops, picture);

    job.source = trial.image;
    job.overlay = g_str_has_prefix(ops, "blend") ? trial.overlay : (struct image){0};
    job.target = trial.result;
    const struct times times = time_job(timed);
    trial_close(&trial);
    return times;
}

static void print_case(const struct kernel_case *timed, struct summary *summaries)
{
    printf("| %s |", timed->name);
    for (int s = 0; s < SIZES; s++) {
        const struct times times = time_case(timed, s);
        if (isinf(times.npp)) {
            printf(" %.1f / - / %.1f |", times.ours, times.bytes);
            continue;
        }
        printf(" %.1f / %.1f / %.1f |", times.ours, times.npp, times.bytes);
        summaries[s].log_ratios += log(times.npp / times.ours);
        summaries[s].count++;
        summaries[s].slower += times.ours > times.npp;
    }
    printf(" %s |\n", timed->note ? timed->note : "");
}

static void print_table(const char *prefix)
{
    struct summary summaries[SIZES] = {0};
    printf("Microseconds: rasterd / NPP / a copy of the bytes read and written.\n\n| Operation |");
    for (int s = 0; s < SIZES; s++)
        printf(" %dx%d |", sizes[s].width, sizes[s].height);
    printf(" NPP's counterpart |\n|---|---|---|---|---|\n");

    for (const struct kernel_case *timed = kernel_cases; timed->name; timed++)
        if (g_str_has_prefix(timed->name, prefix))
            print_case(timed, summaries);

    printf("| **NPP / rasterd, geometric mean** |");
    for (int s = 0; s < SIZES; s++)
        printf(" **%.2f** (slower in %d of %d) |",
               exp(summaries[s].log_ratios / summaries[s].count), summaries[s].slower,
               summaries[s].count);
    printf(" |\n");
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3)
        errx(EXIT_FAILURE, "usage: kernel-times PHOTO [NAME-PREFIX]");
    setlinebuf(stdout);

    struct error error;
    cpu = cpu_lane_open(&error);
    must(cpu != NULL, &error);
    gpu = stream_lane_open();
    job.context = npp_context(gpu_stream_send(gpu.stream));
    job.memory = npp_memory_make(sizes[SIZES - 1]);

    make_pictures(must_decode(argv[1], &pool));
    print_table(argc == 3 ? argv[2] : "");
    return EXIT_SUCCESS;
}
