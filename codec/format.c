#include "codec/format.h"

#include "config.h"

/* clang-format off */
const struct format_traits formats[FORMAT_COUNT] = {
    /*                name    alias   ending  media type                 read       write      alpha  frames */
    [FORMAT_JPEG] = {"jpeg", "jpg",  "jpg",  "image/jpeg",              true,      true,      false, false},
    [FORMAT_PNG]  = {"png",  NULL,   "png",  "image/png",               true,      true,      true,  false},
    [FORMAT_WEBP] = {"webp", NULL,   "webp", "image/webp",              HAVE_WEBP, HAVE_WEBP, true,  true},
    [FORMAT_AVIF] = {"avif", NULL,   "avif", "image/avif",              HAVE_AVIF, HAVE_AVIF, true,  false},
    [FORMAT_TIFF] = {"tiff", "tif",  "tiff", "image/tiff",              HAVE_TIFF, HAVE_TIFF, true,  true},
    [FORMAT_BMP]  = {"bmp",  NULL,   "bmp",  "image/bmp",               true,      true,      true,  false},
    [FORMAT_TGA]  = {"tga",  NULL,   "tga",  "image/x-tga",             true,      true,      true,  false},
    [FORMAT_PNM]  = {"pnm",  NULL,   "pnm",  "image/x-portable-anymap", true,      true,      false, false},
    [FORMAT_GIF]  = {"gif",  NULL,   "gif",  "image/gif",               HAVE_GIF,  HAVE_GIF,  true,  true},
    [FORMAT_HEIC] = {"heic", "heif", "heic", "image/heic",              HAVE_HEIC, false,     true,  false},
};
/* clang-format on */
