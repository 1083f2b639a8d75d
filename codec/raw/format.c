#include "codec/metadata/metadata.h"
#include "codec/reader.h"
#include "config.h"

extern const struct reader raw_reader IN_HELPER;

/*
 * Canon's three, Fujifilm, Olympus, Panasonic, Minolta and Phase One. The others, and DNG, are TIFF
 * files that only their tags give away.
 */
static bool recognizes(struct bytes file)
{
    return bytes_match(file, 0, LITERAL("II*\0\x10\0\0\0CR")) ||
           bytes_match(file, 4, LITERAL("ftypcrx ")) || bytes_match(file, 6, LITERAL("HEAPCCDR")) ||
           bytes_match(file, 0, LITERAL("FUJIFILMCCD-RAW")) ||
           bytes_match(file, 0, LITERAL("IIRO")) || bytes_match(file, 0, LITERAL("IIRS")) ||
           bytes_match(file, 0, LITERAL("MMOR")) || bytes_match(file, 0, LITERAL("IIU\0")) ||
           bytes_match(file, 0, LITERAL("\0MRM")) ||
           (bytes_match(file, 8, LITERAL("IIII")) && bytes_match(file, 13, LITERAL("waR"))) ||
           bytes_match(file, 8, LITERAL("MMMMRaw")) || exif_is_of_camera_raw(file);
}

const struct format raw_format = {
    .name = "raw",
    .alias = "dng",
    .extension = "dng",
    .media_type = "image/x-dcraw",
    .recognizes = recognizes,
    .readable = HAVE_RAW,
    .reader = &raw_reader,
    .reader_ms = 30,
    .helper = "rasterd-raw",
    .heeds_scale = true,
};
