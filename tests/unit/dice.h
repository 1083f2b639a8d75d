/* Random numbers that are the same in every run. */
#pragma once

#include <glib.h>

/* Both ends can come up. */
static inline int roll(int low, int high)
{
    return g_random_int_range(low, high + 1);
}

/* A test's setup, so that its numbers do not depend on the tests before it. */
static inline int seed(void **state)
{
    (void)state;
    g_random_set_seed(1);
    return 0;
}
