/* The daemon's side of a probe, against a stand-in for helpers.c that says what each test wants. */
#include <setjmp.h>
#include <stdarg.h>
#include <sys/socket.h>
#include <unistd.h>

#include "codec/sandbox/pool.h"
#include "image/clock.h"

#include <cmocka.h>

struct answer {
    struct report report;
    struct page page;
};

static struct helper stand_in;
static struct bytes unsaid;
static bool killed;

struct helper *helper_borrow(uint64_t ticket, struct error *error)
{
    (void)ticket;
    (void)error;
    return &stand_in;
}

void helper_give_back(struct helper *helper)
{
    area_unmap(&helper->area);
}

void helper_kill(struct helper *helper)
{
    (void)helper;
    killed = true;
}

bool helper_send(const struct helper *helper, struct bytes data, double deadline)
{
    (void)helper;
    (void)data;
    (void)deadline;
    return false;
}

bool helper_receive(const struct helper *helper, void *data, size_t size, double deadline)
{
    (void)helper;
    (void)deadline;
    if (size > unsaid.size)
        return false;
    memcpy(data, unsaid.data, size);
    unsaid = bytes_from(unsaid, size);
    return true;
}

static struct answer honest_answer(void)
{
    return (struct answer){.report.header = {.stored_pages = 1, .page_count = 1},
                           .page = page_of(20, 10, 3, 0)};
}

static bool is_believed(const struct answer *answer, struct warnings *warnings)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    stand_in = (struct helper){.pid = getpid(), .orders = ends[0]};
    unsaid = (struct bytes){(const uint8_t *)answer, sizeof *answer};
    killed = false;

    const struct decode_options options = {.max_pixels = 99999, .deadline = clock_ms() + 60000};
    struct pool pool = {0};
    struct error error = {0};
    const struct reading reading = {.format = FORMAT_BMP,
                                    .file = LITERAL("BM"),
                                    .options = &options,
                                    .pool = &pool,
                                    .warnings = warnings,
                                    .error = &error};
    const bool believed = confined_reader.probe(&reading, &(struct header){0});
    assert_int_equal(killed, !believed);
    assert_int_equal(error.code, believed ? ERROR_NONE : ERROR_DAMAGED_IMAGE);
    pool_free(&pool);
    close(ends[0]);
    close(ends[1]);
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
    ASSERT_DISMISSED(report.header.page_count, 0);
    ASSERT_DISMISSED(report.header.page_count, 2);
    ASSERT_DISMISSED(report.header.plays, -1);
    ASSERT_DISMISSED(report.header.icc.size, SIZE_MAX);
    ASSERT_DISMISSED(report.header.exif.size, 100);
    ASSERT_DISMISSED(page.frame.shape.width, -20);
    ASSERT_DISMISSED(page.frame.shape.height, 9999);
    ASSERT_DISMISSED(page.frame.shape.channels, 5);
    ASSERT_DISMISSED(page.frame.orientation, 9);
    ASSERT_DISMISSED(page.frame.delay_ms, -1);
    ASSERT_DISMISSED(page, page_of(20, 10, 1, PAGE_CMYK));
}

static void samples_beyond_their_room_end_the_helper(void **state)
{
    (void)state;
    struct answer answer = honest_answer();
    answer.report.decoded = true;
    assert_true(is_believed(&answer, &(struct warnings){0}));
    answer.page = page_of(300, 300, 3, 0);
    assert_false(is_believed(&answer, &(struct warnings){0}));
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
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_impossible_claim_ends_the_helper),
                                       cmocka_unit_test(samples_beyond_their_room_end_the_helper),
                                       cmocka_unit_test(endless_warnings_are_cut_short)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
