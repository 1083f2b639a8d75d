/* The daemon's side of an order, against a stand-in for a helper that says what each test wants. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/socket.h>
#include <unistd.h>

#include "codec/sandbox/color.h"
#include "codec/sandbox/pool.h"
#include "codec/sandbox/read.h"
#include "codec/sandbox/write.h"

#include <cmocka.h>

struct answer {
    struct report report;
    struct header header;
    struct page page;
};

static struct helper stand_in;
static struct bytes unsaid;
static int kills;

struct helper *helper_borrow(const struct format *format, struct error *error)
{
    (void)format, (void)error;
    return &stand_in;
}

void helper_give_back(struct helper *helper)
{
    area_unmap(&helper->area);
    helper->dirty_bytes = 0;
}

void helper_kill(struct helper *helper)
{
    (void)helper;
    kills++;
}

bool helper_send(struct helper *helper, struct bytes data, double limit_at,
                 const struct deadline *deadline)
{
    (void)helper;
    (void)data;
    (void)limit_at;
    (void)deadline;
    return false;
}

bool helper_receive(struct helper *helper, void *data, size_t size, double limit_at,
                    const struct deadline *deadline)
{
    (void)helper;
    (void)limit_at;
    (void)deadline;
    if (size > unsaid.size)
        return false;
    memcpy(data, unsaid.data, size);
    unsaid = bytes_from(unsaid, size);
    return true;
}

static struct answer honest_answer(void)
{
    return (struct answer){.header = {.stored_pages = 1, .page_count = 1},
                           .page = page_of(20, 10, 3, 0)};
}

static int connect_stand_in(void **state)
{
    static int ends[2];
    *state = ends;
    const int failure = socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    stand_in = (struct helper){.pid = getpid(), .orders = ends[0]};
    return failure;
}

static void will_say(const void *answer, size_t size)
{
    unsaid = (struct bytes){answer, size};
    kills = 0;
}

static bool is_believed(const struct answer *answer, struct warnings *warnings)
{
    will_say(answer, sizeof *answer);
    struct pool pool = {0};
    struct error error = {0};
    const struct reading reading = {.format = &png_format,
                                    .file = LITERAL("PNG"),
                                    .options = &(struct decode_options){.max_pixels = 99999},
                                    .pool = &pool,
                                    .warnings = warnings,
                                    .error = &error};
    const bool believed = confined_probe(&reading, &(struct header){0});
    assert_int_equal(kills > 0, !believed);
    assert_int_equal(error.code, believed ? ERROR_NONE : ERROR_DAMAGED_IMAGE);
    pool_free(&pool);
    return believed;
}

#define ASSERT_DISMISSED(field, value)                                                             \
    do {                                                                                           \
        struct answer lie = honest_answer();                                                       \
        lie.field = (value);                                                                       \
        assert_false(is_believed(&lie, &(struct warnings){0}));                                    \
    } while (0)

static void an_impossible_claim_ends_the_helper(void **state)
{
    (void)state;
    ASSERT_DISMISSED(report.error.code, ERROR_UNAUTHORIZED);
    ASSERT_DISMISSED(header.page_count, 0);
    ASSERT_DISMISSED(header.page_count, 2);
    ASSERT_DISMISSED(header.plays, -1);
    ASSERT_DISMISSED(header.most.shrink, 16);
    ASSERT_DISMISSED(header.decoder_bytes, SIZE_MAX);
    ASSERT_DISMISSED(header.icc.size, SIZE_MAX);
    ASSERT_DISMISSED(header.exif.size, 100);
    ASSERT_DISMISSED(page.frame.shape.width, -20);
    ASSERT_DISMISSED(page.frame.shape.height, 9999);
    ASSERT_DISMISSED(page.frame.shape.channels, 5);
    ASSERT_DISMISSED(page.frame.orientation, 9);
    ASSERT_DISMISSED(page.frame.delay_ms, -1);
    ASSERT_DISMISSED(page.frame.pixel_aspect, 1000);
    ASSERT_DISMISSED(page, page_of(20, 10, 1, PAGE_CMYK));
    ASSERT_DISMISSED(page, page_of(20, 10, 3, PAGE_CMYK | PAGE_FLOAT));
}

static void a_helper_that_dies_gets_one_successor(void **state)
{
    (void)state;
    will_say(NULL, 0);
    struct error error;
    assert_false(confined_profile(LITERAL("icc"), &(struct color_tags){0}, NULL,
                                  &(struct profile){0}, &error));
    assert_int_equal(error.code, ERROR_DAMAGED_IMAGE);
    assert_int_equal(kills, 2);
}

static enum profile_kind kind_believed(struct profile claim)
{
    const struct {
        struct report report;
        struct profile profile;
    } answer = {.profile = claim};
    will_say(&answer, sizeof answer);
    struct profile profile;
    assert_true(confined_profile(LITERAL("icc"), &(struct color_tags){0}, NULL, &profile,
                                 &(struct error){0}));
    return profile.kind;
}

static void an_impossible_profile_counts_as_broken(void **state)
{
    (void)state;
    const struct profile honest = {.kind = PROFILE_MATRIX, .colors = 3};
    struct profile lies[] = {honest, honest, honest, honest};
    lies[0].kind = (enum profile_kind)99;
    lies[1].colors = 5;
    lies[2].space.to_linear[2][255] = NAN;
    lies[3].space.to_srgb[1][1] = -1e30f;
    assert_int_equal(kind_believed(honest), PROFILE_MATRIX);
    for (size_t i = 0; i < COUNT_OF(lies); i++)
        assert_int_equal(kind_believed(lies[i]), PROFILE_BROKEN);
}

static void a_file_far_beyond_its_reservation_ends_the_helper(void **state)
{
    (void)state;
    for (size_t claim = 16; claim <= 17; claim++) {
        uint8_t answer[sizeof(struct report) + sizeof claim + 17] = {0}, pixel[ROW_ALIGNMENT] = {0};
        memcpy(answer + sizeof(struct report), &claim, sizeof claim);
        will_say(answer, sizeof answer);
        struct pool pool = {0};
        struct buffer out = {0};
        const struct image image =
            image_at(pixel, (struct shape){.width = 1, .height = 1, .channels = 1});
        const struct encoding encoding = {.options.format = &png_format,
                                          .frames = &image,
                                          .frame_count = 1,
                                          .timing = &(struct frame){0},
                                          .out = &out,
                                          .pool = &pool,
                                          .error = &(struct error){0}};
        const bool believed =
            confined_encode(png_format.encoders[0], &encoding, &(struct needs){.file = 8});
        assert_int_equal(believed, claim == 16);
        assert_int_equal(kills, !believed);
        buffer_free(&out);
        pool_free(&pool);
    }
}

static void endless_warnings_are_cut_short(void **state)
{
    (void)state;
    struct answer answer = honest_answer();
    struct warnings warnings = {0};
    memset(&answer.report.warnings, 'x', sizeof answer.report.warnings);
    assert_true(is_believed(&answer, &warnings));
    assert_int_equal(warnings.count, 1);
    assert_int_equal(strlen(warnings.text[0]), sizeof warnings.text[0] - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_impossible_claim_ends_the_helper),
        cmocka_unit_test(a_helper_that_dies_gets_one_successor),
        cmocka_unit_test(an_impossible_profile_counts_as_broken),
        cmocka_unit_test(a_file_far_beyond_its_reservation_ends_the_helper),
        cmocka_unit_test(endless_warnings_are_cut_short)};
    return cmocka_run_group_tests(tests, connect_stand_in, NULL);
}
