/* All that the route /image/ needs from the settings, read and checked at the start. */
#pragma once

#include "api/fetch/fetcher.h"
#include "api/url/signature.h"

#define URL_PREFIX "/image/"

enum url_signing {
    SIGNING_REQUIRED,
    SIGNING_NONE
};

/* NULL stands for a setting that is `none`. */
struct site_settings {
    struct source_settings sources;
    const char *key_file, *presets_file, *watermark_file;
    int signing;          /* An `enum url_signing`. */
    double cache_max_age; /* Seconds. */
};

struct site {
    struct sources sources;
    struct secrets *keys; /* NULL accepts any signature. */
    GHashTable *presets;
    struct buffer watermark; /* Empty if there is none. */
    double cache_max_age;

    /* For ETag and Last-Modified: the presets and the watermark change replies, but not URLs. */
    GChecksum *fingerprint;
    time_t modified_at;

    struct fetcher *fetcher; /* Between site_start() and site_stop(). */
};

/* `*site` is NULL if no source is set. Call site_close() whether or not this succeeds. */
bool site_open(const struct site_settings *settings, struct site **site, struct error *error);
/* Accepts NULL. */
void site_close(struct site *site);

/* Start and stop the threads that read the sources. Both accept NULL. */
bool site_start(struct site *site, struct error *error);
void site_stop(struct site *site);

/* The signed form of a path of options and a source. The caller frees it with g_free(). */
char *site_sign(const struct site_settings *settings, const char *path, struct error *error);
