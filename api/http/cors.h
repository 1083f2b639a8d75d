/* Lets pages from the listed origins call the daemon. */
#pragma once

#include "api/reply/reply.h"

/* `origins` is the setting: separated by commas, or "*". Either argument may be NULL. */
bool cors_allows(const char *origins, const char *origin);
/* Fails on an entry that no browser would send as its origin. */
bool cors_check(const char *origins, struct error *error);

struct reply cors_preflight(void);
void cors_add_headers(struct reply *reply, const char *origins, const char *origin);
