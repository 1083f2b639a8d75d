/*
 * Coders. A decoder reads one format's pixels on one device, and an encoder writes them.
 *
 * Each image has a line of coders: the GPU's, our own on the host, a library. The first that takes
 * it states what it needs, and starts once that memory is reserved. If it then declines, the job
 * starts again with the next in line. docs/adding-a-format.md has a worked example.
 *
 * A coder on the host is done when `start` returns. A coder on a lane only queues its work there,
 * and `finish` gives its verdict after the lane's next wait. Until then its input and its scratch
 * memory stay as they are. It handles one frame of 8-bit samples, which is in lane memory.
 */
#pragma once

#include "codec/codec.h"

struct lane;

enum {
    CODERS_IN_LINE = 3,
    MAX_INPUTS = 2 /* The files that one job decodes: an image and an overlay. */
};

/* What a coder needs for one image. Sizes are for the worst picture of that shape. */
struct needs {
    size_t host_scratch;   /* Lent to it. Beside a lane, it is pinned while such memory lasts. */
    size_t device_scratch; /* Lent to it on the lane. */
    size_t heap;           /* What it and its library allocate for themselves, but for the file. */
    size_t file;           /* What an encoder writes, but for the metadata. */
    double ms;             /* Its time for an ordinary photo, at the fast end of what occurs. */
    /* The longest that an encoder on the host may go without checking the deadline. */
    double unstoppable_ms;
};

/* Aligned to BLOCK_ALIGNMENT on the lane and to 16 bytes on the host. It may hold anything. */
struct scratch {
    void *host, *device;
};

/* One picture on its way through a decoder. `takes` may look at the first two fields only. */
struct decoding {
    const struct picture *picture;
    struct reduction reduction;
    const struct image *frames; /* To be written whole: an image_at() for each shape_reduced(). */
    bool clips_floats;          /* An output would clip them to 0 to 1, so they must lie there. */
    bool hides_noise;           /* Every output is lossy enough to hide errors of about a level. */
    struct scratch scratch;
    const struct deadline *deadline;
    struct warnings *warnings;
    struct error *error;

    /* For a decoder on a lane. */
    struct lane *lane;
    int input;                     /* Tells a job's decodings apart: under MAX_INPUTS. */
    double *upload_ms, *decode_ms; /* For its laps. */
};

struct decoder {
    const char *name; /* In the reply. */
    /* Says whether it can decode the picture and, if so, fills in `needs`, which starts as zero. */
    bool (*takes)(const struct decoding *decoding, struct needs *needs);
    enum verdict (*start)(const struct decoding *decoding);
    enum verdict (*finish)(const struct decoding *decoding); /* NULL on the host. */
};

/* One output on its way through an encoder. `takes` may look at the first four fields only. */
struct encoding {
    struct encode_options options;
    /*
     * They have alpha or depth, and number more than one, only if the format holds that. Those of
     * an animation all have the same channels and depth. `takes` sees no pixels, and sees the
     * largest size where a trim may leave a smaller one.
     */
    const struct image *frames;
    int frame_count;
    struct metadata metadata;
    const struct frame *timing; /* Of each frame. */
    int plays;

    struct buffer *out; /* Starts empty. */
    struct scratch scratch;
    struct pool *pool; /* For what counts as `heap`. It is freed when the encoder ends. */
    const struct deadline *deadline;
    struct error *error;

    /* For an encoder on a lane. */
    struct lane *lane;
    double *encode_ms; /* For its laps. */
};

struct encoder {
    const char *name; /* In the reply. */
    /* Says whether it can encode the frames and, if so, fills in `needs`, which starts as zero. */
    bool (*takes)(const struct encoding *encoding, struct needs *needs);
    enum verdict (*start)(const struct encoding *encoding);
    enum verdict (*finish)(const struct encoding *encoding); /* NULL on the host. */
    bool takes_deep; /* Without this, one on a lane is offered only 8 bits a sample. */
};

static inline double megapixels(size_t pixels)
{
    return (double)pixels / 1e6;
}

/* The line for a format. `on_lane` goes first. It, and any other place, may be NULL. */
void decoders_line_up(const struct format *format, const struct decoder *on_lane,
                      const struct decoder *line[CODERS_IN_LINE]);
void encoders_line_up(const struct format *format, const struct encoder *on_lane,
                      const struct encoder *line[CODERS_IN_LINE]);

/*
 * Callers go through these, which add what is the same for every coder: the conversion of deep
 * samples, inks and profiles on the host, and the helper for an encoder that could not be stopped.
 */
bool decoder_takes(const struct decoder *decoder, const struct decoding *decoding,
                   struct needs *needs);
enum verdict decoder_start(const struct decoder *decoder, const struct decoding *decoding);
const char *decoder_name(const struct decoder *decoder, const struct picture *picture);
bool encoder_takes(const struct encoder *encoder, const struct encoding *encoding,
                   struct needs *needs);
enum verdict encoder_start(const struct encoder *encoder, const struct encoding *encoding);

/* These two go down the host's line, outside any budget. They are for start-up, tools and tests. */
bool codec_decode(const struct picture *picture, const struct image *frames, struct error *error);
bool codec_encode(struct image image, struct encode_options options, struct buffer *out,
                  struct error *error);
