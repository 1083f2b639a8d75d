/*
 * A plain JPEG, as libjpeg-turbo reads or writes its header: 8 bits, Huffman-coded, gray or
 * YCbCr, and either all in one scan or progressive. Our own coders, on the GPU and on the
 * host, work from this description.
 */
#pragma once

#include "codec/codec.h"

/* As in a DHT segment (T.81 B.2.4.2), and not yet checked. */
struct huffman_spec {
    uint8_t counts[16]; /* Of the codes 1 to 16 bits long. */
    uint8_t symbols[256];
};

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
};

/*
 * Appends all that codec_encode() would write before the entropy-coded data of a JPEG that is not
 * progressive, and describes the scan that has to follow.
 */
bool jpeg_begin_file(struct shape shape, const struct encode_options *options,
                     const struct metadata *metadata, struct buffer *out, struct jpeg_scan *scan,
                     struct error *error);

enum {
    END_MARKER_BYTES = 2
};

/* Appends what follows that data. */
bool jpeg_end_file(struct buffer *out, struct error *error);
