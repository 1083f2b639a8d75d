/* The WebP kernels' logic with no GPU: libwebp must decode just what the encoder reconstructed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <glib.h>
#include <math.h>
#include <string.h>
#include <webp/decode.h>

#include "codec/webp/write.h"
#include "tests/unit/dice.h"
#include "tests/unit/webp_on_host.h"

enum content {
    WAVES,
    NOISE,
    FLAT,
    TEXT,
    EXTREMES, /* Black and white in squares of every size, which makes the largest levels. */
    CONTENTS
};

static int sample_of(enum content content, int x, int y, int channel, int phase)
{
    switch (content) {
    case WAVES:
        return (int)(90 * sin((x * (channel + 1) + y * (3 - channel) + phase) / 9.0)) +
               (x / 11 + y / 7 + channel) % 3 * 80 + roll(40, 50);
    case NOISE:
        return roll(0, 255);
    case FLAT:
        return phase * (channel + 3) % 256;
    case TEXT:
        return y % 9 < 6 && (x * x / 3 + y / 2 * phase) % 5 < 2 ? 40 * channel : 255;
    default:
        return ((x >> phase % 5) + (y >> phase / 5 % 5) + channel * (phase / 25)) % 2 * 255;
    }
}

static struct image new_image(struct shape shape)
{
    return image_at(g_malloc0(shape_stride(shape) * (size_t)shape.height), shape);
}

static struct image paint(struct shape shape, enum content content)
{
    const struct image image = new_image(shape);
    const int phase = roll(0, 49);
    for (int y = 0; y < shape.height; y++)
        for (int i = 0; i < shape.width * shape.channels; i++)
            image_row(image, y)[i] =
                clamp_byte(sample_of(content, i / shape.channels, y, i % shape.channels, phase));
    return image;
}

/* An encoding with its memory, all of which starts as rubbish. */
struct run {
    struct webp_encoding kernels;
    void *scratch;
    uint32_t sizes[PARTITIONS];
};

static void *new_rubbish(size_t size)
{
    return memset(g_aligned_alloc(1, size, BLOCK_ALIGNMENT), roll(1, 255), size);
}

/* Half the files have their end in `far`. */
static void begin_run(struct run *run, struct image image, int quality)
{
    run->scratch = new_rubbish(webp_encoding_for(image, quality, NULL).scratch_size);
    run->kernels = webp_encoding_for(image, quality, run->scratch);
    run->kernels.near_size = roll(0, 1) ? 64 : 1 << 14;
    run->kernels.near = new_rubbish(run->kernels.near_size);
    run->kernels.sizes = run->sizes;
}

static void end_run(struct run *run)
{
    g_aligned_free(run->kernels.near);
    g_aligned_free(run->scratch);
}

static struct buffer make_file(const struct run *run)
{
    const struct webp_encoding *kernels = &run->kernels;
    struct buffer file = {0};
    struct pool pool = {0};
    const struct encoding encoding = {.options.format = &webp_format,
                                      .frames = &kernels->image,
                                      .frame_count = 1,
                                      .out = &file,
                                      .pool = &pool,
                                      .error = &(struct error){0}};
    assert_true(webp_begin_file(&encoding, kernels->alpha, run->sizes[0], run->sizes[1]));
    for (size_t i = 0; i < run->sizes[0] + run->sizes[1]; i++)
        file.data[file.size++] = (i < kernels->near_size ? kernels->near : kernels->far)[i];
    assert_true(webp_end_file(&encoding));
    pool_free(&pool);
    return file;
}

static void assert_decodes_to(struct buffer file, struct image image, const struct image *planes)
{
    WebPDecoderConfig config;
    assert_true(WebPInitDecoderConfig(&config));
    config.options.bypass_filtering = true;
    config.output.colorspace = MODE_YUVA;
    assert_int_equal(WebPDecode(file.data, file.size, &config), VP8_STATUS_OK);
    assert_int_equal(config.output.width, image.width);
    assert_int_equal(config.output.height, image.height);

    const WebPYUVABuffer *decoded = &config.output.u.YUVA;
    const size_t half = (size_t)divide_up(image.width, 2);
    for (int y = 0; y < image.height; y++) {
        assert_memory_equal(decoded->y + y * decoded->y_stride, image_row(planes[0], y),
                            (size_t)image.width);
        assert_memory_equal(decoded->u + y / 2 * decoded->u_stride, image_row(planes[1], y / 2),
                            half);
        assert_memory_equal(decoded->v + y / 2 * decoded->v_stride, image_row(planes[2], y / 2),
                            half);
        for (int x = 0; x < image.width; x++) {
            const uint8_t last = image_row(image, y)[(x + 1) * image.channels - 1];
            assert_int_equal(decoded->a[y * decoded->a_stride + x],
                             channels_have_alpha(image.channels) ? last : 255);
        }
    }
    WebPFreeDecBuffer(&config.output);
}

static void check(struct shape shape, enum content content, int quality)
{
    const struct image image = paint(shape, content);
    struct run run;
    begin_run(&run, image, quality);
    struct image planes[3];
    for (int i = 0; i < 3; i++) {
        const int side = i == 0 ? 16 : 8;
        planes[i] =
            new_image((struct shape){side * run.kernels.across, side * run.kernels.down, 1});
    }
    host_encode_webp(&run.kernels, planes);
    assert_int_not_equal(run.sizes[PARTITION_MODES], 0);

    struct buffer file = make_file(&run);
    assert_decodes_to(file, image, planes);
    buffer_free(&file);
    for (int i = 0; i < 3; i++)
        g_free(planes[i].pixels);
    end_run(&run);
    g_free(image.pixels);
}

static void every_small_size_decodes_exactly(void **state)
{
    (void)state;
    for (int width = 1; width <= 40; width++)
        for (int height = 1; height <= 40; height++)
            check((struct shape){width, height, roll(1, 4)}, roll(0, CONTENTS - 1), roll(1, 100));
}

static void every_quality_decodes_exactly(void **state)
{
    (void)state;
    for (int quality = 1; quality <= 100; quality++)
        for (enum content content = 0; content < CONTENTS; content++)
            check((struct shape){48, 32, 3}, content, quality);
}

/* These have many chunks in both partitions, and more macroblocks than the sample. */
static void larger_pictures_decode_exactly(void **state)
{
    (void)state;
    for (enum content content = 0; content < CONTENTS; content++)
        check((struct shape){roll(200, 300), roll(200, 300), 3}, content, content % 2 ? 100 : 80);
    check((struct shape){16383, 1, 3}, WAVES, 80);
    check((struct shape){1, 16383, 1}, WAVES, 80);
    check((struct shape){1200, 800, 3}, FLAT, 80);
}

/* Only very large pictures outgrow their room, so this shrinks each room instead. */
static void a_frame_that_does_not_fit_is_declined(void **state)
{
    (void)state;
    const struct image image = paint((struct shape){64, 64, 3}, NOISE);
    for (int room = 0; room <= PARTITIONS; room++) {
        struct run run;
        begin_run(&run, image, 100);
        struct webp_encoding *kernels = &run.kernels;
        if (room == PARTITIONS) {
            kernels->decision_room = 4 * CHUNK_DECISIONS;
            kernels->decisions = new_rubbish(kernels->decision_room * sizeof *kernels->decisions);
        } else {
            kernels->byte_rooms[room] = 32;
            kernels->words[room] = new_rubbish(32 + 16);
        }
        host_encode_webp(kernels, NULL);
        assert_int_equal(run.sizes[PARTITION_MODES], 0);
        g_aligned_free(room == PARTITIONS ? (void *)kernels->decisions : kernels->words[room]);
        end_run(&run);
    }
    g_free(image.pixels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_small_size_decodes_exactly),
        cmocka_unit_test(every_quality_decodes_exactly),
        cmocka_unit_test(larger_pictures_decode_exactly),
        cmocka_unit_test(a_frame_that_does_not_fit_is_declined),
    };
    return cmocka_run_group_tests(tests, seed, NULL);
}
