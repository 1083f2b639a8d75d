#include "codec/sniff.h"

#include <glib.h>

#include "codec/binary.h"
#include "image/portable.h"

struct signature {
    size_t offset;
    const char *bytes;
    size_t size;
    enum format format;
    const char *foreign; /* The name of a format that we do not read. */
};

#define OURS(offset, text, format)                                                                 \
    {                                                                                              \
        offset, text, sizeof(text) - 1, format, NULL                                               \
    }
#define FOREIGN(offset, text, name)                                                                \
    {                                                                                              \
        offset, text, sizeof(text) - 1, FORMAT_COUNT, name                                         \
    }

/* The first match counts. */
static const struct signature signatures[] = {
    OURS(0, "\xff\xd8\xff", FORMAT_JPEG),
    OURS(0, "\x89PNG", FORMAT_PNG),
    OURS(8, "WEBP", FORMAT_WEBP),
    OURS(0, "GIF87a", FORMAT_GIF),
    OURS(0, "GIF89a", FORMAT_GIF),
    FOREIGN(0, "II*\0\x10\0\0\0CR", "Canon raw"),
    OURS(0, "II*\0", FORMAT_TIFF),
    OURS(0, "MM\0*", FORMAT_TIFF),
    OURS(0, "II+\0", FORMAT_TIFF),
    OURS(0, "MM\0+", FORMAT_TIFF),
    OURS(0, "BM", FORMAT_BMP),
    FOREIGN(0, "%PDF-", "PDF"),
    FOREIGN(0, "%!PS", "PostScript"),
    FOREIGN(0, "\xff\x0a", "JPEG XL"),
    FOREIGN(4, "JXL \r\n", "JPEG XL"),
    FOREIGN(4, "jP  \r\n", "JPEG 2000"),
    FOREIGN(0, "\xff\x4f\xff\x51", "JPEG 2000"),
    FOREIGN(0, "II\xbc", "JPEG XR"),
    FOREIGN(0, "8BPS", "Photoshop PSD"),
    FOREIGN(0, "gimp xcf", "GIMP XCF"),
    FOREIGN(0, "\0\0\1\0", "Windows ICO"),
    FOREIGN(0, "icns", "Apple ICNS"),
    FOREIGN(0, "qoif", "QOI"),
    FOREIGN(0, "DDS ", "DDS"),
    FOREIGN(0, "v/1\1", "OpenEXR"),
    FOREIGN(0, "#?RADIANCE", "Radiance HDR"),
    FOREIGN(128, "DICM", "DICOM"),
    FOREIGN(0, "FUJIFILMCCD-RAW", "Fujifilm raw"),
    FOREIGN(0, "IIRO", "Olympus raw"),
    FOREIGN(0, "IIU\0", "Panasonic raw"),
    FOREIGN(4, "ftypcrx ", "Canon raw"),
    FOREIGN(4, "ftyp", "MP4 or QuickTime video"),
    FOREIGN(0, "\x1a\x45\xdf\xa3", "WebM or Matroska video"),
    FOREIGN(0, "PK\3\4", "a ZIP archive"),
    FOREIGN(0, "\x1f\x8b", "a gzip archive"),
    FOREIGN(0, "data:image/", "a data: URL"),
    FOREIGN(0, "/9j/", "a JPEG in base64"),
    FOREIGN(0, "iVBORw0K", "a PNG in base64"),
    FOREIGN(0, "http://", "a URL, which the server does not fetch"),
    FOREIGN(0, "https://", "a URL, which the server does not fetch"),
};

enum {
    SNIFFED_BYTES = 4096
};

static struct bytes opening(struct bytes file)
{
    return (struct bytes){file.data, min_size(file.size, SNIFFED_BYTES)};
}

static bool mentions(struct bytes file, const char *text)
{
    return file.size > 0 && memmem(file.data, opening(file).size, text, strlen(text));
}

/* AVIF and HEIC share a container, whose first box lists the "brands" that it follows. */
static bool has_brand(struct bytes file, const char *brands)
{
    if (!bytes_match(file, 4, LITERAL("ftyp")))
        return false;
    const size_t end = min_size(load_be32(file.data), opening(file).size);
    for (size_t at = 8; at + 4 <= end; at += 4)
        for (const char *brand = brands; *brand; brand += 4)
            if (memcmp(file.data + at, brand, 4) == 0)
                return true;
    return false;
}

static bool is_pnm(struct bytes file)
{
    return file.size >= 3 && file.data[0] == 'P' && file.data[1] >= '1' && file.data[1] <= '7' &&
           (g_ascii_isspace(file.data[2]) || file.data[2] == '#');
}

/* TGA has no signature, so its header has to make sense. */
static bool is_tga(struct bytes file)
{
    if (file.size < 18)
        return false;
    const int has_palette = file.data[1], type = file.data[2] & ~8, depth = file.data[16];
    return has_palette <= 1 && type >= 1 && type <= 3 && (has_palette || type != 1) &&
           load_le16(file.data + 12) > 0 && load_le16(file.data + 14) > 0 &&
           (depth == 8 || depth == 15 || depth == 16 || depth == 24 || depth == 32);
}

static struct signature identify(struct bytes file)
{
    if (has_brand(file, "avifavis"))
        return (struct signature){.format = FORMAT_AVIF};
    if (has_brand(file, "heicheixheimheishevchevxmif1msf1"))
        return (struct signature){.format = FORMAT_HEIC};
    for (const struct signature *it = signatures; it < signatures + COUNT_OF(signatures); it++)
        if (bytes_match(file, it->offset, (struct bytes){(const uint8_t *)it->bytes, it->size}))
            return *it;
    if (is_pnm(file))
        return (struct signature){.format = FORMAT_PNM};
    if (is_tga(file))
        return (struct signature){.format = FORMAT_TGA};

    const char *markup = mentions(file, "<html") ? "HTML" : mentions(file, "<svg") ? "SVG" : NULL;
    return (struct signature){.format = FORMAT_COUNT, .foreign = markup};
}

bool sniff_format(struct bytes file, enum format *format, struct error *error)
{
    const struct signature found = identify(file);
    *format = found.format;
    if (found.format != FORMAT_COUNT)
        return true;

    error_set(error, ERROR_UNSUPPORTED_FORMAT, "the upload is %s; send one of",
              found.foreign ? found.foreign : "in no known image format");
    for (int i = 0; i < FORMAT_COUNT; i++) {
        if (formats[i].readable) {
            g_strlcat(error->detail, i == 0 ? " " : ", ", sizeof error->detail);
            g_strlcat(error->detail, formats[i].name, sizeof error->detail);
        }
    }
    return false;
}

/* `-d NAME` sends the name, and `-d @NAME` drops every NUL, CR and LF: images are full of them. */
void sniff_curl_mistake(struct bytes file, struct error *error)
{
    if (error->code != ERROR_UNSUPPORTED_FORMAT && error->code != ERROR_DAMAGED_IMAGE &&
        error->code != ERROR_TOO_LARGE)
        return;
    const struct bytes start = opening(file);
    for (size_t i = 0; i < start.size; i++)
        if (start.data[i] == '\0' || start.data[i] == '\r' || start.data[i] == '\n')
            return;
    g_strlcat(error->detail, ". With curl, send the file as --data-binary @FILE, not with -d",
              sizeof error->detail);
}
