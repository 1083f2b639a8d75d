/* The PNG kernels' logic, with no GPU, against zlib and libpng. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>

#include "codec/png/deflate.h"
#include "codec/png/filter.h"
#include "gpu/codec/png/decode/survey.h"
#include "gpu/codec/png/encode/bits.h"
#include "tests/unit/dice.h"
#include "tests/unit/png_judge.h"
#include "tests/unit/png_samples.h"

static const enum png_color_type color_types[] = {PNG_GRAY, PNG_GRAY_ALPHA, PNG_RGB, PNG_RGBA,
                                                  PNG_PALETTE};

static struct bytes bytes_of(const GByteArray *array)
{
    return (struct bytes){array->data, array->len};
}

static struct png_recipe random_recipe(int largest_side)
{
    static const size_t chunk_sizes[] = {1, 7, 100, 8192, 1 << 30};
    return (struct png_recipe){roll(1, largest_side), roll(1, largest_side),
                               color_types[roll(0, 4)], roll(0, 1), chunk_sizes[roll(0, 4)]};
}

static GByteArray *rows_for(const struct png_recipe *recipe, enum motif motif, int filter)
{
    const struct shape shape = {.width = recipe->width,
                                .height = recipe->height,
                                .channels = (int)recipe_row_bytes(recipe) / recipe->width};
    const struct image image = paint_motif(motif, shape);
    GByteArray *rows = filter_rows(image, filter);
    g_free(image.pixels);
    return rows;
}

static enum png_finding judge(const struct png_recipe *recipe, const GByteArray *rows,
                              enum compressor compressor, int setting)
{
    g_autoptr(GByteArray) stream = compress_rows(bytes_of(rows), compressor, setting);
    return judge_png_stream(recipe, bytes_of(stream));
}

static void every_compressors_streams_are_exact(void **state)
{
    (void)state;
    const struct {
        enum compressor compressor;
        int first, last;
    } settings[] = {{BY_ZLIB, 0, 49},       {BY_ZLIB_FLUSHES, 9000, 9002},
                    {BY_LIBDEFLATE, 0, 12}, {BY_ISAL, 0, 3},
                    {BY_ZOPFLI, 0, 0},      {BY_STB, 0, 0},
                    {BY_RASTERD, 0, 0}};
    const struct png_recipe recipe = {211, 170, PNG_RGB, false, 8192};
    for (enum motif motif = MOTIF_PHOTO; motif <= MOTIF_SCREENSHOT; motif++) {
        g_autoptr(GByteArray) rows = rows_for(&recipe, motif, -1);
        for (size_t i = 0; i < COUNT_OF(settings); i++)
            for (int setting = settings[i].first; setting <= settings[i].last; setting++)
                if (judge(&recipe, rows, settings[i].compressor, setting) != PNG_EXACT)
                    fail_msg("motif %d, compressor %d, setting %d", motif, settings[i].compressor,
                             setting);
    }
}

static void every_colour_type_filter_and_split_is_exact(void **state)
{
    (void)state;
    for (int i = 0; i < 300; i++) {
        const struct png_recipe recipe = random_recipe(i % 2 ? 9 : 70);
        g_autoptr(GByteArray) rows =
            rows_for(&recipe, roll(0, MOTIFS - 1), roll(-1, PNG_FILTER_PAETH));
        assert_int_equal(judge(&recipe, rows, BY_ZLIB, roll(0, 9)), PNG_EXACT);
    }
}

/* Matches that run through every section, bands of any length, and more tiles than threads. */
static void large_files_are_exact(void **state)
{
    (void)state;
    const struct {
        struct png_recipe recipe;
        enum motif motif;
        int filter, level;
    } files[] = {
        {{700, 900, PNG_RGB, true, 65536}, MOTIF_SCREENSHOT, PNG_FILTER_NONE, 6},
        {{500, 900, PNG_GRAY, false, 65536}, MOTIF_FLAT, PNG_FILTER_PAETH, 6},
        {{40, 3000, PNG_RGBA, false, 65536}, MOTIF_GRADIENT, -1, 9},
        {{MAX_BLOCK_THREADS * 4 * COLUMN_WORDS, 370, PNG_GRAY, false, 1 << 30},
         MOTIF_NOISE,
         PNG_FILTER_UP,
         0},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        g_autoptr(GByteArray) rows = rows_for(&files[i].recipe, files[i].motif, files[i].filter);
        assert_int_equal(judge(&files[i].recipe, rows, BY_ZLIB, files[i].level), PNG_EXACT);
    }
}

/* A stored block that holds another stream is full of headers that are valid and false. */
static void false_headers_do_no_harm(void **state)
{
    (void)state;
    const struct png_recipe inner = {200, 200, PNG_RGB, false, 8192};
    g_autoptr(GByteArray) inner_rows = rows_for(&inner, MOTIF_PHOTO, -1);
    g_autoptr(GByteArray) rows = compress_rows(bytes_of(inner_rows), BY_ZLIB_FLUSHES, 5000);
    const struct png_recipe recipe = {9999, (int)rows->len / 10000, PNG_GRAY, false, 8192};
    g_byte_array_set_size(rows, (guint)recipe.height * 10000);
    for (int y = 0; y < recipe.height; y++)
        rows->data[y * 10000] = PNG_FILTER_SUB;
    assert_int_equal(judge(&recipe, rows, BY_ZLIB, 0), PNG_EXACT);
}

/* A stored block of each length moves all that follows across the first tile's end. */
static void blocks_may_end_anywhere_about_a_tiles_end(void **state)
{
    (void)state;
    const struct png_recipe recipe = {99, 190, PNG_GRAY, false, 8192};
    g_autoptr(GByteArray) rows = rows_for(&recipe, MOTIF_PHOTO, PNG_FILTER_SUB);
    for (uint32_t stored = TILE_BITS / 8 - 700; stored < TILE_BITS / 8 + 8;
         stored += (uint32_t)roll(1, 3)) {
        const struct bytes rest = {rows->data + stored, rows->len - stored};
        g_autoptr(GByteArray) tail = compress_rows(rest, BY_ZLIB_FLUSHES, 700);
        const uint8_t opening[] = {0x78,
                                   0x01,
                                   0,
                                   (uint8_t)stored,
                                   (uint8_t)(stored >> 8),
                                   (uint8_t)~stored,
                                   (uint8_t)(~stored >> 8)};
        g_autoptr(GByteArray) stream =
            g_byte_array_append(g_byte_array_new(), opening, sizeof opening);
        g_byte_array_append(stream, rows->data, stored);
        g_byte_array_append(stream, tail->data + ZLIB_HEADER_BYTES, tail->len - ZLIB_HEADER_BYTES);
        mend_checksum(stream->data, stream->len);
        assert_int_equal(judge_png_stream(&recipe, bytes_of(stream)), PNG_EXACT);
    }
}

/* One flat colour is one short token repeated, in which a wrong guess may never fall into step. */
static void a_stream_that_stays_out_of_step_is_scouted(void **state)
{
    (void)state;
    int out_of_step = 0;
    for (int width = 2000; width < 2004; width++) {
        struct png_recipe recipe = {width, 700, PNG_GRAY, false, 8192};
        g_autoptr(GByteArray) rows = rows_for(&recipe, MOTIF_FLAT, PNG_FILTER_UP);
        g_autoptr(GByteArray) stream = compress_rows(bytes_of(rows), BY_ZLIB, 6);
        recipe.most_effort = ROUNDS_BEFORE_SCOUTING * ROUND_EFFORT;
        out_of_step += judge_png_stream(&recipe, bytes_of(stream)) == PNG_DECLINED;
        recipe.most_effort += 4 * ROUND_EFFORT;
        assert_int_equal(judge_png_stream(&recipe, bytes_of(stream)), PNG_EXACT);
    }
    assert_int_not_equal(out_of_step, 0);
}

static void each_flaw_is_declined(void **state)
{
    (void)state;
    struct png_recipe recipe = {50, 40, PNG_RGB, false, 8192};
    g_autoptr(GByteArray) rows = rows_for(&recipe, MOTIF_PHOTO, -1);
    g_autoptr(GByteArray) stream = compress_rows(bytes_of(rows), BY_ZLIB, 6);
    const size_t places[] = {0, 1, stream->len - 4,
                             stream->len - 1}; /* The header, the checksum. */
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        stream->data[places[i]] ^= 1;
        assert_int_equal(judge_png_stream(&recipe, bytes_of(stream)), PNG_DECLINED);
        stream->data[places[i]] ^= 1;
    }
    for (recipe.height = 39; recipe.height <= 41; recipe.height++)
        assert_int_equal(judge_png_stream(&recipe, bytes_of(stream)),
                         recipe.height == 40 ? PNG_EXACT : PNG_DECLINED);
    recipe.height = 40;
    assert_int_equal(judge(&recipe, rows, BY_ZLIB_FLUSHES, 60),
                     PNG_DECLINED); /* Too many blocks. */
    rows->data[1 + recipe_row_bytes(&recipe)] = PNG_FILTER_PAETH + 1;
    assert_int_equal(judge(&recipe, rows, BY_ZLIB, 6), PNG_DECLINED);
}

/*
 * A fixed block: the byte 0, and three more from a distance of 1, or of 2 with the bytes' sum kept.
 */
static void a_match_before_the_start_is_declined(void **state)
{
    (void)state;
    const struct png_recipe recipe = {3, 1, PNG_GRAY, false, 8192};
    for (uint32_t distance = 1; distance <= 2; distance++) {
        uint32_t words[3] = {0};
        struct bit_writer writer = bit_writer_at(words, 0);
        put_bits(&writer, 0x0178, 16);
        put_bits(&writer, 1 | BLOCK_FIXED << 1, 3);
        put_bits(&writer, reverse_bits(0x30, 8), 8);
        put_bits(&writer, reverse_bits(1, 7), 7);
        put_bits(&writer, reverse_bits(distance - 1, 5), 5);
        put_bits(&writer, 0, 7 + 2);
        put_bits(&writer, __builtin_bswap32(4 << 16 | 1), 32);
        flush_bits(&writer);
        assert_int_equal(judge_png_stream(&recipe, (struct bytes){(uint8_t *)words, 10}),
                         distance == 1 ? PNG_EXACT : PNG_DECLINED);
    }
}

static void mutate(GByteArray *stream)
{
    /*
     * The first header is where a change is least likely to be noticed by its effect on the size.
     */
    const int place =
        roll(0, roll(0, 2) ? (int)stream->len - 1 : min_int((int)stream->len - 1, 80));
    const int count = min_int(roll(1, 40), (int)stream->len - place);
    switch (roll(0, 7)) {
    case 0:
        g_byte_array_remove_range(stream, (guint)place, (guint)count);
        break;
    case 1:
        memset(stream->data + place, roll(0, 1) * 0xFF, (size_t)count);
        break;
    case 2:
        g_byte_array_set_size(stream, (guint)place + 1);
        break;
    default:
        stream->data[place] ^= (uint8_t)(1 << roll(0, 7));
    }
}

static void mutations_are_declined_or_exact(void **state)
{
    (void)state;
    int findings[PNG_WRONG + 1] = {0};
    for (int i = 0; i < 60; i++) {
        struct png_recipe recipe = random_recipe(i % 10 ? 60 : 200);
        recipe.chunk_size = 8192;
        g_autoptr(GByteArray) rows = rows_for(&recipe, roll(0, MOTIFS - 1), -1);
        g_autoptr(GByteArray) sound = i % 3 ? compress_rows(bytes_of(rows), BY_ZLIB, roll(0, 49))
                                            : compress_rows(bytes_of(rows), BY_ZLIB_FLUSHES, 3000);
        for (int j = 0; j < 40; j++) {
            g_autoptr(GByteArray) stream =
                g_byte_array_append(g_byte_array_new(), sound->data, sound->len);
            mutate(stream);
            mend_checksum(stream->data, stream->len);
            findings[judge_png_stream(&recipe, bytes_of(stream))]++;
        }
    }
    assert_int_equal(findings[PNG_WRONG], 0);
    assert_in_range(findings[PNG_EXACT], 200, 1200);
}

static void the_encoders_files_hold_the_pixels(void **state)
{
    (void)state;
    for (int i = 0; i < 120; i++) {
        const int side = i % 2 ? 6 : 130;
        const struct shape shape = {
            .width = roll(1, side), .height = roll(1, side), .channels = roll(1, 4)};
        const struct image image = paint_motif(roll(0, MOTIFS - 1), shape);
        assert_int_not_equal(judge_png_encoder(image), 0);
        g_free(image.pixels);
    }
}

/* Counts that grow like Fibonacci's numbers would make a code far longer than 15 bits. */
static void rare_bytes_get_codes_of_allowed_lengths(void **state)
{
    (void)state;
    const struct shape shape = {.width = 512, .height = 512, .channels = 1};
    const struct image image = image_at(g_malloc(shape_bytes(shape)), shape);
    uint8_t value = 0;
    for (size_t i = 0; i < shape_bytes(shape); i++) {
        int step = 1;
        while (g_random_double() < 0.618)
            step++;
        image.pixels[i] = value += (uint8_t)step;
    }
    assert_int_not_equal(judge_png_encoder(image), 0);
    g_free(image.pixels);
}

static void the_encoders_files_are_as_small_as_the_hosts(void **state)
{
    (void)state;
    for (enum motif motif = 0; motif < MOTIFS; motif++) {
        for (int channels = 1; channels <= 4; channels++) {
            const struct shape shape = {
                .width = 640, .height = 450 / channels, .channels = channels};
            const struct image image = paint_motif(motif, shape);
            g_autoptr(GByteArray) rows = filter_rows(image, PNG_FILTER_NONE);
            size_t hosts;
            free(png_deflate(rows->data, shape, EFFORT_NORMAL, &hosts));
            const size_t ours = judge_png_encoder(image);
            /* Some of these shrink to a kilobyte, in which a few codes are more than 5%. */
            if (ours == 0 || ours > hosts + max_size(hosts / 20, rows->len / 1000))
                fail_msg("motif %d, %d channels: %zu bytes against %zu", motif, channels, ours,
                         hosts);
            g_free(image.pixels);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_compressors_streams_are_exact, seed),
        cmocka_unit_test_setup(every_colour_type_filter_and_split_is_exact, seed),
        cmocka_unit_test_setup(large_files_are_exact, seed),
        cmocka_unit_test_setup(false_headers_do_no_harm, seed),
        cmocka_unit_test_setup(blocks_may_end_anywhere_about_a_tiles_end, seed),
        cmocka_unit_test_setup(a_stream_that_stays_out_of_step_is_scouted, seed),
        cmocka_unit_test_setup(each_flaw_is_declined, seed),
        cmocka_unit_test_setup(a_match_before_the_start_is_declined, seed),
        cmocka_unit_test_setup(mutations_are_declined_or_exact, seed),
        cmocka_unit_test_setup(the_encoders_files_hold_the_pixels, seed),
        cmocka_unit_test_setup(rare_bytes_get_codes_of_allowed_lengths, seed),
        cmocka_unit_test_setup(the_encoders_files_are_as_small_as_the_hosts, seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
