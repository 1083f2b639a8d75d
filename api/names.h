/* Matches the names that users type against the names that exist. */
#pragma once

#include <stdbool.h>

/* In any letter case, and with `-` for `_`. */
bool names_equal(const char *a, const char *b);

/* Finds the known name that is nearest to a mistyped one. Set `typed` and leave the rest zero. */
struct suggestion {
    const char *typed;
    const char *nearest;
    int distance;
};

/* Returns whether `name` is the nearest so far. */
bool suggestion_offer(struct suggestion *suggestion, const char *name);
