#include "codec/sniff.h"

#include <glib.h>

#include "codec/binary.h"
#include "image/portable.h"

/* How a format that we do not read can be told, so that the refusal can name it. */
struct signature {
    size_t offset;
    const char *bytes;
    size_t size;
    const char *name;
};

#define FOREIGN(offset, text, name)                                                                \
    {                                                                                              \
        offset, text, sizeof(text) - 1, name                                                       \
    }

/* The first match counts. */
static const struct signature foreign_signatures[] = {
    FOREIGN(0, "%!PS", "PostScript"),
    FOREIGN(4, "jP  \r\n", "JPEG 2000"),
    FOREIGN(0, "\xff\x4f\xff\x51", "JPEG 2000"),
    FOREIGN(0, "II\xbc", "JPEG XR"),
    FOREIGN(0, "8BPS", "Photoshop PSD"),
    FOREIGN(0, "gimp xcf", "GIMP XCF"),
    FOREIGN(0, "icns", "Apple ICNS"),
    FOREIGN(0, "\x93NUMPY", "a NumPy array"),
    FOREIGN(0, "qoif", "QOI"),
    FOREIGN(0, "DDS ", "DDS"),
    FOREIGN(0, "v/1\1", "OpenEXR"),
    FOREIGN(0, "#?RADIANCE", "Radiance HDR"),
    FOREIGN(128, "DICM", "DICOM"),
    FOREIGN(4, "ftyp", "MP4 or QuickTime video"),
    FOREIGN(0, "\x1a\x45\xdf\xa3", "WebM or Matroska video"),
    FOREIGN(0, "PK\3\4", "a ZIP archive"),
    FOREIGN(0, "\x1f\x8b", "a gzip archive"),
    FOREIGN(257, "ustar", "a tar archive"),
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

static const struct format *find_format(struct bytes file, bool by_guess)
{
    const struct format *const *format = formats;
    while (*format && ((*format)->lacks_signature != by_guess || !(*format)->recognizes ||
                       !(*format)->recognizes(file)))
        format++;
    return *format;
}

static const char *foreign_name(struct bytes file)
{
    for (size_t i = 0; i < COUNT_OF(foreign_signatures); i++) {
        const struct signature *it = &foreign_signatures[i];
        if (bytes_match(file, it->offset, (struct bytes){(const uint8_t *)it->bytes, it->size}))
            return it->name;
    }
    return NULL;
}

bool sniff_format(struct bytes file, const struct format **format, struct error *error)
{
    *format = find_format(file, false);
    if (!*format && !foreign_name(file))
        *format = find_format(file, true);
    if (*format)
        return true;

    const char *name = foreign_name(file) ?: mentions(file, "<html") ? "HTML" : NULL;
    error_set(error, ERROR_UNSUPPORTED_FORMAT, "the file is %s; send one of",
              name ?: "in no known image format");
    for (int i = 0; formats[i]; i++) {
        if (formats[i]->readable) {
            g_strlcat(error->detail, i == 0 ? " " : ", ", sizeof error->detail);
            g_strlcat(error->detail, formats[i]->name, sizeof error->detail);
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
    if (svg_format.recognizes(file)) /* It may well be a single line. */
        return;
    const struct bytes start = opening(file);
    for (size_t i = 0; i < start.size; i++)
        if (start.data[i] == '\0' || start.data[i] == '\r' || start.data[i] == '\n')
            return;
    g_strlcat(error->detail, ". With curl, send the file as --data-binary @FILE, not with -d",
              sizeof error->detail);
}

const struct format *sniff_upload(struct bytes file, struct error *error)
{
    const struct format *format;
    if (!sniff_format(file, &format, error))
        sniff_curl_mistake(file, error);
    return format;
}
