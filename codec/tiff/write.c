#include "codec/common/pixels.h"
#include "codec/tiff/file.h"
#include "codec/writer.h"

enum {
    STRIP_BYTES = 256 << 10
};

static void describe_page(TIFF *tiff, const struct writing *writing, int index, int strip_rows)
{
    const struct image image = writing->frames[index];
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, image.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, image.height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, image.channels);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, strip_rows);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC,
                 image.channels >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (channels_have_alpha(image.channels))
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(uint16_t){EXTRASAMPLE_UNASSALPHA});
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, 1);
    TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    if (writing->frame_count > 1) {
        TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_PAGE);
        TIFFSetField(tiff, TIFFTAG_PAGENUMBER, index, writing->frame_count);
    }
    const struct bytes xmp = writing->metadata.xmp;
    if (index == 0 && xmp.size > 0)
        TIFFSetField(tiff, TIFFTAG_XMLPACKET, (uint32_t)xmp.size, xmp.data);
}

static bool write_page(TIFF *tiff, const struct writing *writing, int index, uint8_t *strip)
{
    struct image rest = writing->frames[index];
    struct image packed = {strip, (size_t)rest.width * (size_t)rest.channels, rest.width, 0,
                           rest.channels};
    const int strip_rows = (int)max_size(STRIP_BYTES / packed.stride, 1);
    describe_page(tiff, writing, index, strip_rows);
    for (int y = 0; y < rest.height; y += strip_rows) {
        rest.pixels = image_row(writing->frames[index], y);
        packed.height = min_int(strip_rows, rest.height - y);
        image_copy(packed, rest);
        if (TIFFWriteEncodedStrip(tiff, (uint32_t)(y / strip_rows), strip,
                                  (tmsize_t)packed.stride * packed.height) < 0)
            return false;
    }
    return TIFFWriteDirectory(tiff);
}

bool write_tiff(const struct writing *writing)
{
    size_t strip_size = STRIP_BYTES;
    for (int i = 0; i < writing->frame_count; i++)
        strip_size = max_size(strip_size, shape_stride(image_shape(writing->frames[i])));
    uint8_t *strip = pool_alloc_raw(writing->pool, strip_size, writing->error);
    if (!strip)
        return false;

    struct tiff_file file = {.out = writing->out};
    TIFF *tiff = tiff_open(&file);
    bool ok = tiff != NULL;
    for (int i = 0; ok && i < writing->frame_count; i++)
        ok = write_page(tiff, writing, i, strip);
    if (tiff)
        TIFFClose(tiff);
    return ok || writing_failed(writing, file.complaint);
}
