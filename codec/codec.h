/* Reads the headers of image files. coder.h has what then decodes and encodes their pixels. */
#pragma once

#include "codec/format.h"
#include "codec/npy/tensor.h"
#include "image/color.h"
#include "image/deadline.h"
#include "image/exact_size.h"
#include "image/image.h"
#include "image/pool.h"

#define PROFILE_NOT_KEPT_WARNING "profile=keep has no effect, and the image is sRGB: "

struct decode_options {
    bool autorotate;
    bool convert_profile;
    bool keep_profile; /* Instead of converting it, where it is of RGB or gray and not HDR. */
    bool keep_depth;   /* If not, every frame has 8 bits. */
    bool all_frames;
    bool partial;
    bool keep_metadata;
    bool only_copyright;       /* Narrows `keep_metadata` to who made and owns the picture. */
    bool describe;             /* Also finds `taken_at`. */
    int page;                  /* The only page or frame to decode, from 1. Or 0. */
    double dpi;                /* Of a document. 0 is its format's own. */
    double scale;              /* See codec_probe_at_scale(). 0 is the picture's own size. */
    unsigned accepted_formats; /* Bit format_index() of each. */
    uint64_t max_pixels;       /* Over the frames that are decoded. */
};

struct frame {
    struct shape shape; /* As decoded. The pages of a TIFF may differ. */
    int orientation;    /* The turn that is left to make after decoding: EXIF's 1 to 8. */
    int delay_ms;
    float pixel_aspect; /* See shape_with_square_pixels(). */
};

/* Pixels to the inch, across and down. Both are 0 if the file does not say. */
struct density {
    float x, y;
};

static inline struct density density_upright(struct density stored, int orientation)
{
    return orientation >= 5 ? (struct density){stored.y, stored.x} : stored;
}

/* Ready to write: the orientation is reset and there is no thumbnail. */
struct metadata {
    struct bytes exif;
    struct bytes xmp;
    struct bytes iptc; /* Records of the Information Interchange Model. */
    struct bytes comment;
    struct bytes png_text; /* Whole chunks. */
    struct bytes icc;
    struct density density;
};

enum {
    TIMESTAMP_SIZE = sizeof "2000-01-01T00:00:00+00:00"
};

/* What a file's header says. It borrows the file, and lives in the pool given to codec_probe(). */
struct picture {
    struct bytes file;
    struct decode_options options;
    const struct format *format;
    int stored_frames;
    int frame_count; /* Those that a decoder delivers. */
    struct frame *frames;
    int plays; /* Of an animation; 0 is for ever. */
    bool lossless;
    int orientation;                 /* As the file states it. */
    int depth;                       /* The bits of a sample in the file. */
    struct density density;          /* Of the upright picture. */
    char taken_at[TIMESTAMP_SIZE];   /* In ISO 8601, or empty. */
    const char *profile;             /* Its description, or NULL. */
    const struct color_space *space; /* Left to convert after decoding; NULL if that gives sRGB. */
    const struct color_space *kept_space; /* That of `metadata.icc`, unless NULL. */
    struct metadata metadata;             /* What `keep_metadata` and `keep_profile` ask for. */
    struct reduction most;                /* The most that a decoder can skip. */

    /* Its own upright size, whatever the scale. */
    struct exact_size own_size;
    const struct picture *container; /* If this is the preview in another file, that file. */

    /* For decoders. */
    const struct header *header;
    bool converts_on_host; /* Its profile is of a kind that the operations cannot convert. */
};

enum subsampling {
    SUBSAMPLING_420,
    SUBSAMPLING_422,
    SUBSAMPLING_444
};

/* How much time an encoder spends on making its file smaller. */
enum effort {
    EFFORT_NORMAL,
    EFFORT_FAST,
    EFFORT_BEST
};

struct encode_options {
    const struct format *format;
    int quality;
    enum effort effort;
    bool lossless;
    bool progressive;
    enum subsampling subsampling;
    bool may_keep_chroma; /* The client left `subsampling` open, so an encoder may take 4:4:4. */
    struct tensor tensor; /* For npy. */
    int colors;           /* Asks for a palette of at most this many, unless it is 0. */
    bool plain_samples;   /* Rules out a palette and samples of fewer than 8 bits. */
    bool is_line_work;    /* The image is one of thin lines, such as an edge map. */
};

/* Reads the header and checks it against `options`. Decodes no pixels. Runs on any thread. */
bool codec_probe(struct bytes file, const struct decode_options *options,
                 const struct deadline *deadline, struct pool *pool, struct picture *picture,
                 struct warnings *warnings, struct error *error);

/* The same for a file whose format sniff_upload() has told. */
bool codec_probe_as(const struct format *format, struct bytes file,
                    const struct decode_options *options, const struct deadline *deadline,
                    struct pool *pool, struct picture *picture, struct warnings *warnings,
                    struct error *error);

/*
 * Reads the header of a format that `heeds_scale` again, for an image that will be shown `scale`
 * times as large. A document is then drawn at that size, and a camera's preview may stand in.
 */
bool codec_probe_at_scale(struct picture *picture, double scale, uint64_t max_pixels,
                          const struct deadline *deadline, struct pool *pool,
                          struct warnings *warnings, struct error *error);

/* Fails if this build cannot write the format, or the format cannot hold the shape. */
bool codec_can_encode(const struct format *format, struct shape shape, struct error *error);
