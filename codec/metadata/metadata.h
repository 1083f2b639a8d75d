/*
 * What files hold beside their pixels. Damage in it is no error: what cannot be read is left out.
 */
#pragma once

#include "codec/codec.h"

#define EXIF_PREFIX      "Exif\0\0"
#define XMP_PREFIX       "http://ns.adobe.com/xap/1.0/\0"
#define PHOTOSHOP_PREFIX "Photoshop 3.0\0"
#define IPTC_RESOURCE    "8BIM\4\4"

struct exif_facts {
    int orientation; /* 1 to 8. */
    bool adobe_rgb;  /* A camera has marked the picture so, in place of a profile. */
    struct density density;
};

/* `exif` is a TIFF structure, with or without EXIF_PREFIX. A whole TIFF file serves too. */
struct exif_facts exif_read(struct bytes exif);
/* Leaves `taken_at` as it is unless the EXIF has a valid time. */
void exif_read_time(struct bytes exif, char taken_at[TIMESTAMP_SIZE]);
bool exif_has_thumbnail(struct bytes exif);
/* Whether a whole file is a TIFF structure that holds a camera's raw data. */
bool exif_is_of_camera_raw(struct bytes file);

/* Where metadata is copied to. */
struct carrier {
    struct pool *pool;
    struct error *error;
    bool has_profile;   /* The new image is not sRGB. */
    bool drops_density; /* Its pixels have another shape. */
    unsigned left_out;  /* Gains each kind that is not copied. */
};

/* These copy what still holds for a new image: upright, and with no thumbnail or attachment. */
bool exif_for_output(struct bytes exif, struct carrier *carrier, struct bytes *copy);
bool exif_copyright_for_output(struct bytes exif, struct carrier *carrier, struct bytes *copy);
bool xmp_for_output(struct bytes xmp, struct carrier *carrier, struct bytes *copy);

/*
 * Adds the first directory of `exif`, from exif_for_output(), to that of a TIFF file. The file must
 * have the same byte order, and the rest of `exif` at the same offsets.
 */
bool exif_join_tiff(struct bytes exif, struct buffer *file, struct error *error);

/* Finds the IPTC among Photoshop's resources, and adds the kinds of the others to `left_out`. */
struct bytes photoshop_find_iptc(struct bytes resources, unsigned *left_out);

/* The runs of bytes that it points to, one for each index from 0. NULL after the last. */
struct bytes *metadata_tag(struct metadata *metadata, size_t index);
/* The most that it adds to a file of any format. */
size_t metadata_file_bytes(struct metadata metadata);

/* Names the kinds in a warning, if there are any. `destination` is what they do not get into. */
void metadata_warn(unsigned kinds, const char *destination, struct warnings *warnings);
/* Warns of each kind of metadata that the format cannot hold. */
void warn_of_lost_metadata(const struct format *format, const struct metadata *metadata,
                           struct warnings *warnings);
