/*
 * A plain JPEG: 8 bits, Huffman-coded, gray or YCbCr, and either all in one scan or progressive.
 * Our own coders, on the GPU and on the host, work from this description.
 */
#pragma once

#include "codec/coder.h"

/* Milliseconds of one core for a megapixel, by our own coders on the host. */
#define JPEG_DECODE_MS 1.4
#define JPEG_ENCODE_MS 1.2

/* As in a DHT segment (T.81 B.2.4.2), and not yet checked. */
struct huffman_spec {
    uint8_t counts[16]; /* Of the codes 1 to 16 bits long. */
    uint8_t symbols[256];
};

static inline size_t huffman_symbol_count(const struct huffman_spec *spec)
{
    size_t count = 0;
    for (size_t i = 0; i < sizeof spec->counts; i++)
        count += spec->counts[i];
    return count;
}

struct jpeg_component {
    uint16_t quantizers[64]; /* By rows, not in zigzag order. */
    struct huffman_spec dc, ac;
};

struct jpeg_scan {
    struct shape shape; /* One channel or three. */
    /* Luma blocks in an MCU, each 1 or 2, and both 1 for gray. Chroma has one block a component. */
    int luma_across, luma_down;
    int restart_interval; /* In MCUs, or 0. */
    struct jpeg_component components[3];
    struct bytes data; /* When reading: from the first entropy-coded byte to the end of the file. */
    /* Then `data` is the whole file, and the Huffman tables and the interval are in it alone. */
    bool progressive;
    /* What a progressive file's reader may leave out. See progressive_scan_for(). */
    int unseen_coefficients[3]; /* So many at the end of each component's blocks. */
    bool unseen_last_bit;       /* Of luma's AC coefficients. */
};

/* More than any coder on the host allocates for its tables and its few rows of MCUs. */
static inline size_t jpeg_working_bytes(struct shape shape)
{
    return (256 << 10) + 160 * (size_t)shape.width;
}

/* The most that a scan of the first frame takes: that of black and white noise. */
size_t jpeg_scan_bytes(const struct encoding *encoding);

/* Whether the Huffman tables are made for the image, which takes all its coefficients first. */
static inline bool jpeg_fits_tables(const struct encode_options *options)
{
    return options->progressive || options->effort == EFFORT_BEST;
}

/* Milliseconds of one core for a megapixel, when libjpeg-turbo writes the file. */
static inline double jpeg_library_ms(const struct encode_options *options)
{
    return (options->progressive ? 6 : 2) + (options->effort == EFFORT_BEST ? 8 : 0);
}

/* A scan of the first frame, of which only the shape and the sampling are filled in. */
struct jpeg_scan jpeg_sampling_for(const struct encoding *encoding);

/*
 * Appends all that stands before the entropy-coded data, and describes the scan that has to follow.
 * If the tables are to be fitted, it stops after the metadata, and describes the standard ones.
 */
bool jpeg_begin_file(const struct encoding *encoding, struct jpeg_scan *scan);

enum {
    END_MARKER_BYTES = 2
};

/* Appends what follows that data. */
bool jpeg_end_file(struct buffer *out, struct error *error);
