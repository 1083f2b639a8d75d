/* One source's download with libcurl: a request, and one more for each redirect. */
#pragma once

#include <curl/curl.h>
#include <gnutls/crypto.h>

#include "api/fetch/fetch.h"

/* Set `fetch`, and leave the rest zero. */
struct download {
    struct fetch *fetch;
    int redirects;

    /* Of the current request. */
    CURL *request;
    size_t head_bytes;
    enum {
        AWAITING_HEAD,
        READING_BODY,
        SKIPPING_BODY, /* The head has decided the outcome, which may be an error. */
    } state;
    bool redirected;       /* The fetch's location is the one to ask next. */
    bool address_refused;  /* The host has an address that is not public. */
    gnutls_hash_hd_t hash; /* Of a body that has no ETag to give its version; else NULL. */
};

/* Makes `request`, for a multi handle to run. On failure the job has the error. */
bool download_begin_request(struct download *download);
/* Frees `request`. Returns whether another must follow; if not, the fetch has its outcome. */
bool download_end_request(struct download *download, CURLcode result);
