#include "codec/binary.h"
#include "codec/common/pixels.h"
#include "codec/encoding.h"
#include "codec/metadata/metadata.h"
#include "codec/palette/palette.h"
#include "codec/tiff/file.h"

enum {
    STRIP_BYTES = 256 << 10,
    TRIAL_BYTES = 64 << 10,
    BITS_LEVEL = 6,
    HEADER_BYTES = 8
};

/* Deflate's levels. At 1, a photo can be 6% larger than at zlib's default. */
static const int levels[] = {[EFFORT_FAST] = 1, [EFFORT_NORMAL] = 2, [EFFORT_BEST] = 9};

static void set_tag(TIFF *tiff, uint32_t tag, struct bytes content)
{
    if (content.size > 0)
        TIFFSetField(tiff, tag, (uint32_t)content.size, content.data);
}

static void describe_metadata(TIFF *tiff, const struct metadata *kept, int index)
{
    if (kept->density.x > 0) {
        TIFFSetField(tiff, TIFFTAG_XRESOLUTION, (double)kept->density.x);
        TIFFSetField(tiff, TIFFTAG_YRESOLUTION, (double)kept->density.y);
        TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    }
    set_tag(tiff, TIFFTAG_ICCPROFILE, kept->icc);
    if (index == 0) {
        set_tag(tiff, TIFFTAG_XMLPACKET, kept->xmp);
        set_tag(tiff, TIFFTAG_RICHTIFFIPTC, kept->iptc);
    }
}

/* How a page's samples are stored. */
enum packing {
    PACKING_SAMPLES,
    PACKING_FAX, /* One bit a pixel, in Group 4. */
    PACKING_DEFLATED_BITS
};

static void describe_pixels(TIFF *tiff, struct image image, enum packing packing, int strip_rows,
                            enum effort effort)
{
    const bool bilevel = packing != PACKING_SAMPLES;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, image.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, image.height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, bilevel ? 1 : 8 * (int)sample_bytes(image.sample));
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, bilevel ? 1 : image.channels);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, strip_rows);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 bilevel               ? PHOTOMETRIC_MINISWHITE
                 : image.channels >= 3 ? PHOTOMETRIC_RGB
                                       : PHOTOMETRIC_MINISBLACK);
    if (channels_have_alpha(image.channels))
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(uint16_t){EXTRASAMPLE_UNASSALPHA});
    TIFFSetField(tiff, TIFFTAG_COMPRESSION,
                 packing == PACKING_FAX ? COMPRESSION_CCITTFAX4 : COMPRESSION_ADOBE_DEFLATE);
    if (packing != PACKING_FAX)
        TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, max_int(levels[effort], bilevel ? BITS_LEVEL : 0));
    if (image.sample == SAMPLE_FLOAT) /* Many readers lack the predictor for floats. */
        TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
    else if (!bilevel)
        TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
}

static void describe_page(TIFF *tiff, const struct encoding *encoding, int index)
{
    if (encoding->frame_count > 1) {
        TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_PAGE);
        TIFFSetField(tiff, TIFFTAG_PAGENUMBER, index, encoding->frame_count);
    }
    describe_metadata(tiff, &encoding->metadata, index);
}

static size_t packed_row_bytes(struct image image, enum packing packing)
{
    return packing == PACKING_SAMPLES ? shape_row_bytes(image_shape(image))
                                      : (size_t)divide_up(image.width, 8);
}

static bool write_strip(TIFF *tiff, uint32_t index, struct image rows, enum packing packing,
                        uint8_t *strip)
{
    const size_t stride = packed_row_bytes(rows, packing), size = stride * (size_t)rows.height;
    if (packing == PACKING_SAMPLES) {
        image_copy(
            (struct image){strip, stride, rows.width, rows.height, rows.channels, rows.sample},
            rows);
    } else {
        for (int y = 0; y < rows.height; y++)
            bilevel_pack_row(rows, y, strip + stride * (size_t)y);
        for (size_t i = 0; i < size; i++) /* In a fax, white is 0. */
            strip[i] = (uint8_t)~strip[i];
    }
    return TIFFWriteEncodedStrip(tiff, index, strip, (tmsize_t)size) >= 0;
}

static struct image rows_of(struct image image, int top, int count)
{
    image.pixels = image_row(image, top);
    image.height = min_int(count, image.height - top);
    return image;
}

static size_t trial_size(struct image rows, enum packing packing, uint8_t *strip)
{
    struct buffer out = {0};
    struct tiff_file file = {.out = &out};
    TIFF *tiff = tiff_open(&file);
    if (tiff) {
        describe_pixels(tiff, rows, packing, rows.height, EFFORT_NORMAL);
        write_strip(tiff, 0, rows, packing, strip);
    }
    const size_t size = out.size;
    if (tiff)
        TIFFClose(tiff);
    buffer_free(&out);
    return size;
}

/* Group 4 is what programs for documents expect, but it makes a dithered picture larger. */
static enum packing choose_packing(const struct encoding *encoding, struct image image,
                                   uint8_t *strip)
{
    if (encoding->options.plain_samples ||
        (image.channels > 1 && encoding->metadata.icc.size > 0) || !image_is_bilevel(image))
        return PACKING_SAMPLES;
    const int count = clamp_int(TRIAL_BYTES / divide_up(image.width, 8), 1, image.height);
    const struct image middle = rows_of(image, (image.height - count) / 2, count);
    return 2 * trial_size(middle, PACKING_FAX, strip) <=
                   3 * trial_size(middle, PACKING_DEFLATED_BITS, strip)
               ? PACKING_FAX
               : PACKING_DEFLATED_BITS;
}

static bool write_page(TIFF *tiff, const struct encoding *encoding, int index, uint8_t *strip)
{
    const struct image image = encoding->frames[index];
    const enum packing packing = choose_packing(encoding, image, strip);
    const int strip_rows = (int)max_size(STRIP_BYTES / packed_row_bytes(image, packing), 1);
    describe_pixels(tiff, image, packing, strip_rows, encoding->options.effort);
    describe_page(tiff, encoding, index);
    for (int y = 0; y < image.height; y += strip_rows)
        if (!deadline_allows(encoding->deadline, encoding->error) ||
            !write_strip(tiff, (uint32_t)(y / strip_rows), rows_of(image, y, strip_rows), packing,
                         strip))
            return false;
    return TIFFWriteDirectory(tiff);
}

static size_t largest_strip(const struct encoding *encoding)
{
    size_t size = STRIP_BYTES;
    for (int i = 0; i < encoding->frame_count; i++)
        size = max_size(size, shape_stride(image_shape(encoding->frames[i])));
    return size;
}

static bool takes(const struct encoding *encoding, struct needs *needs)
{
    const size_t fax_runs = 16 * (size_t)encoding->frames[0].width;
    /* Our strip, libtiff's copy for the predictor, its output, and the compressor's tables. */
    needs->heap = 3 * largest_strip(encoding) + (1 << 20) + fax_runs +
                  metadata_file_bytes(encoding->metadata);
    needs->file = encoding_bytes(encoding) / 100 * 101 +
                  (size_t)(encoding->frame_count - 1) * encoding->metadata.icc.size;
    needs->ms =
        megapixels(encoding_pixels(encoding) * sample_bytes(encoding->frames[0].sample)) * 20;
    return true;
}

static enum verdict encode(const struct encoding *encoding)
{
    uint8_t *strip = pool_alloc_raw(encoding->pool, largest_strip(encoding), encoding->error);
    if (!strip)
        return VERDICT_FAILED;

    /* The EXIF's values go right after the header, where their offsets point. */
    const struct bytes exif = encoding->metadata.exif, values = bytes_from(exif, HEADER_BYTES);
    struct tiff_file file = {.out = encoding->out,
                             .big_endian = bytes_match(exif, 0, LITERAL("MM"))};
    TIFF *tiff = tiff_open(&file);
    bool ok = tiff && (values.size == 0 || TIFFGetWriteProc(tiff)(&file, (void *)values.data,
                                                                  (tmsize_t)values.size) > 0);
    for (int i = 0; ok && i < encoding->frame_count; i++)
        ok = write_page(tiff, encoding, i, strip);
    if (tiff)
        TIFFClose(tiff);
    if (!ok && deadline_allows(encoding->deadline, encoding->error))
        encoding_failed(encoding, file.complaint);
    return done_or_failed(ok && exif_join_tiff(exif, encoding->out, encoding->error));
}

const struct encoder tiff_encoder = {.name = "libtiff", .takes = takes, .start = encode};
