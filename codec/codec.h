/* Reads and writes image files on the host. Every function may run on any thread. */
#pragma once

#include "codec/format.h"
#include "image/color.h"
#include "image/image.h"
#include "image/pool.h"

struct decode_options {
    bool autorotate;
    bool convert_profile;
    bool all_frames;
    bool partial;
    bool keep_metadata;
    unsigned accepted_formats; /* Bit `1 << format` for each. */
    uint64_t max_pixels;       /* Over the frames that are decoded. */
    double deadline;           /* On clock_ms(). */
};

struct frame {
    struct shape shape; /* As decoded. The pages of a TIFF may differ. */
    int orientation;    /* The turn that is left to make after decoding: EXIF's 1 to 8. */
    int delay_ms;
};

/* Ready to write: the orientation is reset and there is no thumbnail. */
struct metadata {
    struct bytes exif;
    struct bytes xmp;
};

/* What a file's header says. It borrows the file, and lives in the pool given to codec_probe(). */
struct picture {
    struct bytes file;
    struct decode_options options;
    enum format format;
    const char *decoder;
    int stored_frames;
    int frame_count; /* Those that codec_decode() delivers. */
    struct frame *frames;
    int plays; /* Of an animation; 0 is for ever. */
    bool lossless;
    int orientation;                 /* As the file states it. */
    const char *profile;             /* Its description, or NULL. */
    const struct color_space *space; /* Left to convert after decoding; NULL if that gives sRGB. */
    struct metadata metadata;        /* Empty unless `keep_metadata`. */
    struct reduction most;           /* The most that the decoder can skip. */
    size_t decoder_bytes;            /* Roughly what decoding takes beside the frames. */
    const struct jpeg_scan *scan;    /* Of a plain JPEG, which the GPU can decode; else NULL. */

    /* The codec's own. */
    const struct header *header;
    bool converts_on_host;
};

enum subsampling {
    SUBSAMPLING_420,
    SUBSAMPLING_422,
    SUBSAMPLING_444
};

struct encode_options {
    enum format format;
    int quality;
    bool lossless;
    bool progressive;
    enum subsampling subsampling;
};

/* Starts the confined decoders: at most two for each of `cores`. */
bool codec_start(int cores, struct error *error);
void codec_stop(void);

/* Reads the header and checks it against `options`. Decodes no pixels. */
bool codec_probe(struct bytes file, const struct decode_options *options, struct pool *pool,
                 struct picture *picture, struct warnings *warnings, struct error *error);

/*
 * Writes every pixel of `frames`: one image_at() for each frame's shape_reduced().
 * The caller may first lower `picture->frame_count` to 1. `decoder` gets its name, or is NULL.
 */
bool codec_decode(const struct picture *picture, struct reduction reduction,
                  const struct image *frames, const char **decoder, struct warnings *warnings,
                  struct error *error);

/* Fails if this build cannot write the format, or the format cannot hold the shape. */
bool codec_can_encode(enum format format, struct shape shape, struct error *error);

/*
 * Appends a file to `out`, with the timing and metadata of `origin`, and names the encoder.
 * The frames have alpha, and number more than one, only if the format holds that.
 */
bool codec_encode(const struct image *frames, int frame_count, const struct encode_options *options,
                  const struct picture *origin, struct buffer *out, const char **encoder,
                  struct warnings *warnings, struct error *error);
