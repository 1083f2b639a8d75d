/* The two ways in which URLs carry arbitrary bytes: percent-encoding and base64url. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Decodes in place. Fails only on a NUL byte; a stray `%` stands for itself. */
bool percent_decode(char *text);
/*
 * Encodes what may not stand in a URL, as a browser would, and leaves what is encoded already. The
 * caller frees the result with g_free().
 */
char *percent_encode_unsafe(const char *text);

/* Decodes text in place, padded or not, and skips slashes. Fails on a stray character or a NUL. */
bool base64url_decode(char *text);
/* Without padding. The caller frees the result with g_free(). */
char *base64url_encode(const void *data, size_t size);
