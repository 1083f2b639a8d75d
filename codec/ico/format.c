#include "codec/reader.h"
#include "config.h"

extern const struct reader ico_reader IN_HELPER;

/* The box that starts an MP4 or a HEIC can have a size that looks the same. */
static bool recognizes(struct bytes file)
{
    return bytes_match(file, 0, LITERAL("\0\0\1\0")) && !bytes_match(file, 4, LITERAL("ftyp")) &&
           !bytes_match(file, 4, LITERAL("\0\0"));
}

const struct format ico_format = {
    .name = "ico",
    .extension = "ico",
    .media_type = "image/vnd.microsoft.icon",
    .recognizes = recognizes,
    .readable = HAVE_ICO,
    .reader = &ico_reader,
    .reader_ms = 3,
    .successor = &png_format,
};
