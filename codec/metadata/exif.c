/* Reads what EXIF says of a picture. */
#include <glib.h>

#include "codec/metadata/exif_structure.h"
#include "codec/metadata/metadata.h"
#include "codec/reader.h"

/* Copies the digits of `text` to those places of `form` that hold a 0. */
static bool fill_in_digits(char *form, struct bytes text)
{
    for (size_t i = 0; form[i]; i++) {
        if (i == text.size || (form[i] == '0' && !g_ascii_isdigit(text.data[i])))
            return false;
        if (form[i] == '0')
            form[i] = (char)text.data[i];
    }
    return true;
}

/* Cameras without a clock write zeros or spaces. */
static void read_time(struct bytes time, struct bytes zone, char iso[TIMESTAMP_SIZE])
{
    char local[] = "0000-00-00T00:00:00", offset[] = "+00:00";
    if (!fill_in_digits(local, time))
        return;
    GTimeZone *utc = g_time_zone_new_utc();
    GDateTime *parsed = g_date_time_new_from_iso8601(local, utc);
    g_time_zone_unref(utc);
    if (!parsed)
        return;
    g_date_time_unref(parsed);
    const bool has_zone = fill_in_digits(offset, zone);
    if (has_zone && zone.data[0] == '-')
        offset[0] = '-';
    g_snprintf(iso, TIMESTAMP_SIZE, "%s%s", local, has_zone ? offset : "");
}

/* As the Design rule for Camera File system (CIPA DC-009) marks its optional colour space. */
static bool says_adobe_rgb(const struct tiff *tiff, struct bytes details)
{
    const double space = exif_find_number(tiff, details, TAG_COLOR_SPACE);
    const struct bytes rules = exif_find_directory(tiff, details, TAG_INTEROPERABILITY_DIRECTORY);
    const struct bytes index = exif_find_entry(tiff, rules, TAG_INTEROPERABILITY_INDEX).value;
    return space == SPACE_ADOBE_RGB ||
           (space != SPACE_SRGB && bytes_match(index, 0, LITERAL("R03")));
}

struct exif_facts exif_read(struct bytes exif)
{
    struct exif_facts facts = {.orientation = 1};
    struct tiff tiff;
    if (!exif_open(exif, &tiff))
        return facts;
    const struct bytes first = exif_directory_at(&tiff, tiff.bytes.data + 4);
    const double orientation = exif_find_number(&tiff, first, TAG_ORIENTATION);
    if (orientation >= 1 && orientation <= 8)
        facts.orientation = (int)orientation;
    const double unit = exif_find_number(&tiff, first, TAG_RESOLUTION_UNIT);
    facts.density =
        density_of(exif_find_number(&tiff, first, TAG_X_RESOLUTION),
                   exif_find_number(&tiff, first, TAG_Y_RESOLUTION),
                   unit == UNIT_CENTIMETER ? CENTIMETERS_PER_INCH : unit == UNIT_INCH || unit == 0);
    facts.adobe_rgb = says_adobe_rgb(&tiff, exif_find_directory(&tiff, first, TAG_EXIF_DIRECTORY));
    return facts;
}

void exif_read_time(struct bytes exif, char taken_at[TIMESTAMP_SIZE])
{
    struct tiff tiff;
    if (!exif_open(exif, &tiff))
        return;
    const struct bytes details = exif_find_directory(
        &tiff, exif_directory_at(&tiff, tiff.bytes.data + 4), TAG_EXIF_DIRECTORY);
    read_time(exif_find_entry(&tiff, details, TAG_TIME_TAKEN).value,
              exif_find_entry(&tiff, details, TAG_ZONE_TAKEN).value, taken_at);
}

bool exif_has_thumbnail(struct bytes exif)
{
    struct tiff tiff;
    return exif_open(exif, &tiff) &&
           exif_next_directory(&tiff, exif_directory_at(&tiff, tiff.bytes.data + 4)) > 0;
}

/* Its first image is the mosaic, or is a mere preview or missing, with the data under it. */
bool exif_is_of_camera_raw(struct bytes file)
{
    struct tiff tiff;
    if (!exif_open(file, &tiff))
        return false;
    const struct bytes first = exif_directory_at(&tiff, tiff.bytes.data + 4);
    return exif_find_entry(&tiff, first, TAG_DNG_VERSION).raw ||
           exif_find_number(&tiff, first, TAG_PHOTOMETRIC) == PHOTOMETRIC_MOSAIC ||
           (exif_find_entry(&tiff, first, TAG_MAKE).raw &&
            exif_find_entry(&tiff, first, TAG_SUBDIRECTORIES).raw &&
            (exif_find_number(&tiff, first, TAG_SUBFILE_TYPE) == SUBFILE_PREVIEW ||
             !exif_find_entry(&tiff, first, TAG_WIDTH).raw));
}
