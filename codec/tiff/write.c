#include "codec/binary.h"
#include "codec/common/pixels.h"
#include "codec/encoding.h"
#include "codec/metadata/metadata.h"
#include "codec/tiff/file.h"

enum {
    STRIP_BYTES = 256 << 10,
    HEADER_BYTES = 8
};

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

static void describe_page(TIFF *tiff, const struct encoding *encoding, int index, int strip_rows)
{
    const struct image image = encoding->frames[index];
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, image.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, image.height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * (int)sample_bytes(image.sample));
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, image.channels);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, strip_rows);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 image.channels >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (channels_have_alpha(image.channels))
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(uint16_t){EXTRASAMPLE_UNASSALPHA});
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, 1);
    if (image.sample == SAMPLE_FLOAT) /* Many readers lack the predictor for floats. */
        TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
    else
        TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    if (encoding->frame_count > 1) {
        TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_PAGE);
        TIFFSetField(tiff, TIFFTAG_PAGENUMBER, index, encoding->frame_count);
    }
    describe_metadata(tiff, &encoding->metadata, index);
}

static bool write_page(TIFF *tiff, const struct encoding *encoding, int index, uint8_t *strip)
{
    struct image rest = encoding->frames[index];
    struct image packed = {
        strip, shape_row_bytes(image_shape(rest)), rest.width, 0, rest.channels, rest.sample};
    const int strip_rows = (int)max_size(STRIP_BYTES / packed.stride, 1);
    describe_page(tiff, encoding, index, strip_rows);
    for (int y = 0; y < rest.height; y += strip_rows) {
        rest.pixels = image_row(encoding->frames[index], y);
        packed.height = min_int(strip_rows, rest.height - y);
        image_copy(packed, rest);
        if (!deadline_allows(encoding->deadline, encoding->error) ||
            TIFFWriteEncodedStrip(tiff, (uint32_t)(y / strip_rows), strip,
                                  (tmsize_t)packed.stride * packed.height) < 0)
            return false;
    }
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
    /* Our strip, libtiff's copy for the predictor, its output, and the compressor's tables. */
    needs->heap = 3 * largest_strip(encoding) + (1 << 20) + metadata_file_bytes(encoding->metadata);
    needs->file = encoding_bytes(encoding) / 100 * 101 +
                  (size_t)(encoding->frame_count - 1) * encoding->metadata.icc.size;
    needs->ms =
        megapixels(encoding_pixels(encoding) * sample_bytes(encoding->frames[0].sample)) * 15;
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
