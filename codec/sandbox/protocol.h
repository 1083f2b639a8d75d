/*
 * What the daemon and a helper say to each other. Each direction has a stream socket of its own:
 * with one for both, reading a report would wake the helper that waits for the next order.
 *
 * A new helper sends a `struct error`, which is ERROR_NONE once it is confined. Then it answers
 * each `struct order` with a `struct report`; after a probe that succeeded, the header's pages,
 * profile, EXIF and XMP follow.
 *
 * The file, and then the pages' samples, lie in an area of shared memory that both sides keep. What
 * is too large for it goes over the sockets, after the order and after the report: that takes a
 * fraction of the time that touching new shared pages does.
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
    ORDER_SOCKET = 3,
    REPORT_SOCKET = 4,
    LARGEST_AREA = 32 << 20,
    /* Up to this size, of a file and of its samples, decoding costs less than a second order. */
    ICON_BYTES = 64 << 10
};

struct order {
    enum format format;
    struct decode_options options;
    size_t file_size;
    int page_count; /* To decode; 0 asks for a probe. */
    bool rough;     /* The one part of a reduction that a helper is asked for. */
    int spare_cores;
    size_t size;          /* Of the file and the room for samples. */
    size_t new_area_size; /* If not 0, the new area's descriptor comes with the order. */
};

/* The header's pointers mean nothing to the daemon, and nothing in here is trusted. */
struct report {
    struct error error;
    struct warnings warnings;
    struct header header;
    int decoded; /* A probe found room for the samples, and decoded them without complaint. */
};

struct area {
    uint8_t *data;
    size_t size;
};

static inline bool order_is_shared(const struct order *order)
{
    return order->size <= LARGEST_AREA;
}

/* Without a descriptor, which is -1, the memory is private. */
bool area_map(struct area *area, int descriptor, size_t size);
void area_unmap(struct area *area);

/* Where the samples start in an area. Each page follows the last, as image_at() lays it out. */
size_t area_samples_offset(size_t file_size);
/* The bytes that the file and the header's pages take. */
size_t area_needed(size_t file_size, const struct header *header);
