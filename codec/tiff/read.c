/*
 * libtiff's RGBA interface knows every colour model, but premultiplies alpha, truncates 16 bits,
 * ignores CMYK profiles and tints Lab. So it gets only what cannot be copied directly: YCbCr and
 * rarities.
 */
#include <stdlib.h>

#include "codec/metadata/metadata.h"
#include "codec/reader.h"
#include "codec/tiff/read.h"

enum {
    MAX_PIXEL_BYTES = 64,
    SPARE_BLOCK_BYTES = 16 << 20 /* A small image may have tiles of the usual size. */
};

/* 0 for a model that cannot be copied directly. */
static int color_count(const struct tiff_layout *layout)
{
    switch (layout->photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
        return 1;
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_CIELAB:
        return 3;
    case PHOTOMETRIC_SEPARATED:
        return 4;
    default:
        return layout->palette[0] ? 1 : 0;
    }
}

/* Programs that leave the tag out mean plain alpha. */
static int first_extra_sample(TIFF *tiff)
{
    uint16_t count = 0, *kinds = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count > 0 ? kinds[0] : EXTRASAMPLE_UNASSALPHA;
}

static struct tiff_layout read_layout(TIFF *tiff, const struct header *header)
{
    struct tiff_layout layout = {
        .depth = short_field(tiff, TIFFTAG_BITSPERSAMPLE, 1),
        .samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1),
        .format = short_field(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
        .planar = short_field(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE,
    };
    layout.photometric = short_field(
        tiff, TIFFTAG_PHOTOMETRIC, layout.samples >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (layout.photometric == PHOTOMETRIC_YCBCR && !layout.planar &&
        short_field(tiff, TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG &&
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        layout.photometric = PHOTOMETRIC_RGB;

    if (layout.photometric == PHOTOMETRIC_PALETTE && layout.format == SAMPLEFORMAT_UINT &&
        (layout.samples == 1 ? layout.depth > 0 && 8 % layout.depth == 0
                             : layout.samples == 2 && layout.depth == 8 && !layout.planar))
        TIFFGetField(tiff, TIFFTAG_COLORMAP, &layout.palette[0], &layout.palette[1],
                     &layout.palette[2]);

    const int colors = color_count(&layout);
    const bool is_float =
        layout.format == SAMPLEFORMAT_IEEEFP && (layout.depth == 16 || layout.depth == 32);
    layout.direct = colors > 0 && layout.depth > 0 && layout.samples >= colors &&
                    (is_float || (layout.format == SAMPLEFORMAT_UINT && layout.depth <= 16));

    const int extra = layout.direct && layout.samples > colors ? first_extra_sample(tiff)
                                                               : EXTRASAMPLE_UNSPECIFIED;
    unsigned flags = PAGE_LOSSLESS | (extra == EXTRASAMPLE_ASSOCALPHA ? PAGE_PREMULTIPLIED : 0);
    const bool converted = header->icc.size > 0 || extra == EXTRASAMPLE_ASSOCALPHA ||
                           layout.photometric == PHOTOMETRIC_CIELAB || colors == 4;
    flags |= page_depth_flags(layout.depth, layout.direct && converted);
    if (layout.direct && colors == 4)
        flags |= PAGE_CMYK;
    layout.page = page_of(
        long_field(tiff, TIFFTAG_IMAGEWIDTH, 0), long_field(tiff, TIFFTAG_IMAGELENGTH, 0),
        (colors == 1 && !layout.palette[0] ? 1 : 3) + (extra != EXTRASAMPLE_UNSPECIFIED), flags);
    layout.page.frame.orientation = clamp_int(short_field(tiff, TIFFTAG_ORIENTATION, 1), 1, 8);
    return layout;
}

static bool is_preview(TIFF *tiff)
{
    return long_field(tiff, TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

static bool next_page(TIFF *tiff)
{
    while (TIFFReadDirectory(tiff))
        if (!is_preview(tiff))
            return true;
    return false;
}

static bool check_supported(const struct reading *reading, TIFF *tiff,
                            const struct tiff_layout *layout)
{
    uint16_t count;
    void *values;
    char reason[1024];
    if (TIFFGetField(tiff, TIFFTAG_DNGVERSION, &values) ||
        (is_preview(tiff) && TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &values)))
        return reading_unsupported(reading, "camera raw data");
    if (tiff_block_size(tiff) >
        SPARE_BLOCK_BYTES + MAX_PIXEL_BYTES * (double)shape_pixels(layout->page.frame.shape))
        return reading_damaged(reading, "its strips or tiles are far larger than the image");
    if (!TIFFIsCODECConfigured(short_field(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE)))
        return reading_unsupported(reading, "this compression");
    if (!layout->direct && (layout->format == SAMPLEFORMAT_INT ||
                            (layout->photometric == PHOTOMETRIC_PALETTE && layout->samples > 1) ||
                            !TIFFRGBAImageOK(tiff, reason)))
        return reading_unsupported(reading, "this colour model or sample type");
    return true;
}

static bool keep_field(const struct reading *reading, TIFF *tiff, uint32_t tag, struct bytes *kept)
{
    uint32_t size;
    void *data;
    return !TIFFGetField(tiff, tag, &size, &data) || header_keep_tag(reading, data, size, kept);
}

static bool describe(const struct reading *reading, TIFF *tiff, struct header *header)
{
    if (!keep_field(reading, tiff, TIFFTAG_ICCPROFILE, &header->icc) ||
        !keep_field(reading, tiff, TIFFTAG_XMLPACKET, &header->xmp) ||
        (reading->options->keep_metadata &&
         !exif_for_output(reading->file, reading->pool, &header->exif, reading->error)))
        return false;
    for (;;) {
        const struct tiff_layout layout = read_layout(tiff, header);
        const bool wanted = header->page_count == 0 || reading->options->all_frames;
        if ((wanted && !check_supported(reading, tiff, &layout)) ||
            !header_add_page(reading, header, layout.page))
            return false;
        if (TIFFLastDirectory(tiff))
            return true;
        if (!next_page(tiff))
            return !reading->options->all_frames || is_preview(tiff) ||
                   reading_incomplete(reading, "pages are missing");
    }
}

static bool probe(const struct reading *reading, struct header *header)
{
    header_name_decoder(header, "libtiff");
    struct tiff_file file = {.content = reading->file};
    TIFF *tiff = tiff_open(&file);
    if (!tiff)
        return reading_damaged(reading, file.complaint);
    const bool ok = describe(reading, tiff, header);
    TIFFClose(tiff);
    return ok;
}

static bool read_as_rgba(TIFF *tiff, struct image image)
{
    const size_t count = shape_pixels(image_shape(image));
    uint32_t *raster = calloc(count, sizeof *raster);
    if (!raster)
        return false;
    /* Asking for the stored orientation leaves the turn to the operations. */
    const bool ok = TIFFReadRGBAImageOriented(tiff, image.width, image.height, raster,
                                              short_field(tiff, TIFFTAG_ORIENTATION, 1), 1);
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        TIFFSwabArrayOfLong(raster, (tmsize_t)count);
    image_copy(image, (struct image){(uint8_t *)raster, sizeof *raster * (size_t)image.width,
                                     image.width, image.height, 4});
    free(raster);
    return ok;
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    (void)reduction;
    struct tiff_file file = {.content = reading->file};
    TIFF *tiff = tiff_open(&file);
    if (!tiff)
        return reading_damaged(reading, file.complaint);
    bool ok = true;
    for (int i = 0; ok && i < header->page_count && (i == 0 || next_page(tiff)); i++) {
        const struct tiff_layout layout = read_layout(tiff, header);
        if (!(layout.direct ? tiff_read_samples(tiff, reading->file, &layout, pages[i])
                            : read_as_rgba(tiff, pages[i])))
            ok = reading_incomplete(reading, file.complaint);
    }
    TIFFClose(tiff);
    return ok;
}

const struct reader tiff_reader = {probe, decode};
