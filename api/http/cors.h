/* Lets pages from the listed origins call the daemon. */
#pragma once

#include "api/reply/reply.h"

/* `origins` is the setting cors_origins: a list with commas, or "*". Either may be NULL. */
bool cors_allows(const char *origins, const char *origin);
/*
 * Whether a browser sent the request for a page of another origin, judged by the headers
 * Sec-Fetch-Site, Origin and Host. Any of them may be NULL.
 */
bool cors_is_cross_origin(const char *fetch_site, const char *origin, const char *host);
/* Fails on an entry that no browser would send as its origin. */
bool cors_check(const char *origins, struct error *error);

struct reply cors_preflight(void);
void cors_add_headers(struct reply *reply, const char *origins, const char *origin);
