#include "codec/png/checksums.h"

#include <isa-l/igzip_lib.h>

#include "codec/png/chunks.h"

/*
 * Whether the IDAT chunks hold a zlib stream of at most `limit` bytes whose own checksum is right.
 */
static bool stream_is_sound(struct bytes file, uint64_t limit)
{
    struct inflate_state inflater;
    uint8_t ignored[32 << 10];
    uint64_t size = 0;
    isal_inflate_init(&inflater);
    inflater.crc_flag = ISAL_ZLIB;
    struct bytes rest = bytes_from(file, PNG_OPENING_BYTES);
    for (struct chunk chunk; chunk_next(&rest, &chunk);) {
        if (!chunk_is(chunk, "IDAT"))
            continue;
        inflater.next_in = (uint8_t *)chunk.content.data;
        inflater.avail_in = (uint32_t)chunk.content.size;
        do {
            inflater.next_out = ignored;
            inflater.avail_out = sizeof ignored;
            if (isal_inflate(&inflater) != ISAL_DECOMP_OK)
                return false;
            size += sizeof ignored - inflater.avail_out;
            if (inflater.block_state == ISAL_BLOCK_FINISH || size > limit)
                return size <= limit;
        } while (inflater.avail_out == 0);
    }
    return false;
}

bool png_only_checksums_are_wrong(struct bytes file, struct shape shape)
{
    bool wrong = false;
    struct bytes rest = bytes_from(file, PNG_OPENING_BYTES);
    for (struct chunk chunk; chunk_next(&rest, &chunk);) {
        if (chunk_is_sound(chunk))
            continue;
        if (chunk_is(chunk, "PLTE"))
            return false;
        wrong |= chunk_is(chunk, "IDAT");
    }
    /* A pixel has at most eight bytes, and may start a row of a pass. */
    return wrong && stream_is_sound(file, 9 * shape_pixels(shape));
}
