/* EXIF is a TIFF structure: directories of 12-byte entries, whose longer values lie elsewhere. */
#pragma once

#include "codec/binary.h"

enum {
    HEADER_BYTES = 8,
    ENTRY_BYTES = 12,
    INLINE_BYTES = 4, /* A value this short stands in its entry. */
    TYPE_SHORT = 3,
    TYPE_LONG = 4,
    TYPE_RATIONAL = 5,
    TAG_INTEROPERABILITY_INDEX = 0x0001,
    TAG_SUBFILE_TYPE = 0x00fe,
    TAG_WIDTH = 0x0100,
    TAG_PHOTOMETRIC = 0x0106,
    TAG_MAKE = 0x010f,
    TAG_ORIENTATION = 0x0112,
    TAG_X_RESOLUTION = 0x011a,
    TAG_Y_RESOLUTION = 0x011b,
    TAG_RESOLUTION_UNIT = 0x0128,
    TAG_ARTIST = 0x013b,
    TAG_SUBDIRECTORIES = 0x014a,
    TAG_COPYRIGHT = 0x8298,
    TAG_EXIF_DIRECTORY = 0x8769,
    TAG_GPS_DIRECTORY = 0x8825,
    TAG_TIME_TAKEN = 0x9003,
    TAG_ZONE_TAKEN = 0x9011,
    TAG_MAKER_NOTES = 0x927c,
    TAG_COLOR_SPACE = 0xa001,
    TAG_INTEROPERABILITY_DIRECTORY = 0xa005,
    TAG_DNG_VERSION = 0xc612,
    SUBFILE_PREVIEW = 1,
    PHOTOMETRIC_MOSAIC = 32803,
    UNIT_INCH = 2,
    UNIT_CENTIMETER = 3,
    SPACE_SRGB = 1,
    SPACE_ADOBE_RGB = 2, /* Not in the standard, but some cameras write it. */
    SPACE_UNCALIBRATED = 0xffff
};

struct tiff {
    struct bytes bytes;
    bool big_endian;
};

struct entry {
    const uint8_t *raw;
    uint32_t tag, type;
    struct bytes value; /* Empty if it is out of bounds or of an unknown type. */
};

/* Numbers of 2 or 4 bytes, in the structure's byte order. */
uint32_t exif_load(const struct tiff *tiff, const uint8_t *at, size_t size);
void exif_store(const struct tiff *tiff, uint8_t *at, size_t size, size_t value);

/* False unless `exif`, with or without EXIF_PREFIX, starts as a TIFF file does. */
bool exif_open(struct bytes exif, struct tiff *tiff);

/* The whole entries of the directory whose offset stands at `pointer`. */
struct bytes exif_directory_at(const struct tiff *tiff, const uint8_t *pointer);

struct entry exif_entry_at(const struct tiff *tiff, const uint8_t *raw);

/* All zero if the directory lacks it. */
struct entry exif_find_entry(const struct tiff *tiff, struct bytes directory, uint32_t tag);

struct bytes exif_find_directory(const struct tiff *tiff, struct bytes parent, uint32_t tag);

/* 0 if there is none. */
double exif_find_number(const struct tiff *tiff, struct bytes directory, uint32_t tag);

/* The offset of the directory after the one with these entries, or 0. */
uint32_t exif_next_directory(const struct tiff *tiff, struct bytes entries);
