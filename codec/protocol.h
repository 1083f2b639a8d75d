/*
 * What the daemon and a helper say to each other, over a stream socket.
 *
 * A new helper sends a `struct error`, which is ERROR_NONE once it is confined. Then it answers
 * each `struct order` with a `struct report`; after a probe that succeeded, the header's pages,
 * profile, EXIF and XMP follow. The file, and then the pages' samples, lie in an area of shared
 * memory.
 */
#pragma once

#include "codec/reader.h"

/* Sanitizers reserve terabytes of address space, and report on stderr. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED 0
#endif

enum {
    HELPER_SOCKET = 3,
    /* Both sides keep an area up to this size for the next order: new pages are slow to touch. */
    KEPT_AREA_BYTES = 32 << 20
};

struct order {
    enum format format;
    struct decode_options options;
    size_t file_size;
    int page_count;       /* To decode; 0 asks for a probe. */
    size_t new_area_size; /* If not 0, the new area's descriptor comes with the order. */
};

/* The header's pointers mean nothing to the daemon, and nothing in here is trusted. */
struct report {
    struct error error;
    struct warnings warnings;
    struct header header;
};

struct area {
    uint8_t *data;
    size_t size;
};

bool area_map(struct area *area, int descriptor, size_t size);
void area_unmap(struct area *area);

/* Returns the bytes that an order uses, and places its pages unless `pages` is NULL. */
size_t area_lay_out(struct area area, const struct order *order, const struct header *header,
                    struct image *pages);
