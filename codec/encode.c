/* Encoding, as far as it is the same for every format. */
#include "codec/encoding.h"
#include "codec/metadata/metadata.h"
#include "codec/sandbox/write.h"

enum {
    /* Several of the libraries count an image's bytes, at four or more a pixel, in an int. */
    MAX_WRITTEN_BYTES = 1600000000,
    /* An encoder that may ignore the deadline for longer runs in a helper, which can be killed. */
    MAX_UNSTOPPABLE_MS = 500,
    FILE_HEADER_BYTES = 4096
};

bool codec_can_encode(const struct format *format, struct shape shape, struct error *error)
{
    if (!format_is_writable(format))
        return error_set(error, ERROR_UNSUPPORTED_FORMAT,
                         "this server cannot write %s; choose another format", format->name);
    if (max_int(shape.width, shape.height) > format->max_side)
        return error_set(error, ERROR_FORMAT_LIMIT,
                         "the result is %dx%d, and %s holds at most %d pixels a side; resize it "
                         "or choose another format",
                         shape.width, shape.height, format->name, format->max_side);
    const int most = (int)(MAX_WRITTEN_BYTES / max_size(shape_pixel_bytes(shape), 4));
    if (shape_pixels(shape) > (uint64_t)most)
        return error_set(error, ERROR_FORMAT_LIMIT,
                         "the result is %dx%d, and at most %d pixels can be written; resize it",
                         shape.width, shape.height, most);
    return true;
}

void encoders_line_up(const struct format *format, const struct encoder *on_lane,
                      const struct encoder *line[CODERS_IN_LINE])
{
    line[0] = on_lane;
    line[1] = format->encoders[0];
    line[2] = format->encoders[1];
}

static bool needs_helper(const struct needs *needs)
{
    return needs->unstoppable_ms > MAX_UNSTOPPABLE_MS;
}

bool encoder_takes(const struct encoder *encoder, const struct encoding *encoding,
                   struct needs *needs)
{
    *needs = (struct needs){0};
    const bool suits_lane = encoding->frame_count == 1 &&
                            (encoding->frames[0].sample == SAMPLE_8 || encoder->takes_deep);
    if ((encoder->finish && !suits_lane) || !encoder->takes(encoding, needs))
        return false;
    const size_t metadata = metadata_file_bytes(encoding->metadata);
    needs->file += FILE_HEADER_BYTES * (size_t)encoding->frame_count + metadata;
    if (needs_helper(needs)) /* It has a copy of what it is sent, and of what it sends back. */
        needs->heap += encoding_bytes(encoding) + metadata + needs->file;
    return true;
}

enum verdict encoder_start(const struct encoder *encoder, const struct encoding *encoding)
{
    struct needs needs;
    if (!encoder->finish && encoder_takes(encoder, encoding, &needs) && needs_helper(&needs))
        return done_or_failed(confined_encode(encoder, encoding, &needs));
    return encoder->start(encoding);
}

bool codec_encode(struct image image, struct encode_options options, struct buffer *out,
                  struct error *error)
{
    struct pool pool = {0};
    const struct encoding encoding = {.options = options,
                                      .frames = &image,
                                      .frame_count = 1,
                                      .timing = &(struct frame){.shape = image_shape(image)},
                                      .out = out,
                                      .pool = &pool,
                                      .error = error};
    const struct encoder *const *encoder = options.format->encoders;
    while (!encoder_takes(*encoder, &encoding, &(struct needs){0}))
        encoder++;
    const enum verdict verdict = encoder_start(*encoder, &encoding);
    pool_free(&pool);
    return verdict == VERDICT_DONE;
}
