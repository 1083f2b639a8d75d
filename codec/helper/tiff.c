/*
 * libtiff's RGBA interface knows every colour model, but premultiplies alpha, truncates 16 bits,
 * ignores CMYK profiles and tints Lab. So it gets only what cannot be copied directly: palettes,
 * YCbCr and rarities.
 */
#include <lcms2.h>
#include <math.h>
#include <stdlib.h>

#include "codec/helper/helper.h"
#include "codec/metadata.h"
#include "codec/tiff_file.h"

enum {
    MAX_PIXEL_BYTES = 64,
    SPARE_BLOCK_BYTES = 16 << 20 /* A small image may have tiles of the usual size. */
};

struct layout {
    uint16_t depth, samples, format, photometric;
    bool planar;
    bool direct;          /* Else through the RGBA interface. */
    uint16_t *palette[3]; /* Only beside alpha, which the RGBA interface would drop. */
    struct page page;
};

static uint16_t short_field(TIFF *tiff, uint32_t tag, uint16_t fallback)
{
    TIFFGetField(tiff, tag, &fallback);
    return fallback;
}

static uint32_t long_field(TIFF *tiff, uint32_t tag, uint32_t fallback)
{
    TIFFGetField(tiff, tag, &fallback);
    return fallback;
}

/* 0 for a model that cannot be copied directly. */
static int color_count(const struct layout *layout)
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

static struct layout read_layout(TIFF *tiff)
{
    struct layout layout = {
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

    if (layout.photometric == PHOTOMETRIC_PALETTE && layout.samples == 2 && layout.depth == 8 &&
        !layout.planar)
        TIFFGetField(tiff, TIFFTAG_COLORMAP, &layout.palette[0], &layout.palette[1],
                     &layout.palette[2]);

    const int colors = color_count(&layout);
    const bool is_float =
        layout.format == SAMPLEFORMAT_IEEEFP && (layout.depth == 16 || layout.depth == 32);
    layout.direct = colors > 0 && layout.samples >= colors &&
                    (is_float || (layout.format == SAMPLEFORMAT_UINT && layout.depth <= 16));

    const int extra = layout.direct && layout.samples > colors ? first_extra_sample(tiff)
                                                               : EXTRASAMPLE_UNSPECIFIED;
    unsigned flags = PAGE_LOSSLESS | (extra == EXTRASAMPLE_ASSOCALPHA ? PAGE_PREMULTIPLIED : 0);
    if (layout.depth > 8)
        flags |= layout.direct ? PAGE_WIDE : PAGE_ROUNDED;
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

static tmsize_t block_size(TIFF *tiff)
{
    return TIFFIsTiled(tiff) ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
}

static bool check_supported(const struct reading *reading, TIFF *tiff, const struct layout *layout)
{
    uint16_t count;
    void *values;
    char reason[1024];
    if (TIFFGetField(tiff, TIFFTAG_DNGVERSION, &values) ||
        (is_preview(tiff) && TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &values)))
        return reading_unsupported(reading, "camera raw data");
    if (block_size(tiff) >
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
        const struct layout layout = read_layout(tiff);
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

static float half_float(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size =
        exponent ? ldexpf((float)(1024 + fraction), exponent - 25) : ldexpf((float)fraction, -24);
    return bits >> 15 ? -size : size;
}

static uint32_t scale_float(float sample)
{
    return sample > 0 ? (sample < 1 ? (uint32_t)(sample * 65535 + 0.5f) : 65535) : 0;
}

/* Any sample, on a scale of 0 to 65535. */
static uint32_t read_sample(const struct layout *layout, const uint8_t *row, size_t index)
{
    if (layout->depth == 8)
        return row[index] * 257U;
    if (layout->depth == 16) {
        uint16_t sample;
        memcpy(&sample, row + 2 * index, sizeof sample);
        return layout->format == SAMPLEFORMAT_IEEEFP ? scale_float(half_float(sample)) : sample;
    }
    if (layout->depth == 32) {
        float sample;
        memcpy(&sample, row + 4 * index, sizeof sample);
        return scale_float(sample);
    }
    const size_t bit = index * layout->depth;
    if (layout->depth == 1)
        return (row[bit / 8] >> (7 - bit % 8) & 1) * 65535U;
    const uint32_t maximum = (1U << layout->depth) - 1;
    const uint32_t sample = load_be32(row + bit / 8) >> (32 - layout->depth - bit % 8) & maximum;
    return (sample * 65535 + maximum / 2) / maximum;
}

/* Makes 0 black where it was white, and Lab's signed a and b unsigned. */
static uint32_t flipped_bits(const struct layout *layout, int channel)
{
    if (layout->photometric == PHOTOMETRIC_CIELAB && (channel == 1 || channel == 2))
        return layout->depth == 8 ? 0x8080 : 0x8000;
    return layout->photometric == PHOTOMETRIC_MINISWHITE && channel == 0 ? 0xffff : 0;
}

/* Copies `width` pixels of a strip or a tile. If planar, it holds only the channel `plane`. */
static void copy_row(const struct layout *layout, int plane, const uint8_t *from, uint8_t *to,
                     int width)
{
    const bool wide = layout->page.flags & PAGE_WIDE;
    const int channels = page_storage(layout->page, NO_REDUCTION).channels >> wide;
    const int step = layout->planar ? 1 : layout->samples;
    if (layout->palette[0]) {
        for (int x = 0; x < width; x++, from += 2)
            for (int c = 0; c < channels; c++)
                *to++ = c < 3 ? (uint8_t)(layout->palette[c][from[0]] >> 8) : from[1];
        return;
    }
    if (step == channels && layout->depth == 8 << wide && layout->format == SAMPLEFORMAT_UINT &&
        flipped_bits(layout, 0) == 0 && flipped_bits(layout, 1) == 0) {
        memcpy(to, from, (size_t)width * (size_t)channels << wide);
        return;
    }
    for (int c = plane; c < (layout->planar ? plane + 1 : channels); c++) {
        const uint32_t flip = flipped_bits(layout, c);
        for (int x = 0; x < width; x++) {
            const uint32_t sample = read_sample(layout, from, (size_t)x * step + c - plane) ^ flip;
            if (wide)
                ((uint16_t *)to)[x * channels + c] = (uint16_t)sample;
            else
                to[x * channels + c] = (uint8_t)((sample + 128) / 257);
        }
    }
}

/* A strip is read as a tile that is as wide as the image. */
static bool read_plane(TIFF *tiff, const struct layout *layout, int plane, uint8_t *block,
                       struct image image)
{
    const bool tiled = TIFFIsTiled(tiff);
    const size_t width = (size_t)image.width, height = (size_t)image.height;
    const size_t across = tiled ? long_field(tiff, TIFFTAG_TILEWIDTH, 1) : width;
    const size_t down =
        long_field(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, UINT32_MAX);
    const size_t stride = (size_t)(tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff));
    for (size_t top = 0; top < height; top += down) {
        for (size_t left = 0; left < width; left += across) {
            const tmsize_t size =
                tiled ? TIFFReadTile(tiff, block, left, top, 0, plane)
                      : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block, -1);
            if (size < 0)
                return false;
            for (size_t y = 0; y < min_size(down, height - top); y++)
                copy_row(layout, plane, block + y * stride,
                         image_row(image, (int)(top + y)) + left * (size_t)image.channels,
                         (int)min_size(across, width - left));
        }
    }
    return true;
}

static bool convert_lab(struct page page, struct image image)
{
    const cmsUInt32Number storage = CHANNELS_SH(3) | BYTES_SH(page.flags & PAGE_WIDE ? 2 : 1) |
                                    EXTRA_SH(page.frame.shape.channels - 3);
    cmsHPROFILE lab = cmsCreateLab4Profile(NULL), srgb = cmsCreate_sRGBProfile();
    cmsHTRANSFORM transform = cmsCreateTransform(lab, COLORSPACE_SH(PT_Lab) | storage, srgb,
                                                 COLORSPACE_SH(PT_RGB) | storage,
                                                 INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE);
    cmsCloseProfile(lab);
    cmsCloseProfile(srgb);
    if (!transform)
        return false;
    for (int y = 0; y < image.height; y++)
        cmsDoTransform(transform, image_row(image, y), image_row(image, y), image.width);
    cmsDeleteTransform(transform);
    return true;
}

static bool read_directly(TIFF *tiff, const struct layout *layout, struct image image)
{
    const tmsize_t size = block_size(tiff);
    uint8_t *block = size > 0 ? calloc(1, (size_t)size + sizeof(uint32_t)) : NULL;
    const int planes = !layout->planar ? 1 : image.channels / (layout->depth > 8 ? 2 : 1);
    bool ok = block != NULL;
    for (int plane = 0; ok && plane < planes; plane++)
        ok = read_plane(tiff, layout, plane, block, image);
    free(block);
    return (layout->photometric != PHOTOMETRIC_CIELAB || convert_lab(layout->page, image)) && ok;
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
        const struct layout layout = read_layout(tiff);
        if (!(layout.direct ? read_directly(tiff, &layout, pages[i])
                            : read_as_rgba(tiff, pages[i])))
            ok = reading_incomplete(reading, file.complaint);
    }
    TIFFClose(tiff);
    return ok;
}

const struct reader tiff_reader = {probe, decode};
