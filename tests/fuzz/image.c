/*
 * An upload, through every parser of ours that it can reach: the sniffer, JPEG's segments, PNG's
 * chunks and filters, EXIF, XMP, profiles, and the helper's readers. heif.c has HEIC and AVIF.
 */
#include <libdeflate.h>

#include "codec/color/lcms.h"
#include "codec/common/stb_read.h"
#include "codec/png/chunks.h"
#include "codec/sandbox/color.h"
#include "codec/sandbox/read.h"
#include "tests/fuzz/fuzz.h"

/* These take the place of sandbox/read.c and color.c, so that all runs in this process. */
bool confined_probe(const struct reading *reading, struct header *header)
{
    if (reading->format->helper)
        return reading_unsupported(reading, "a helper of their own");
    if (bytes_match(reading->file, 4, LITERAL("ftyp")))
        return reading_unsupported(reading, "a fuzz target of their own");
    return reading->format->reader->probe(reading, header) &&
           (header->page_count > 0 || reading_damaged(reading, "it holds no image"));
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static bool takes(const struct decoding *decoding, struct needs *needs)
{
    (void)decoding, (void)needs;
    return true;
}

static enum verdict decode(const struct decoding *decoding)
{
    const struct picture *picture = decoding->picture;
    struct pool pool = {0};
    const struct reading reading = {.format = picture->format,
                                    .file = picture->file,
                                    .options = &picture->options,
                                    .pool = &pool,
                                    .warnings = decoding->warnings,
                                    .error = decoding->error};
    const bool ok = picture->format->reader->decode(&reading, picture->header, decoding->reduction,
                                                    decoding->frames);
    pool_free(&pool);
    return done_or_failed(ok);
}

const struct decoder confined_decoder = {.takes = takes, .start = decode};
const struct decoder frugal_decoder = {.takes = takes, .start = decode};

bool confined_profile(struct bytes icc, const struct color_tags *tags,
                      const struct deadline *deadline, struct profile *profile, struct error *error)
{
    (void)deadline, (void)error;
    if (icc.size > 0)
        profile_from_icc(icc, profile);
    else
        profile_from_tags(tags, profile);
    return true;
}

/* The nodes are any numbers, as a lying helper's would be. */
bool confined_color_table(struct bytes icc, const struct deadline *deadline,
                          struct color_table *table, struct error *error)
{
    (void)deadline, (void)error;
    memset(table->nodes, icc.data[icc.size - 1],
           color_table_node_count(table) * sizeof *table->nodes);
    return true;
}

/* Takes the place of stb_read.c: stb_image's own faults are known, and are why it is confined. */
bool stb_decode(const struct reading *reading, struct bytes start, struct bytes rest,
                struct image image)
{
    (void)reading;
    (void)start;
    (void)rest;
    image_clear(image);
    return true;
}

static bool decode_frames(const struct picture *picture, struct pool *pool, struct error *error)
{
    struct image *frames = pool_alloc(pool, sizeof *frames * (size_t)picture->frame_count, error);
    for (int i = 0; i < picture->frame_count; i++) {
        const struct shape shape = picture->frames[i].shape;
        frames[i] = image_at(pool_alloc(pool, shape_bytes(shape), error), shape);
    }
    return codec_decode(picture, frames, error);
}

/* Without this, hardly any mutation would get past a PNG's checksums. */
static struct bytes with_right_checksums(const uint8_t *data, size_t size, struct pool *pool)
{
    uint8_t *copy = memcpy(pool_alloc_raw(pool, size, &(struct error){0}), data, size);
    struct bytes rest = bytes_after((struct bytes){copy, size}, PNG_SIGNATURE);
    for (struct chunk chunk; chunk_next(&rest, &chunk) && chunk.whole;)
        store_be32(copy + (chunk.content.data - copy) + chunk.content.size,
                   libdeflate_crc32(0, chunk.type, 4 + chunk.content.size));
    return (struct bytes){copy, size};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct decode_options options = {.autorotate = true,
                                           .convert_profile = true,
                                           .all_frames = true,
                                           .partial = size % 2,
                                           .keep_metadata = true,
                                           .accepted_formats = ~0U,
                                           .max_pixels = 1 << 14};
    struct pool pool = {0};
    struct picture picture;
    struct error error = {0};
    const bool ok = codec_probe(with_right_checksums(data, size, &pool), &options, NULL, &pool,
                                &picture, &(struct warnings){0}, &error) &&
                    decode_frames(&picture, &pool, &error);
    assert(ok == (error.code == ERROR_NONE) && error.code != ERROR_INTERNAL);
    pool_free(&pool);
    return 0;
}
