/* A request's body: in pinned memory while there is some, and charged as it arrives. */
#pragma once

#include "image/buffer.h"

struct engine;

enum {
    /* How long an unfinished body may stay in pinned memory. See upload_unpin(). */
    PINNED_UPLOAD_MS = 250
};

struct upload {
    struct engine *engine;
    struct buffer body; /* For reading only. Appending may move it. */
    size_t expected;
    bool pinned;
};

/* `expected` is the declared size, or 0. It is only a hint. */
struct upload upload_begin(struct engine *engine, size_t expected);
/* Fails with ERROR_OVERLOADED when `host_memory` is used up. */
bool upload_append(struct upload *upload, const void *data, size_t size, struct error *error);
/*
 * Moves a body that is slow to come out of pinned memory, where it holds its whole declared size.
 */
bool upload_unpin(struct upload *upload, struct error *error);
/* Safe to repeat, and on an upload that is all zero. */
void upload_free(struct upload *upload);
