/* Usage: jpeg-times FILE... Times rasterd's JPEG coders for the host beside libjpeg-turbo's. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "bench/must.h"
#include "codec/coder.h"
#include "codec/jpeg/avx2/avx2.h"
#include "codec/jpeg/header.h"
#include "codec/jpeg/library.h"

enum {
    TURNS = 9, /* The quickest counts. */
    OURS = 0,
    LIBRARY = 1
};

static const struct task {
    const char *name;
    struct reduction reduction;
    bool encodes; /* What that reduction gives. */
} tasks[] = {
    {"Decode", {.shrink = 1}},
    {"Decode to gray", {.shrink = 1, .gray = true}},
    {"Decode at half scale", {.shrink = 2}},
    {"Encode at quality 80", {.shrink = 1}, true},
    {"Encode gray", {.shrink = 1, .gray = true}, true},
};

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static bool decode(int side, const struct reading *reading, const struct header *header,
                   struct reduction reduction, struct image image)
{
    return side == OURS ? jpeg_avx2_decode(header->details, reduction.shrink, image, NULL)
                        : jpeg_format.reader->decode(reading, header, reduction, &image);
}

static bool encode(int side, struct image image, struct buffer *out, struct error *error)
{
    struct pool pool = {0};
    out->size = 0;
    const struct encoding encoding = {.options = {.quality = 80, .subsampling = SUBSAMPLING_420},
                                      .frames = &image,
                                      .frame_count = 1,
                                      .out = out,
                                      .pool = &pool,
                                      .error = error};
    const enum verdict verdict = jpeg_format.encoders[side]->start(&encoding);
    pool_free(&pool);
    return verdict == VERDICT_DONE;
}

static void add_times(const char *path, const struct task *task, double sums[2])
{
    struct pool pool = {0};
    struct error error = {.detail = "rasterd's own decoder declines a file"};
    const struct reading reading = {.format = &jpeg_format,
                                    .file = must_read(path, &pool),
                                    .options = &(struct decode_options){.max_pixels = UINT64_MAX},
                                    .pool = &pool,
                                    .warnings = &(struct warnings){0},
                                    .error = &error};
    struct header header = {0};
    must(jpeg_probe_plain(&reading, &header) == VERDICT_DONE, &error);
    const struct shape shape = shape_reduced(header.pages[0].frame.shape, task->reduction);
    const struct image image = image_at(must_allocate(&pool, shape_bytes(shape)), shape);
    must(decode(OURS, &reading, &header, task->reduction, image), &error);

    struct buffer out = {0};
    double best[2] = {INFINITY, INFINITY};
    for (int turn = 0; turn < 2 * TURNS; turn++) {
        const int side = turn % 2;
        const double start = cpu_ms();
        must(task->encodes ? encode(side, image, &out, &error)
                           : decode(side, &reading, &header, task->reduction, image),
             &error);
        best[side] = fmin(best[side], cpu_ms() - start);
    }
    sums[OURS] += best[OURS];
    sums[LIBRARY] += best[LIBRARY];
    buffer_free(&out);
    pool_free(&pool);
}

int main(int argc, char **argv)
{
    if (argc < 2 || !jpeg_avx2_available())
        errx(EXIT_FAILURE, "give colour JPEG files, on a processor with AVX2");
    printf("| Mean CPU ms | rasterd | libjpeg-turbo %s | Faster by |\n|---|---|---|---|\n",
           G_STRINGIFY(LIBJPEG_TURBO_VERSION));
    for (const struct task *task = tasks; task < tasks + COUNT_OF(tasks); task++) {
        double sums[2] = {0};
        for (int i = 1; i < argc; i++)
            add_times(argv[i], task, sums);
        printf("| %s | %.2f | %.2f | %.2fx |\n", task->name, sums[OURS] / (argc - 1),
               sums[LIBRARY] / (argc - 1), sums[LIBRARY] / sums[OURS]);
    }
    return EXIT_SUCCESS;
}
