/*
 * What the daemon and a helper say to each other. Each direction has a stream socket of its own:
 * with one for both, reading a report would wake the helper that waits for the next order.
 *
 * A new helper sends a `struct greeting`. Then it answers each `struct order` with a
 * `struct report` and, if that has no error, with the order's answer.
 *
 * The program for a kind of document is a template, which takes no orders. For each pair of sockets
 * that it is sent, it makes a copy of itself that is a new helper on them.
 *
 * An order's input, and then any decoded samples, lie in an area of shared memory that both sides
 * keep. What is too large for it goes over the sockets, after the order and after the report: that
 * takes a fraction of the time that touching new shared pages does.
 */
#pragma once

#include <sys/types.h>

#include "codec/color/profile.h"
#include "codec/metadata/metadata.h"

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
    /* An idle helper keeps its area, and as much freed memory again, until it is told to trim. */
    MAX_KEPT_BY_HELPER = 2 * LARGEST_AREA
};

/* The input's parts, each padded to part_room(), and the answer's, which are not padded. */
enum order_kind {
    ORDER_PROBE,       /* The file. -> A header, its pages, and each header_tag(). */
    ORDER_DECODE,      /* The file. -> The pages' samples. */
    ORDER_ENCODE,      /* The frames, each metadata_tag(), the pixels. -> A size_t, the file. */
    ORDER_PROFILE,     /* The ICC profile, or nothing. -> A struct profile. */
    ORDER_COLOR_TABLE, /* The ICC profile. -> The nodes of its color_table. */
    ORDER_TRIM         /* Nothing, and no report: the helper frees all that it keeps. */
};

/* It is trusted, since its sender has seen no upload. */
struct greeting {
    struct error error; /* ERROR_NONE once the helper is confined. */
    pid_t pid;
};

struct read_order {
    int format;
    struct decode_options options;
    struct reduction reduction;
};

/* Its pointers mean nothing to the helper. */
struct write_order {
    int format, encoder;
    struct encode_options options;
    struct metadata metadata;
    int frame_count, plays;
};

struct order {
    enum order_kind kind;
    size_t first_part_size;
    size_t input_size;
    size_t samples_size;  /* The room after the input. */
    size_t spare_size;    /* More room after that, for a reader to work in. */
    size_t new_area_size; /* If not 0, the new area's descriptor comes with the order. */
    bool is_document;
    int spare_cores;
    union {
        struct read_order read;
        struct write_order write;
        struct color_tags color; /* Of an ORDER_PROFILE without an ICC profile. */
    };
};

/* Nothing in it, or in what follows it, is trusted. */
struct report {
    struct error error;
    struct warnings warnings;
};

struct area {
    uint8_t *data;
    size_t size;
    int descriptor; /* Unless it is -1, it is closed with the area. */
};

static inline size_t part_room(size_t size)
{
    return align_up(size, BLOCK_ALIGNMENT);
}

static inline size_t order_room(const struct order *order)
{
    return order->input_size + order->samples_size + order->spare_size;
}

static inline bool order_is_shared(const struct order *order)
{
    return order_room(order) <= LARGEST_AREA;
}

/* Sends all of a small message at once, with up to two descriptors. */
bool message_send(int socket, const void *data, size_t size, const int *descriptors, int count);
/* Waits for such a message. Descriptors that did not come with it are left as they were. */
bool message_receive(int socket, void *data, size_t size, int descriptors[2]);

/* Without a descriptor, which is -1, the memory is private. */
bool area_map(struct area *area, int descriptor, size_t size);
void area_unmap(struct area *area);

/* Each page follows the last, as image_at() lays it out. */
size_t samples_size(const struct header *header, struct reduction reduction);

/* The runs of bytes that it points to, one for each index from 0. NULL after the last. */
struct bytes *header_tag(struct header *header, size_t index);
