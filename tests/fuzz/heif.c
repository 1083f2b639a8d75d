/*
 * A HEIC or AVIF file, from its boxes to its outline, and through dav1d or libde265 to the pages.
 */
#include "codec/heif/format.h"
#include "codec/heif/outline.h"
#include "codec/reader.h"
#include "tests/fuzz/fuzz.h"

/* Each page has memory of just its size, so that ASan sees any sample that strays. */
static bool decode(const struct reading *reading, const struct header *header, bool rough)
{
    g_autofree struct image *pages = g_new(struct image, header->page_count);
    for (int i = 0; i < header->page_count; i++) {
        const struct shape shape = page_storage(header->pages[i], NO_REDUCTION);
        pages[i] = image_at(NULL, shape);
        pages[i].stride = (size_t)shape.width * (size_t)shape.channels;
        pages[i].pixels = g_malloc0(image_bytes(pages[i]));
    }
    const struct reduction reduction = {.shrink = 1, .rough = rough};
    const bool ok = reading->format->reader->decode(reading, header, reduction, pages);
    for (int i = 0; i < header->page_count; i++)
        g_free(pages[i].pixels);
    return ok;
}

static void check_outline(struct bytes claim, struct bytes file, struct shape frame)
{
    const struct outline *outline = outline_check(claim, file, frame);
    uint64_t uncovered = outline ? shape_pixels(frame) : 0;
    for (int i = 0; outline && i < outline->tile_count; i++) {
        const struct placement place = outline->tiles[i].placement;
        uncovered -= (uint64_t)place.width * (uint64_t)place.height;
    }
    assert(uncovered == 0);
}

/* The brand and the minor version, which the reader has no other use for, choose the options. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bytes file = {data, size};
    const int choices = size > 15 ? data[15] : 0;
    const struct decode_options options = {.autorotate = !(choices & 1),
                                           .all_frames = !(choices & 2),
                                           .partial = choices & 4,
                                           .keep_metadata = true,
                                           .accepted_formats = ~0U,
                                           .max_pixels = 1 << 14};
    struct pool pool = {0};
    struct error error = {0};
    const struct format *format =
        bytes_match(file, 8, LITERAL("avi")) ? &avif_format : &heic_format;
    const struct reading reading = {.format = format,
                                    .file = file,
                                    .options = &options,
                                    .pool = &pool,
                                    .warnings = &(struct warnings){0},
                                    .error = &error};
    struct header header = {0};
    const bool ok =
        format->reader->probe(&reading, &header) && decode(&reading, &header, choices & 8);
    if (header.outline.size > 0)
        check_outline(header.outline, file, header.pages[0].frame.shape);
    assert(ok == (error.code == ERROR_NONE));
    assert(ok || error.code == ERROR_DAMAGED_IMAGE || error.code == ERROR_UNSUPPORTED_FORMAT ||
           error.code == ERROR_TOO_LARGE);
    pool_free(&pool);
    return 0;
}
