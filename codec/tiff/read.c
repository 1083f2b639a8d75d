/*
 * libtiff's RGBA interface knows every colour model, but premultiplies alpha, truncates 16 bits,
 * ignores CMYK profiles and tints Lab. So it gets only what cannot be copied directly: YCbCr and
 * rarities.
 */
#include <math.h>
#include <stdlib.h>

#include "codec/metadata/metadata.h"
#include "codec/reader.h"
#include "codec/tiff/read.h"

enum {
    MAX_PIXEL_BYTES = 64,
    CODEC_STATE_BYTES = 1 << 20,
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

/* Pixels to any unit. */
static struct density read_resolution(TIFF *tiff)
{
    struct density resolution = {0};
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &resolution.x);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &resolution.y);
    return resolution;
}

static struct density read_density(TIFF *tiff)
{
    const struct density resolution = read_resolution(tiff);
    const int unit = short_field(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    return density_of(resolution.x, resolution.y,
                      unit == RESUNIT_CENTIMETER ? CENTIMETERS_PER_INCH : unit == RESUNIT_INCH);
}

/* Resolutions that differ by under a hundredth have only been rounded. */
static float read_pixel_aspect(TIFF *tiff)
{
    const struct density resolution = read_resolution(tiff);
    const float aspect = resolution.x > 0 ? resolution.y / resolution.x : 0;
    const bool plausible = aspect * MAX_PIXEL_ASPECT >= 1 && aspect <= MAX_PIXEL_ASPECT;
    return plausible && fabsf(aspect - 1) >= 0.01f ? aspect : 0;
}

static struct tiff_layout read_layout(const struct reading *reading, TIFF *tiff,
                                      const struct header *header)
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
    /* Lab has no agreed scale in floats. */
    const bool is_float = layout.format == SAMPLEFORMAT_IEEEFP &&
                          (layout.depth == 16 || layout.depth == 32) &&
                          layout.photometric != PHOTOMETRIC_CIELAB;
    layout.direct = colors > 0 && layout.depth > 0 && layout.samples >= colors &&
                    (is_float || (layout.format == SAMPLEFORMAT_UINT && layout.depth <= 16));

    const int extra = layout.direct && layout.samples > colors ? first_extra_sample(tiff)
                                                               : EXTRASAMPLE_UNSPECIFIED;
    unsigned flags = PAGE_LOSSLESS | (extra == EXTRASAMPLE_ASSOCALPHA ? PAGE_PREMULTIPLIED : 0);
    const bool converted = header->icc.size > 0 || extra == EXTRASAMPLE_ASSOCALPHA ||
                           layout.photometric == PHOTOMETRIC_CIELAB || colors == 4;
    if (layout.direct && is_float && colors < 4)
        flags |= PAGE_FLOAT;
    else if (layout.direct)
        flags |= page_depth_flags(reading, layout.depth, converted);
    if (layout.direct && colors == 4)
        flags |= PAGE_CMYK;
    layout.page = page_of(
        long_field(tiff, TIFFTAG_IMAGEWIDTH, 0), long_field(tiff, TIFFTAG_IMAGELENGTH, 0),
        (colors == 1 && !layout.palette[0] ? 1 : 3) + (extra != EXTRASAMPLE_UNSPECIFIED), flags);
    layout.page.frame.orientation = clamp_int(short_field(tiff, TIFFTAG_ORIENTATION, 1), 1, 8);
    layout.page.frame.pixel_aspect = read_pixel_aspect(tiff);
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

/* The file's first directory is its EXIF too. */
static bool read_metadata(const struct reading *reading, TIFF *tiff, struct header *header)
{
    header->density = read_density(tiff);
    if (exif_read(reading->file).adobe_rgb)
        header->calibration = ADOBE_RGB;
    if (!keep_field(reading, tiff, TIFFTAG_ICCPROFILE, &header->icc))
        return false;
    if (!reading->options->keep_metadata && !reading->options->describe)
        return true;

    struct carrier carrier = {.pool = reading->pool, .error = reading->error};
    struct bytes resources = {0};
    if (!keep_field(reading, tiff, TIFFTAG_XMLPACKET, &header->xmp) ||
        !keep_field(reading, tiff, TIFFTAG_RICHTIFFIPTC, &header->iptc) ||
        !keep_field(reading, tiff, TIFFTAG_PHOTOSHOP, &resources) ||
        !exif_for_output(reading->file, &carrier, &header->exif))
        return false;
    const struct bytes iptc = photoshop_find_iptc(resources, &carrier.left_out);
    if (header->iptc.size == 0)
        header->iptc = iptc;
    header->left_out = carrier.left_out;
    return true;
}

/* What libtiff and our own code allocate to decode the current page. */
static size_t decoder_bytes(const struct reading *reading, TIFF *tiff,
                            const struct tiff_layout *layout)
{
    const int compression = short_field(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    const bool streams = compression <= COMPRESSION_LZW || compression == COMPRESSION_PACKBITS ||
                         compression == COMPRESSION_ADOBE_DEFLATE ||
                         compression == COMPRESSION_DEFLATE;
    const size_t block = (size_t)tiff_block_size(tiff);
    const struct shape shape = layout->page.frame.shape;
    const size_t columns = max_size((size_t)shape.width, long_field(tiff, TIFFTAG_TILEWIDTH, 0));
    const size_t blocks = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);

    /* Copies of tags and coded data, the table of blocks, and a fax's runs. */
    size_t bytes = CODEC_STATE_BYTES + 2 * reading->file.size + 16 * blocks + 16 * columns;
    /* Other codecs keep a window, coefficients or a picture of their own. */
    bytes += block * (streams ? 1 : 5);
    /* The RGBA interface has a raster, and a block for each plane. */
    return layout->direct ? bytes : bytes + 4 * shape_pixels(shape) + 4 * block;
}

/* Notes the page's profile in `profiles`, unless it has none or that of the first page. */
static bool note_page_profile(const struct reading *reading, TIFF *tiff,
                              const struct header *header, struct buffer *profiles,
                              struct page *page)
{
    uint32_t size;
    void *icc;
    const bool tagged = TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &icc);
    if (!tagged && header->icc.size > 0)
        page->flags |= PAGE_UNTAGGED;
    if (!tagged || header->page_count == 0 ||
        (size == header->icc.size && memcmp(icc, header->icc.data, size) == 0))
        return true;
    const uint8_t *known =
        profiles->size > 0 ? memmem(profiles->data, profiles->size, icc, size) : NULL;
    page->icc_start = (uint32_t)(known ? (size_t)(known - profiles->data) : profiles->size);
    page->icc_size = size;
    return known || profiles->size > MAX_TAG_BYTES ||
           buffer_append(profiles, icc, size, reading->error);
}

/* Pages do not build on each other, so those before the one asked for are passed over. */
static int skip_pages(const struct reading *reading, TIFF *tiff)
{
    int count = 0;
    while (count + 1 < reading->options->page && !TIFFLastDirectory(tiff) && next_page(tiff))
        count++;
    return count;
}

static bool list_pages(const struct reading *reading, TIFF *tiff, struct header *header,
                       struct buffer *profiles)
{
    for (;;) {
        struct tiff_layout layout = read_layout(reading, tiff, header);
        const bool wanted = header_wants_page(reading, header);
        if ((wanted && !(check_supported(reading, tiff, &layout) &&
                         note_page_profile(reading, tiff, header, profiles, &layout.page))) ||
            !header_add_page(reading, header, layout.page))
            return false;
        if (wanted) {
            header->depth =
                max_int(header->depth, layout.palette[0] ? 8 : min_int(layout.depth, 64));
            header->decoder_bytes =
                max_size(header->decoder_bytes, decoder_bytes(reading, tiff, &layout));
        }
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
    header->stored_pages = skip_pages(reading, tiff);
    struct buffer profiles = {0};
    const bool ok = read_metadata(reading, tiff, header) &&
                    list_pages(reading, tiff, header, &profiles) &&
                    header_keep_tag(reading, profiles.data, profiles.size, &header->page_profiles);
    buffer_free(&profiles);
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
    skip_pages(reading, tiff);
    bool ok = true;
    for (int i = 0; ok && i < header->page_count && (i == 0 || next_page(tiff)); i++) {
        const struct tiff_layout layout = read_layout(reading, tiff, header);
        if (!(layout.direct ? tiff_read_samples(tiff, reading->file, &layout, pages[i])
                            : read_as_rgba(tiff, pages[i])))
            ok = reading_incomplete(reading, file.complaint);
    }
    TIFFClose(tiff);
    return ok;
}

const struct reader tiff_reader = {probe, decode};
