/* The signature of an image URL: HMAC-SHA256 of a salt and the path, in base64url. */
#pragma once

#include "api/http/secrets.h"

extern const struct secret_kind url_key_kind;

/* `path` is all that follows the signature, from its slash on. Compares in constant time. */
bool signature_is_valid(struct secrets *keys, const char *signature, const char *path);
/* Signs with the file's first key. The caller frees the signature with g_free(). */
char *signature_make(struct secrets *keys, const char *path);
