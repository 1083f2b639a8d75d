#include "codec/format.h"

#include "image/portable.h"

/* Each row names a `struct format`. Uploads are offered to them in this order. */
/* clang-format off */
#define EACH_FORMAT(X) \
    X(jpeg) \
    X(png) \
    X(webp) \
    X(avif) \
    X(raw) \
    X(tiff) \
    X(bmp) \
    X(tga) \
    X(pnm) \
    X(gif) \
    X(heic) \
    X(npy) \
    X(blurhash) \
    X(thumbhash) \
    X(jxl) \
    X(ico) \
    X(svg) \
    X(pdf)
/* clang-format on */

#define DECLARE(name) extern const struct format name##_format;
#define ADDRESS(name) &name##_format,

EACH_FORMAT(DECLARE)

const struct format *const formats[] = {EACH_FORMAT(ADDRESS) NULL};

_Static_assert(COUNT_OF(formats) - 1 <= MAX_FORMATS, "a set has a bit for each");

int format_index(const struct format *format)
{
    int index = 0;
    while (formats[index] != format)
        index++;
    return index;
}
