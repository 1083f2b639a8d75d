/* What the daemon makes of a HEIC's outline from a helper that lies. */
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <glib.h>

#include "codec/heif/outline.h"

static const uint8_t file[16] = {[4] = 0x28, 1, 0xaf, [8] = 0x02, 1, 0xd0};
static const struct shape frame = {200, 100, 3};

static struct outline *outline;
static struct outline_tile *tile;

static void tell_the_truth(void)
{
    *outline = (struct outline){.parameters = {.width = 128,
                                               .height = 256,
                                               .log2_min_coding_block = 3,
                                               .log2_tree_block = 5,
                                               .log2_min_transform = 2,
                                               .log2_max_transform = 5,
                                               .init_qp = 26},
                                .tile_count = 1};
    *tile = (struct outline_tile){{0, 0, 200, 100, 28, 56, PLACE_TRANSPOSED}, 4, 12};
}

static bool is_believed(size_t size)
{
    return outline_check((struct bytes){(const uint8_t *)outline, size},
                         (struct bytes){file, sizeof file}, frame) != NULL;
}

#define assert_caught(field, lie)                                                                  \
    do {                                                                                           \
        tell_the_truth();                                                                          \
        (field) = (lie);                                                                           \
        assert_false(is_believed(outline_bytes(1)));                                               \
    } while (0)

static void only_a_whole_outline_is_believed(void **state)
{
    (void)state;
    tell_the_truth();
    assert_true(is_believed(outline_bytes(1)));
    assert_false(is_believed(outline_bytes(1) - 1));
    assert_false(is_believed(0));
    assert_caught(outline->tile_count, 2);
}

static void a_tile_stays_inside_the_frame_and_its_picture(void **state)
{
    (void)state;
    assert_caught(tile->placement.x, 1);
    assert_caught(tile->placement.y, -1);
    assert_caught(tile->placement.x, INT_MAX);
    assert_caught(tile->placement.height, INT_MIN);
    assert_caught(tile->placement.source_x, 29);
    assert_caught(tile->placement.source_y, 57);
    assert_caught(tile->placement.turn, 0);
}

static void a_slice_is_of_an_idr_picture_in_the_file(void **state)
{
    (void)state;
    assert_caught(tile->size, 13);
    assert_caught(tile->offset, UINT32_MAX);
    assert_caught(*tile, ((struct outline_tile){tile->placement, 8, 8}));
}

static void parameters_conform_and_are_in_proportion(void **state)
{
    (void)state;
    assert_caught(outline->parameters.width, 132);
    assert_caught(outline->parameters.height, 4096);
    assert_caught(outline->parameters.log2_tree_block, 7);
    assert_caught(outline->parameters.log2_min_coding_block, 40);
    assert_caught(outline->parameters.log2_min_transform, 3);
    assert_caught(outline->parameters.log2_max_transform, 6);
    assert_caught(outline->parameters.transform_depth, 4);
    assert_caught(outline->parameters.qp_delta_depth, 3);
    assert_caught(outline->parameters.init_qp, 52);
    assert_caught(outline->parameters.cr_qp_offset, -13);
    assert_caught(outline->parameters.tc_offset, 7);
    assert_caught(outline->parameters.extra_slice_header_bits, 3);
}

int main(void)
{
    outline = g_malloc(outline_bytes(1));
    tile = outline->tiles;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_whole_outline_is_believed),
        cmocka_unit_test(a_tile_stays_inside_the_frame_and_its_picture),
        cmocka_unit_test(a_slice_is_of_an_idr_picture_in_the_file),
        cmocka_unit_test(parameters_conform_and_are_in_proportion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
