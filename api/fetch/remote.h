/* An HTTP, HTTPS or S3 address in a normal form, in which it can be compared with a prefix. */
#pragma once

#include <glib.h>

#include "image/error.h"

struct remote {
    char *origin;    /* Such as "https://example.com:443" or "s3://bucket". */
    char **segments; /* Of the path, decoded and up to NULL. None leads to a parent. */
    char *url;       /* What libcurl is given for HTTP or HTTPS. NULL for S3. */
};

/*
 * Parses `text`, which may be relative to the URL `base` unless that is NULL. No error quotes it,
 * as it may hold a secret. Call remote_clear() whether or not this succeeds.
 */
bool remote_parse(const char *text, const char *base, struct remote *remote, struct error *error);
void remote_clear(struct remote *remote);

/* Whether they have one origin, and the path starts with the prefix's whole segments. */
bool remote_is_under(const struct remote *remote, const struct remote *prefix);
