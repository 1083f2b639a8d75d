/*
 * Readers. A format's reader runs in the helper, where it parses any file of that format, sound or
 * not. It delivers samples as the file holds them: orientation, colour and depth are dealt with
 * once, for all formats, in probe.c and decode.c.
 */
#pragma once

#include "codec/binary.h"
#include "codec/codec.h"
#include "codec/common/pixels.h"

enum {
    MAX_PAGES = 10000,
    MAX_PLAYS = 65535,
    MAX_SPARE_CORES = 7,
    MAX_PIXEL_ASPECT = 5,      /* Faxes reach 4.2. Beyond that, a resolution is a mistake. */
    MAX_DELAY_MS = 655350,     /* The longest that GIF holds. */
    MAX_STORED_SIDE = 1 << 24, /* Keeps a row's bytes well inside an int. */
    MAX_TAG_BYTES = 16 << 20   /* Of a profile, EXIF or XMP. */
};

/* Flags and not bools, because a helper could send a bool that is neither true nor false. */
enum page_flags {
    PAGE_WIDE = 1,     /* Samples are uint16_t. */
    PAGE_UNTAGGED = 2, /* It has no profile, though the header has the first page's. */
    PAGE_CMYK = 4,     /* Four inks, 0 for none, stand in place of red, green and blue. */
    PAGE_PREMULTIPLIED = 8,
    PAGE_LOSSLESS = 16,
    PAGE_FLOAT = 32 /* Samples are floats. Such a page has no inks. */
};

struct page {
    /* An orientation of 0 leaves it to the EXIF. The flags tell the sample type. */
    struct frame frame;
    unsigned flags;
    /* Its part of the header's `page_profiles`, if it has another profile than the header's. */
    uint32_t icc_start, icc_size;
};

/* Colour described by the code points of ITU-T H.273. All zero says nothing. */
struct cicp {
    uint8_t primaries, transfer;
    uint8_t narrow_depth; /* If RGB samples have the narrow range of video, their bits. */
};

/*
 * Colour described as by PNG's gAMA and cHRM, in hundred-thousandths. A part that is 0 is sRGB's.
 */
struct calibration {
    uint32_t gamma;     /* A sample is light to this power. */
    uint32_t points[8]; /* The x and y of white, red, green and blue. */
};

#define ADOBE_RGB                                                                                  \
    ((struct calibration){45471, {31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000}})

enum {
    CICP_UNSPECIFIED = 2,
    TRANSFER_PQ = 16,
    TRANSFER_HLG = 18
};

#define CENTIMETERS_PER_INCH 2.54
#define METERS_PER_INCH      0.0254

/* Stands for a profile that is present but cannot be unpacked. */
#define BROKEN_ICC LITERAL("?")

struct header {
    char decoder[16]; /* What the reader decodes this file with, to name it in the reply. */
    int stored_pages;
    int page_count; /* Those to decode. */
    struct page *pages;
    uint64_t pixels; /* In those pages. */
    bool animated;
    int plays;
    int depth; /* The bits of a stored sample or a palette's entry. 0 is 8. */
    struct density density;
    struct cicp cicp;
    struct calibration calibration;                       /* A profile or code points outrank it. */
    struct bytes icc, exif, xmp, iptc, comment, png_text; /* As in struct metadata. */
    struct bytes page_profiles; /* Those of the pages that differ from `icc`, end to end. */
    struct bytes outline;       /* For a decoder on the GPU, which must check it. */
    unsigned left_out;          /* The kinds of metadata that the file has beyond those. */
    size_t decoder_bytes;       /* What the reader allocates to decode the pages, at most. */
    struct reduction most;
    struct exact_size own_size; /* Of a document: its size before scaling and rounding. */
    struct lease *lease;        /* Of a document, in the daemon: the helper that has seen it. */
    size_t preview_offset, preview_size; /* Of a JPEG in the file that shows the same, or 0. */
    const void *details; /* What a format's own probe leaves for its decoders, or NULL. */
};

/* One call to a reader, or to a format's own probe. */
struct reading {
    const struct format *format;
    struct bytes file;
    const struct decode_options *options;
    const struct deadline *deadline; /* NULL in the helper, which the daemon stops by killing it. */
    struct pool *pool;
    struct warnings *warnings;
    struct error *error;
    const struct picture *container; /* If the file is the preview in another, that one. */
    struct lease *lease;             /* From an earlier probe of the same file, or NULL. */
    int spare_cores;                 /* That a reader may start threads for. */
};

struct reader {
    /* Fills a zeroed header, which may borrow from the file and the pool. */
    bool (*probe)(const struct reading *reading, struct header *header);
    /* Each page is laid out as page_storage(), and starts as zeros. */
    bool (*decode)(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages);
};

static inline bool cicp_is_hdr(struct cicp cicp)
{
    return cicp.transfer == TRANSFER_PQ || cicp.transfer == TRANSFER_HLG;
}

static inline enum sample_type page_sample(struct page page)
{
    return page.flags & PAGE_FLOAT ? SAMPLE_FLOAT : page.flags & PAGE_WIDE ? SAMPLE_16 : SAMPLE_8;
}

/* Whether its samples are already those of such a frame, so that it can be decoded into one. */
static inline bool page_suits(struct page page, struct shape frame)
{
    return !(page.flags & PAGE_CMYK) && page_sample(page) == frame.sample;
}

void header_name_decoder(struct header *header, const char *name);

/* Whether the options ask for the next stored page to be decoded. */
bool header_wants_page(const struct reading *reading, const struct header *header);
/* Counts a stored page and, if the options ask for it, checks its size and lists it. */
bool header_add_page(const struct reading *reading, struct header *header, struct page page);

/* Copies a tag out of a library's memory, or the file, if it is there and of a sane size. */
bool header_keep_tag(const struct reading *reading, const void *data, size_t size,
                     struct bytes *tag);

/* A page of one frame. Sides beyond an int are kept too large, not wrapped. */
struct page page_of(uint32_t width, uint32_t height, int channels, unsigned flags);
/* PAGE_WIDE, or 0 if the reader is to round: when depth is neither kept nor `converted` later. */
unsigned page_depth_flags(const struct reading *reading, int depth, bool converted);
/* How a reader lays the page out: its shape, with a "channel" for each byte of a pixel. */
struct shape page_storage(struct page page, struct reduction reduction);

/* From pixels to a unit, of which an inch has `units_per_inch`. Nonsense gives none. */
struct density density_of(double x, double y, double units_per_inch);

/* Seconds as whole milliseconds. */
int delay_from_fraction(uint64_t numerator, uint64_t denominator);

/* These two return false, having set the error. */
bool reading_damaged(const struct reading *reading, const char *cause);
bool reading_unsupported(const struct reading *reading, const char *feature);
/* Pixels are missing. Under `partial` this only warns, and returns true. */
bool reading_incomplete(const struct reading *reading, const char *cause);
