/* Our own JPEG coders against libjpeg-turbo: the host's, and the kernels' logic with no GPU. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>
#include <glib.h>
#include <glob.h>
#include <jpeglib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codec/jpeg/progressive.h"
#include "tests/unit/dice.h"
#include "tests/unit/jpeg_judge.h"

struct sample {
    struct shape shape;
    int across, down;
    int quality;
    int restart_interval;
    bool optimized;     /* Huffman tables made for this image. */
    bool shared_tables; /* Chroma uses luma's. */
    bool progressive;
    int late_bits; /* If not 0, the scans are random ones that send up to so many bits later. */
    int grain;
};

static const struct reduction whole = {.shrink = 1};
static enum coder coder; /* The one under test. */

static struct sample random_sample(int largest_side)
{
    const bool gray = roll(0, 4) == 0;
    static const int grains[] = {0, 3, 20, 255};
    return (struct sample){
        .shape = {roll(1, largest_side), roll(1, largest_side), gray ? 1 : 3},
        .across = roll(1, 2),
        .down = roll(1, 2),
        .quality = roll(0, 3) ? roll(50, 100) : roll(1, 50),
        .restart_interval = roll(0, 1) ? 0 : roll(1, 12),
        .optimized = roll(0, 1),
        .shared_tables = roll(0, 5) == 0,
        .progressive = roll(0, 2) == 0,
        .grain = grains[roll(0, 3)],
    };
}

/* Waves, hard edges, grain and a flat area. */
static struct image paint(const struct sample *sample)
{
    const struct image image = image_at(g_malloc0(shape_bytes(sample->shape)), sample->shape);
    const int phase = roll(0, 99);
    for (int y = 0; y < image.height; y++) {
        for (int i = 0; i < image.width * image.channels; i++) {
            const int x = i / image.channels;
            const int c = i % image.channels;
            const int wave = (int)(90 * sin((x * (c + 1) + y * (3 - c) + phase) / 23.0));
            const int edge = (x / 11 + y / 7 + c) % 3 * 80;
            const int value = wave + edge + 48 + roll(-sample->grain, sample->grain);
            image_row(image, y)[i] = y % 150 > 100 ? 255 : clamp_byte(value);
        }
    }
    return image;
}

/* Each component gets three bands. A band's refinements may come before another's first scan. */
static int write_script(const struct sample *sample, jpeg_scan_info *scans)
{
    int count = 0;
    for (int c = 0; c < sample->shape.channels; c++) {
        const int edges[] = {1, roll(2, 9), roll(10, 63), 64};
        scans[count++] = (jpeg_scan_info){1, {c}, 0, 0, 0, 0};
        for (int band = 0; band < 3; band++) {
            const int top = c + band == 0 ? sample->late_bits : roll(0, sample->late_bits);
            for (int bit = top; bit >= 0; bit--)
                scans[count++] = (jpeg_scan_info){
                    1, {c}, edges[band], edges[band + 1] - 1, bit == top ? 0 : bit + 1, bit};
        }
    }
    return count;
}

static struct buffer compress(const struct sample *sample, struct image image)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&jpeg, &data, &size);

    jpeg.image_width = (JDIMENSION)image.width;
    jpeg.image_height = (JDIMENSION)image.height;
    jpeg.input_components = image.channels;
    jpeg.in_color_space = image.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, sample->quality, TRUE);
    jpeg.comp_info[0].h_samp_factor = sample->across;
    jpeg.comp_info[0].v_samp_factor = sample->down;
    jpeg.restart_interval = (unsigned)sample->restart_interval;
    jpeg.optimize_coding = sample->optimized;
    for (int i = 0; sample->shared_tables && i < image.channels; i++)
        jpeg.comp_info[i].dc_tbl_no = jpeg.comp_info[i].ac_tbl_no = 0;
    if (sample->progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_scan_info scans[MAX_PROGRESSIVE_SCANS];
    if (sample->late_bits > 0) {
        jpeg.num_scans = write_script(sample, scans);
        jpeg.scan_info = scans;
    }

    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < image.height; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){image_row(image, y)}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return (struct buffer){data, size, size};
}

static struct buffer make_jpeg(const struct sample *sample)
{
    const struct image image = paint(sample);
    const struct buffer file = compress(sample, image);
    g_free(image.pixels);
    return file;
}

static enum finding judge(struct buffer file, struct reduction reduction)
{
    const enum finding verdict =
        host_judge(coder, (struct bytes){file.data, file.size}, reduction, 20000000);
    assert_int_not_equal(verdict, WRONG);
    return verdict;
}

static struct reduction random_reduction(void)
{
    return (struct reduction){.shrink = 1 << roll(0, 2), .gray = roll(0, 3) == 0};
}

static void sound_files_give_libjpegs_pixels(void **state)
{
    (void)state;
    for (int round = 0; round < 400; round++) {
        struct sample sample = random_sample(round % 10 == 0 ? 600 : round % 2 ? 70 : 18);
        if (sample.progressive && round % 10 == 0)
            sample.restart_interval *= 8; /* The kernels take only so many intervals. */
        struct buffer file = make_jpeg(&sample);
        assert_int_equal(judge(file, whole), DECODED);
        assert_int_equal(judge(file, random_reduction()), DECODED);
        buffer_free(&file);
    }
}

static void any_script_of_scans_is_read(void **state)
{
    (void)state;
    for (int round = 0; round < 100; round++) {
        struct sample sample = random_sample(round % 10 == 0 ? 900 : 90);
        sample.progressive = true;
        sample.restart_interval *= round % 10 == 0 ? 50 : 1;
        sample.late_bits = roll(1, REFINED_BITS + 1);
        struct buffer file = make_jpeg(&sample);
        const bool too_deep = coder == KERNELS && sample.late_bits > REFINED_BITS;
        assert_int_equal(judge(file, whole), too_deep ? REJECTED : DECODED);
        buffer_free(&file);
    }
}

static void the_kernels_leave_very_many_intervals_to_the_host(void **state)
{
    (void)state;
    const struct sample sample = {.shape = {400, 400, 1},
                                  .across = 1,
                                  .down = 1,
                                  .quality = 80,
                                  .restart_interval = 1,
                                  .progressive = true};
    struct buffer file = make_jpeg(&sample);
    assert_int_equal(judge(file, whole), coder == KERNELS ? REJECTED : DECODED);
    buffer_free(&file);
}

static void whatever_follows_the_scan_is_ignored(void **state)
{
    (void)state;
    struct error error;
    for (int round = 0; round < 20; round++) {
        const struct sample sample = random_sample(200);
        struct buffer file = make_jpeg(&sample);
        file.size -= 2;
        assert_int_equal(judge(file, whole), sample.progressive ? REJECTED : DECODED);
        file.size += 2;
        for (int i = 0; i < 40000; i++)
            buffer_append(&file, &(uint8_t){round % 2 ? 0 : roll(0, 255)}, 1, &error);
        assert_int_equal(judge(file, whole), DECODED);
        buffer_free(&file);
    }
}

static void the_host_stops_at_the_deadline(void **state)
{
    (void)state;
    for (int progressive = 0; progressive < 2; progressive++) {
        const struct sample sample = {.shape = {320, 240, 3},
                                      .across = 2,
                                      .down = 2,
                                      .quality = 80,
                                      .progressive = progressive};
        struct buffer file = make_jpeg(&sample);
        const struct decode_options options = {.accepted_formats = ~0U, .max_pixels = UINT32_MAX};
        const struct image image = paint(&sample);
        struct pool pool = {0};
        struct picture picture;
        struct warnings warnings = {0};
        struct error error = {0};
        assert_true(codec_probe((struct bytes){file.data, file.size}, &options, NULL, &pool,
                                &picture, &warnings, &error));
        const struct decoding late = {.picture = &picture,
                                      .reduction = whole,
                                      .frames = &image,
                                      .deadline = &(struct deadline){0},
                                      .error = &error};
        assert_int_equal(decoder_start(jpeg_format.decoder, &late), VERDICT_FAILED);
        assert_int_equal(error.code, ERROR_TIMEOUT);
        pool_free(&pool);
        g_free(image.pixels);
        buffer_free(&file);
    }
}

static void mutate(struct buffer *file)
{
    const size_t at = (size_t)roll(2, (int)file->size - 3);
    const size_t length = min_size((size_t)roll(1, 300), file->size - at - 2);
    switch (roll(0, 5)) {
    case 0:
        file->data[at] ^= 1 << roll(0, 7);
        break;
    case 1:
        file->data[at] = (uint8_t)roll(0, 255);
        break;
    case 2:
        file->data[at] = 0xFF;
        file->data[at + 1] = (uint8_t)roll(0xCF, 0xD9);
        break;
    case 3:
        memset(file->data + at, roll(0, 1) ? 0xFF : 0, length);
        break;
    case 4:
        memmove(file->data + at, file->data + at + length, file->size - at - length);
        file->size -= length;
        break;
    default:
        file->size = at + 3;
    }
}

static void damaged_files_are_rejected_or_give_libjpegs_pixels(void **state)
{
    (void)state;
    const char *setting = getenv("TEST_MUTATIONS");
    const long rounds = setting ? strtol(setting, NULL, 10) : 3000;
    long verdicts[3] = {0};
    for (long round = 0; round < rounds; round++) {
        const struct sample sample = random_sample(round % 50 == 0 ? 400 : 64);
        struct buffer file = make_jpeg(&sample);
        for (int i = roll(1, 2); i > 0 && file.size > 8; i--)
            mutate(&file);
        verdicts[judge(file, coder == KERNELS ? whole : random_reduction())]++;
        buffer_free(&file);
    }
    assert_true(verdicts[REJECTED] > rounds / 10 && verdicts[DECODED] > rounds / 50);
}

static void public_files_give_libjpegs_pixels(void **state)
{
    (void)state;
    const char *corpus = getenv("TEST_CORPUS");
    char *pattern = g_strdup_printf("%s/{jpeg,jpegsuite/*,photos,icc,exif-orientation}/*.jp*g",
                                    corpus ? corpus : "");
    glob_t paths = {0};
    const bool found = corpus && glob(pattern, GLOB_BRACE, NULL, &paths) == 0;
    g_free(pattern);
    if (!found) {
        print_message("TEST_CORPUS names no folder of public test images\n");
        skip();
    }

    int decoded = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        struct buffer file = {0};
        assert_true(g_file_get_contents(paths.gl_pathv[i], (char **)&file.data, &file.size, NULL));
        const enum finding verdict = judge(file, whole);
        /* These two refine more than REFINED_BITS of their AC coefficients. */
        const bool for_host = coder == KERNELS &&
                              (g_str_has_suffix(paths.gl_pathv[i], "_grayscale_successive.jpg") ||
                               g_str_has_suffix(paths.gl_pathv[i], "_grayscale_successive_ac.jpg"));
        if (verdict == REJECTED && !for_host)
            fail_msg("%s was rejected", paths.gl_pathv[i]);
        decoded += verdict == DECODED;
        assert_int_equal(judge(file, (struct reduction){.shrink = 2 << i % 2}), verdict);
        g_free(file.data);
    }
    globfree(&paths);
    assert_true(decoded > 0);
}

/* One that our encoders could have written. */
static struct sample plain_sample(int largest_side, enum subsampling subsampling)
{
    const struct sample any = random_sample(largest_side);
    const bool color = any.shape.channels == 3;
    return (struct sample){.shape = any.shape,
                           .across = color && subsampling != SUBSAMPLING_444 ? 2 : 1,
                           .down = color && subsampling == SUBSAMPLING_420 ? 2 : 1,
                           .quality = any.quality,
                           .grain = any.grain};
}

/* Returns false if the encoder leaves the image to libjpeg-turbo. */
static bool encodes_alike(const struct sample *sample, struct image image,
                          enum subsampling subsampling)
{
    const struct encode_options options = {
        .format = &jpeg_format, .quality = sample->quality, .subsampling = subsampling};
    struct buffer theirs = compress(sample, image);
    struct buffer ours = {0};
    struct jpeg_scan scan;
    struct error error;
    struct pool pool = {0};
    const struct encoding encoding = {.options = options,
                                      .frames = &image,
                                      .frame_count = 1,
                                      .out = &ours,
                                      .pool = &pool,
                                      .error = &error};
    assert_true(jpeg_begin_file(&encoding, &scan));
    const bool encoded = host_encode(coder, &scan, &encoding) && jpeg_end_file(&ours, &error);
    pool_free(&pool);
    if (encoded) {
        assert_int_equal(ours.size, theirs.size);
        assert_memory_equal(ours.data, theirs.data, ours.size);
    }
    buffer_free(&ours);
    buffer_free(&theirs);
    return encoded;
}

static void the_encoder_writes_libjpegs_bytes(void **state)
{
    (void)state;
    int overflows = 0;
    for (int round = 0; round < 400; round++) {
        const enum subsampling subsampling = (enum subsampling)roll(0, 2);
        const struct sample sample = plain_sample(round % 10 == 0 ? 500
                                                  : round % 2     ? 70
                                                                  : 18,
                                                  subsampling);
        const struct image image = paint(&sample);
        overflows += !encodes_alike(&sample, image, subsampling);
        g_free(image.pixels);
    }
    assert_in_range(overflows, 0, coder == KERNELS ? 3 : 0);
}

/* Each block has the signs of one basis function at full contrast, which gives the largest sums. */
static void the_largest_coefficients_are_exact(void **state)
{
    (void)state;
    struct sample sample = {.shape = {128, 64, 3}, .across = 1, .down = 1};
    const struct image image = paint(&sample);
    for (int colors = 1; colors < 8; colors++) {
        for (int i = 0; i < 128 * 64 * 3; i++) {
            const int x = i / 3 % 128;
            const int y = i / 3 / 128;
            const int across = x / 16;
            const int down = y / 8;
            const double wave =
                cos((x % 8 + 0.5) * across * M_PI / 8) * cos((y % 8 + 0.5) * down * M_PI / 8);
            image_row(image, y)[3 * x + i % 3] =
                ((wave > 0) ^ x / 8 ^ colors >> i % 3) & 1 ? 255 : 0;
        }
        for (sample.quality = 1; sample.quality <= 100; sample.quality += 33) {
            assert_true(encodes_alike(&sample, image, SUBSAMPLING_444));
            struct buffer file = compress(&sample, image);
            assert_int_equal(judge(file, whole), DECODED);
            buffer_free(&file);
        }
    }
    g_free(image.pixels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(sound_files_give_libjpegs_pixels, seed),
        cmocka_unit_test_setup(any_script_of_scans_is_read, seed),
        cmocka_unit_test_setup(the_kernels_leave_very_many_intervals_to_the_host, seed),
        cmocka_unit_test_setup(whatever_follows_the_scan_is_ignored, seed),
        cmocka_unit_test_setup(damaged_files_are_rejected_or_give_libjpegs_pixels, seed),
        cmocka_unit_test_setup(public_files_give_libjpegs_pixels, seed),
        cmocka_unit_test_setup(the_encoder_writes_libjpegs_bytes, seed),
        cmocka_unit_test_setup(the_largest_coefficients_are_exact, seed),
    };
    const struct CMUnitTest once[] = {cmocka_unit_test(the_host_stops_at_the_deadline)};
    int failures = host_can_run(VECTORS) ? cmocka_run_group_tests(once, NULL, NULL) : 0;
    for (coder = KERNELS; coder <= VECTORS && host_can_run(coder); coder++)
        failures += cmocka_run_group_tests_name(coder == KERNELS ? "kernels" : "vectors", tests,
                                                NULL, NULL);
    return failures;
}
