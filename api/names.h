/* Matches the names that users type against the names that exist. */
#pragma once

#include "image/error.h"

/* Ignores letter case, and takes `-` for `_`. */
bool names_equal(const char *a, const char *b);

/* Finds the known name that is nearest to a mistyped one. Set `typed` and leave the rest zero. */
struct suggestion {
    const char *typed;
    const char *nearest; /* NULL while no name is close enough to be what was meant. */
    int distance;
};

/* Returns whether `name` is close, and the nearest so far. */
bool suggestion_offer(struct suggestion *suggestion, const char *name);
/* Fails with "unknown KIND", and gives the nearest name or else says that `list` has them all. */
bool suggestion_refuse(const struct suggestion *suggestion, const char *kind, const char *list,
                       struct error *error);
