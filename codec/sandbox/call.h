/* Has a helper carry out one order, within limits on time and memory. */
#pragma once

#include "codec/sandbox/pool.h"

enum {
    /* What a helper gets to read an upload, beside what its pixels add. */
    BASE_READING_MS = 10000
};

/* Keeps a document's helper for the orders that concern one upload. It lives in the job's pool. */
struct lease {
    struct helper *helper; /* Or NULL. */
};

struct call {
    struct order order;          /* The caller sets `kind`, `samples_size` and the union. */
    const struct format *format; /* NULL where rasterd-decoder is to serve. */
    struct lease *lease;         /* For a document, whose helper is held to `heap`. */
    const struct bytes *input;
    int part_count;
    uint64_t pixels;     /* Those to decode, which raise the limits and may earn threads. */
    size_t heap;         /* What the helper is expected to allocate. */
    double allowed_ms;   /* Running longer shows that the upload is at fault. May be INFINITY. */
    const char *subject; /* What is read, for messages, such as "tga file". NULL for an encoder. */
    const struct deadline *deadline;
    struct warnings *warnings;
    struct error *error;

    /* Takes the answer with call_receive(). It may run twice, and must then start afresh. */
    bool (*collect)(struct call *call);

    bool outgrown; /* It has failed because a document needs more than `heap`. */

    /* call.c's own. */
    struct helper *helper;
    double limit_at;
    bool helper_died;
};

/* NULL on failure. */
struct lease *lease_new(struct pool *pool, struct error *error);

/* If the helper dies, a new one gets the order once more. */
bool call_helper(struct call *call);

bool call_receive(struct call *call, void *data, size_t size);
/* Ends a helper that claims the impossible, or whose answer is left unread. Returns false. */
bool call_dismiss(struct call *call);
/* Where the helper has left the samples of an order_is_shared(). */
const uint8_t *call_shared_samples(const struct call *call);
