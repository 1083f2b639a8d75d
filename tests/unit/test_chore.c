/* The kernel that copies and clears, at every alignment. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <string.h>

#include "gpu/chore.h"

enum {
    ROOM = 6 * CHORE_SHARE,
    UNTOUCHED = 0xA5
};

static void check_chore(size_t start, size_t size, bool copies)
{
    alignas(CHORE_SHARE) uint8_t from[ROOM], to[ROOM], expected[ROOM];
    for (size_t i = 0; i < ROOM; i++) {
        from[i] = (uint8_t)(i + 1);
        expected[i] = i < start || i >= start + size ? UNTOUCHED : copies ? from[i] : 0;
    }
    memset(to, UNTOUCHED, sizeof to);
    const struct chore chore = {
        .to = to + start, .from = copies ? from + start : NULL, .size = size};
    for (size_t share = 0; share < chore_shares(&chore); share++)
        do_chore_share(&chore, share);
    assert_memory_equal(to, expected, ROOM);
}

static void a_chore_writes_its_bytes_and_no_others(void **state)
{
    (void)state;
    for (size_t start = 0; start <= CHORE_SHARE; start++) {
        for (size_t size = 0; start + size < ROOM; size++) {
            check_chore(start, size, true);
            check_chore(start, size, false);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_chore_writes_its_bytes_and_no_others)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
