/* The daemon uses only the fastest loops that the processor has. This checks the others too. */
#include <setjmp.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#include "cpu/vector_paths.h"
#include "ops/pixel/taps.h"

enum {
    MOST_PIXELS = 40,
    LINES = 16,
    LENGTH = 7 * LANES,
    STRIDE = 2 * LENGTH
};

static alignas(64) int16_t lines[LINES][STRIDE];

static int fill_lines(void **state)
{
    (void)state;
    g_random_set_seed(1);
    for (int i = 0; i < LINES * STRIDE; i++)
        lines[i / STRIDE][i % STRIDE] = (int16_t)g_random_int_range(-BIAS, WIDE_MAX - BIAS + 1);
    return 0;
}

static void check_pairing(const struct vector_paths *loops, int count, int channels)
{
    const uint8_t *rows[LANES];
    for (int y = 0; y < LANES; y++)
        rows[y] = (const uint8_t *)lines + 301 * y;
    alignas(64) int16_t pairs[(4 * MOST_PIXELS + PAIR_READ) / 2][LANES][2];
    loops->pair(rows, count, (int16_t *)pairs, channels);

    for (int y = 0; y < LANES; y++) {
        for (int i = 0; i < count * channels; i++) {
            const int x = i / channels, c = i % channels;
            const int alpha = rows[y][(x + 1) * channels - 1];
            const int wide = (c == channels - 1 ? 255 : rows[y][i]) * alpha - BIAS;
            assert_int_equal(pairs[x / 2 * channels + c][y][x % 2],
                             channels_have_alpha(channels) ? wide : rows[y][i]);
        }
    }
}

static void pairs_neighbouring_pixels(void **state)
{
    (void)state;
    for (enum vector_level level = 0; level <= vector_level(); level++) {
        for (int channels = 1; channels <= 4; channels++) {
            for (int count = 1; count <= MOST_PIXELS; count++)
                check_pairing(&vector_paths[level], count, channels);
        }
    }
}

static void check_weighing(const struct vector_paths *loops, int length)
{
    const int16_t weights[] = {0, -2500, 11000, 9000, -1500, 384};
    const struct pair_taps taps[] = {{weights, 0, 3}, {weights, 13, 3}, {weights + 2, 5, 1}};
    const int16_t low = -20000, high = 25000;
    alignas(64) int16_t results[COUNT_OF(taps)][LENGTH] = {0};
    loops->weigh((struct weighing){taps, COUNT_OF(taps), (int16_t *)lines, STRIDE, length, low,
                                   high, (int16_t *)results, LENGTH});

    for (size_t output = 0; output < COUNT_OF(taps); output++) {
        const struct pair_taps own = taps[output];
        for (int i = 0; i < LENGTH; i++) {
            int sum = 0;
            for (int k = 0; k < 2 * own.count; k++)
                sum += own.weights[k] * lines[own.first + k / 2][2 * i + k % 2];
            assert_int_equal(results[output][i],
                             i < length ? clamp_int(weighted_round(sum), low, high) : 0);
        }
    }
}

static void weighs_rounds_and_clamps(void **state)
{
    (void)state;
    for (enum vector_level level = 0; level <= vector_level(); level++) {
        for (int length = LANES; length <= LENGTH; length += LANES)
            check_weighing(&vector_paths[level], length);
    }
}

static void transposes_pairs(void **state)
{
    (void)state;
    for (enum vector_level level = 0; level <= vector_level(); level++) {
        alignas(64) int16_t turned[LENGTH][2 * LINES] = {0};
        vector_paths[level].transpose((int16_t *)lines, STRIDE, LINES, LENGTH, (int16_t *)turned,
                                      2 * LINES);
        for (int row = 0; row < LINES; row++) {
            for (int column = 0; column < LENGTH; column++)
                assert_memory_equal(&turned[column][2 * row], &lines[row][2 * column], 4);
        }
    }
}

static void looks_bytes_up(void **state)
{
    (void)state;
    const uint8_t *table = (const uint8_t *)lines[0], *from = (const uint8_t *)lines[1];
    for (enum vector_level level = 0; level <= vector_level(); level++) {
        for (int count = 0; count < LENGTH; count++) {
            uint8_t to[LENGTH] = {0};
            vector_paths[level].look_up(table, from, to, count);
            for (int i = 0; i < LENGTH; i++)
                assert_int_equal(to[i], i < count ? table[from[i]] : 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_neighbouring_pixels), cmocka_unit_test(weighs_rounds_and_clamps),
        cmocka_unit_test(transposes_pairs), cmocka_unit_test(looks_bytes_up)};
    return cmocka_run_group_tests(tests, fill_lines, NULL);
}
