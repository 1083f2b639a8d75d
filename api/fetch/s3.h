/* What a download from S3 needs beyond plain HTTP: the object's URL, and a signature. */
#pragma once

#include <curl/curl.h>

#include "api/fetch/remote.h"

struct s3_settings {
    const char *endpoint; /* NULL for Amazon's. */
    const char *region;
    const char *credentials_file; /* NULL takes the credentials from the environment. */
};

struct s3 {
    struct s3_settings settings;
    char *key_id, *secret;      /* NULL for a public bucket. */
    char *signing;              /* For CURLOPT_AWS_SIGV4. */
    struct curl_slist *headers; /* Sent with each signed request. */
};

/* Call s3_close() whether or not it succeeds. */
bool s3_open(const struct s3_settings *settings, struct s3 *s3, struct error *error);
/* Accepts one that is all zero. */
void s3_close(struct s3 *s3);

/* The caller frees it with g_free(). */
char *s3_object_url(const struct s3 *s3, const struct remote *object);
/* Makes libcurl sign the request with Signature Version 4, if there are credentials. */
void s3_sign(const struct s3 *s3, CURL *request);
