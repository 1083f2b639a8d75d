/* What libFuzzer calls, and what its targets share. */
#pragma once

#include <assert.h>
#include <glib.h>
#include <stdint.h>

#include "image/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL, in memory of just that size. Free it with g_free(). */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    g_autofree char *padded = g_strndup((const char *)data, size);
    return g_strdup(padded);
}

/* Bad input must get a reason, and must never look like the server's own fault. */
static inline void fuzz_check(bool ok, const struct error *error)
{
    assert(ok || (error->code == ERROR_BAD_REQUEST && error->detail[0] != '\0'));
}
