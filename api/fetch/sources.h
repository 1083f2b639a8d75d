/* Where images may come from, and whether a URL's source is one of those places. */
#pragma once

#include <glib.h>

#include "api/fetch/s3.h"
#include "image/pool.h"

/* NULL stands for a setting that is `none`. */
struct source_settings {
    const char *root;
    const char *prefixes; /* The setting `sources`. */
    const char *base_url;
    const char *ca_file;
    double timeout; /* Seconds. */
    struct s3_settings s3;
};

/* Nothing in it changes once it is open, so any thread may use it. */
struct sources {
    struct source_settings settings;
    char *root;       /* Absolute, or NULL. */
    GArray *prefixes; /* Of struct remote. */
    bool any_public;  /* `sources` has `*`. */
    struct s3 s3;
};

enum location_kind {
    LOCATION_FILE,
    LOCATION_HTTP,
    LOCATION_S3
};

/* A source that may be read. */
struct location {
    enum location_kind kind;
    const char *target; /* A path relative to the root, or the URL to download. */
    const char *name;   /* The last segment of its path. */
    bool public_only;   /* Only `*` allows it, so its host's address must be public. */
};

/* Borrows the settings' strings. Call sources_close() whether or not it succeeds. */
bool sources_open(const struct source_settings *settings, struct sources *sources,
                  struct error *error);
void sources_close(struct sources *sources);

/* Fails with ERROR_FORBIDDEN if the source is not allowed. The location's strings are in `pool`. */
bool sources_locate(const struct sources *sources, const char *source, struct pool *pool,
                    struct location *location, struct error *error);
/* The same for the Location header of a redirect from `location`, which it replaces. */
bool sources_follow(const struct sources *sources, const char *redirect, struct pool *pool,
                    struct location *location, struct error *error);

/* What follows `folder` in `path`, or NULL if the path is not in it. Both are canonical. */
const char *path_beneath(const char *path, const char *folder);
