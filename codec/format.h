/* The file formats. Each describes itself in the format.c of its folder; formats.c lists them. */
#pragma once

#include "image/buffer.h"
#include "image/image.h"

/* Declares what only the helper links. In the daemon its address is NULL. */
#define IN_HELPER __attribute__((weak))

struct encode_options;
struct header;
struct reading;

enum {
    MAX_FORMATS = 32
};

/* How a coder's work, or a format's probe, ends. */
enum verdict {
    VERDICT_DONE,
    VERDICT_DECLINED, /* It leaves the image to the next one in line, and has set no error. */
    VERDICT_FAILED    /* It has set the error, and the request ends. */
};

/* What a file can hold beside its pixels. A set of these is an unsigned. */
enum metadata_kind {
    METADATA_EXIF = 1 << 0,
    METADATA_XMP = 1 << 1,
    METADATA_IPTC = 1 << 2,
    METADATA_COMMENT = 1 << 3,
    METADATA_PNG_TEXT = 1 << 4,
    METADATA_DENSITY = 1 << 5,
    METADATA_PROFILE = 1 << 6,
    /* No output gets these. */
    METADATA_ORIENTATION = 1 << 7,
    METADATA_THUMBNAIL = 1 << 8,
    METADATA_MAKER_NOTES = 1 << 9,
    METADATA_GAIN_MAP = 1 << 10,
    METADATA_ATTACHMENTS = 1 << 11,
    METADATA_EXTENDED_XMP = 1 << 12,
    METADATA_PHOTOSHOP = 1 << 13,
    METADATA_OTHER = 1 << 14
};

struct format {
    const char *name;
    const char *alias; /* Or NULL. */
    const char *extension;
    const char *media_type;
    /* From the first bytes, without parsing the file. NULL if it is only written. */
    bool (*recognizes)(struct bytes file);
    bool lacks_signature; /* Its `recognizes` can only guess, so it is asked last. */

    bool readable;               /* By this build. */
    const struct reader *reader; /* Runs in the helper, and has the last word on every file. */
    double reader_ms;            /* Of one core for a megapixel, at the fast end of what occurs. */
    /* The helper for a format whose libraries rasterd-decoder is not to load. Or NULL. */
    const char *helper;
    /* It is drawn, at any size, by a helper that may read fonts and that serves one upload. */
    bool is_document;
    bool heeds_scale;               /* See codec_probe_at_scale(). */
    const struct format *successor; /* What it becomes, if it cannot be written. NULL is JPEG. */
    /* Our own code for sound files of the common kinds, which runs in the daemon. Or NULL. */
    enum verdict (*probe)(const struct reading *reading, struct header *header);
    const struct decoder *decoder;

    /* The host's, in the order to try them. The last takes every image. None: not writable. */
    const struct encoder *encoders[2];
    int max_side;        /* Of what is written; 0 if no build writes the format. */
    bool is_placeholder; /* It is a short text that sums up the image, shrunk to `max_side`. */
    /* What it holds, as we write it. */
    bool holds_alpha, holds_frames;
    bool has_pages;  /* Its frames are no animation, and may differ in size, channels and depth. */
    bool lacks_gray; /* It stores a gray image as RGB. */
    /* The channels that it writes, where the options and not the image decide that. Or NULL. */
    int (*channel_count)(const struct encode_options *options);
    enum sample_type deepest;
    unsigned metadata;
    /* The options that its encoders heed. */
    bool has_quality, has_effort, has_subsampling, has_progressive_mode, has_palette;
    bool has_lossless_mode;     /* Beside a lossy one. */
    const int *usual_qualities; /* By effort: what looks like 80 in WebP. NULL if 80 does. */
};

/* Ends with NULL. */
extern const struct format *const formats[];

/* The formats that other code chooses by name. */
extern const struct format jpeg_format, npy_format, png_format, svg_format, webp_format;

/* The format's place in `formats`. A set of formats is an unsigned with a bit for each place. */
int format_index(const struct format *format);

static inline bool format_is_writable(const struct format *format)
{
    return format->encoders[0] != NULL;
}

static inline enum verdict done_or_failed(bool done)
{
    return done ? VERDICT_DONE : VERDICT_FAILED;
}
