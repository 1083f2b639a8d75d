#include "codec/reader.h"
#include "codec/svg/root.h"
#include "config.h"

extern const struct reader svg_reader IN_HELPER;

static bool recognizes(struct bytes file)
{
    uint8_t room[SVG_OPENING_BYTES];
    return svg_root(svg_opening(file, room)).data != NULL;
}

const struct format svg_format = {
    .name = "svg",
    .alias = "svgz",
    .extension = "svg",
    .media_type = "image/svg+xml",
    .recognizes = recognizes,
    .readable = HAVE_SVG,
    .reader = &svg_reader,
    .reader_ms = 5,
    .helper = "rasterd-svg",
    .is_document = true,
    .heeds_scale = true,
    .successor = &png_format,
};
