/* EXIF and XMP. Damage in either is no error: what cannot be read is left out. */
#pragma once

#include "codec/codec.h"

#define EXIF_PREFIX "Exif\0\0"
#define XMP_PREFIX  "http://ns.adobe.com/xap/1.0/\0"

/* 1 to 8. `exif` is a TIFF structure, with or without EXIF_PREFIX. */
int exif_orientation(struct bytes exif);

/*
 * These copy what still holds for a new image into `pool`: upright, and with no thumbnail.
 * A whole TIFF file serves as `exif` too.
 */
bool exif_for_output(struct bytes exif, struct pool *pool, struct bytes *copy, struct error *error);
bool exif_copyright_for_output(struct bytes exif, struct pool *pool, struct bytes *copy,
                               struct error *error);
bool xmp_for_output(struct bytes xmp, struct pool *pool, struct bytes *copy, struct error *error);
