/* A PNG file is a signature and a row of chunks: length, type, content, checksum. */
#pragma once

#include "codec/binary.h"
#include "codec/png/filter.h"

#define PNG_SIGNATURE LITERAL("\x89PNG\r\n\x1a\n")
/* How an iTXt chunk with uncompressed XMP starts. */
#define PNG_XMP_PREFIX LITERAL("XML:com.adobe.xmp\0\0\0\0\0")

enum {
    PNG_CHUNK_OVERHEAD = 12,
    PNG_IHDR_BYTES = 13,
    PNG_FCTL_BYTES = 26,
    PNG_UNIT_METER = 1,                                         /* In a pHYs chunk. */
    PNG_OPENING_BYTES = 8 + PNG_CHUNK_OVERHEAD + PNG_IHDR_BYTES /* The signature and IHDR. */
};

struct chunk {
    const uint8_t *type;
    struct bytes content; /* As much as the file has of it. */
    bool whole;
};

/* Takes a chunk off the front of `rest`. False at IEND, or where the file ends. */
bool chunk_next(struct bytes *rest, struct chunk *chunk);
bool chunk_is(struct chunk chunk, const char *type);
/* An fcTL chunk, which starts a frame of an animation. */
bool chunk_is_frame_control(struct chunk chunk);
/* Whether it is whole and its checksum is right. */
bool chunk_is_sound(struct chunk chunk);

/* The content of a sound chunk that stands before the first IDAT, or nothing. */
struct bytes chunk_before_pixels(struct bytes file, const char *type);

/* Appends a chunk whose content is `prefix` and then `content`. */
bool chunk_append(struct buffer *out, const char *type, struct bytes prefix, struct bytes content,
                  struct error *error);
