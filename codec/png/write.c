#include "codec/png/write.h"

#include <stdlib.h>

#include "codec/common/stb_write.h"
#include "codec/png/chunks.h"

enum {
    COMPRESSOR_BYTES = 700 << 10 /* libdeflate's tables, at the levels that we use. */
};

bool png_append_metadata(const struct encoding *encoding)
{
    const struct metadata *kept = &encoding->metadata;
    return (kept->exif.size == 0 ||
            chunk_append(encoding->out, "eXIf", (struct bytes){0}, kept->exif, encoding->error)) &&
           (kept->xmp.size == 0 ||
            chunk_append(encoding->out, "iTXt", PNG_XMP_PREFIX, kept->xmp, encoding->error));
}

static bool takes(const struct encoding *encoding, struct needs *needs)
{
    const size_t filtered = encoding_bytes(encoding) + (size_t)encoding->frames[0].height;
    needs->file = filtered + filtered / 100;
    /* stb holds two of the filtered rows, the deflated data and the file at a time. */
    needs->heap = COMPRESSOR_BYTES + 2 * needs->file;
    needs->ms = megapixels(encoding_pixels(encoding)) * 2;
    needs->unstoppable_ms = megapixels(filtered) * 12;
    return true;
}

static enum verdict encode(const struct encoding *encoding)
{
    size_t size;
    uint8_t *file = stb_write_png(encoding->frames[0], &size);
    if (!file)
        return done_or_failed(error_no_memory(encoding->error));
    const bool ok = buffer_append(encoding->out, file, PNG_OPENING_BYTES, encoding->error) &&
                    png_append_metadata(encoding) &&
                    buffer_append(encoding->out, file + PNG_OPENING_BYTES, size - PNG_OPENING_BYTES,
                                  encoding->error);
    free(file);
    return done_or_failed(ok);
}

const struct encoder png_encoder = {.name = STB_WRITE_NAME, .takes = takes, .start = encode};
