/* EXIF is a TIFF structure: directories of 12-byte entries, whose longer values lie elsewhere. */
#include <glib.h>
#include <stdlib.h>

#include "codec/binary.h"
#include "codec/metadata/metadata.h"
#include "codec/reader.h"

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

static uint32_t load(const struct tiff *tiff, const uint8_t *at, size_t size)
{
    if (size == 2)
        return tiff->big_endian ? load_be16(at) : load_le16(at);
    return tiff->big_endian ? load_be32(at) : load_le32(at);
}

static void store(const struct tiff *tiff, uint8_t *at, size_t size, size_t value)
{
    for (size_t i = 0; i < size; i++)
        at[tiff->big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

static bool open_tiff(struct bytes exif, struct tiff *tiff)
{
    const struct bytes rest = bytes_after(exif, LITERAL(EXIF_PREFIX));
    tiff->bytes = rest.data ? rest : exif;
    tiff->big_endian = bytes_match(tiff->bytes, 0, LITERAL("MM\0*"));
    return tiff->bytes.size >= HEADER_BYTES &&
           (tiff->big_endian || bytes_match(tiff->bytes, 0, LITERAL("II*\0")));
}

/* The whole entries of the directory whose offset stands at `pointer`. */
static struct bytes directory_at(const struct tiff *tiff, const uint8_t *pointer)
{
    const struct bytes rest = bytes_from(tiff->bytes, load(tiff, pointer, 4));
    if (rest.size < 2)
        return (struct bytes){0};
    const size_t count = min_size(load(tiff, rest.data, 2), (rest.size - 2) / ENTRY_BYTES);
    return (struct bytes){rest.data + 2, count * ENTRY_BYTES};
}

static struct entry entry_at(const struct tiff *tiff, const uint8_t *raw)
{
    static const uint8_t type_sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4};
    struct entry entry = {raw, load(tiff, raw, 2), load(tiff, raw + 2, 2), {0}};
    if (entry.type < COUNT_OF(type_sizes)) {
        const uint64_t size = (uint64_t)type_sizes[entry.type] * load(tiff, raw + 4, 4);
        entry.value = size <= INLINE_BYTES ? (struct bytes){raw + 8, size}
                                           : bytes_slice(tiff->bytes, load(tiff, raw + 8, 4), size);
    }
    return entry;
}

/* All zero if the directory lacks it. */
static struct entry find_entry(const struct tiff *tiff, struct bytes directory, uint32_t tag)
{
    for (size_t at = 0; at < directory.size; at += ENTRY_BYTES)
        if (load(tiff, directory.data + at, 2) == tag)
            return entry_at(tiff, directory.data + at);
    return (struct entry){0};
}

static struct bytes find_directory(const struct tiff *tiff, struct bytes parent, uint32_t tag)
{
    const struct entry entry = find_entry(tiff, parent, tag);
    return entry.raw ? directory_at(tiff, entry.raw + 8) : (struct bytes){0};
}

/* 0 if there is none. */
static double find_number(const struct tiff *tiff, struct bytes directory, uint32_t tag)
{
    const struct entry entry = find_entry(tiff, directory, tag);
    if (entry.type == TYPE_SHORT || entry.type == TYPE_LONG)
        return load(tiff, entry.raw + 8, entry.type == TYPE_SHORT ? 2 : 4);
    if (entry.type != TYPE_RATIONAL || entry.value.size == 0)
        return 0;
    const uint32_t denominator = load(tiff, entry.value.data + 4, 4);
    return denominator ? (double)load(tiff, entry.value.data, 4) / denominator : 0;
}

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
    const double space = find_number(tiff, details, TAG_COLOR_SPACE);
    const struct bytes rules = find_directory(tiff, details, TAG_INTEROPERABILITY_DIRECTORY);
    const struct bytes index = find_entry(tiff, rules, TAG_INTEROPERABILITY_INDEX).value;
    return space == SPACE_ADOBE_RGB ||
           (space != SPACE_SRGB && bytes_match(index, 0, LITERAL("R03")));
}

struct exif_facts exif_read(struct bytes exif)
{
    struct exif_facts facts = {.orientation = 1};
    struct tiff tiff;
    if (!open_tiff(exif, &tiff))
        return facts;
    const struct bytes first = directory_at(&tiff, tiff.bytes.data + 4);
    const double orientation = find_number(&tiff, first, TAG_ORIENTATION);
    if (orientation >= 1 && orientation <= 8)
        facts.orientation = (int)orientation;
    const double unit = find_number(&tiff, first, TAG_RESOLUTION_UNIT);
    facts.density = density_of(
        find_number(&tiff, first, TAG_X_RESOLUTION), find_number(&tiff, first, TAG_Y_RESOLUTION),
        unit == UNIT_CENTIMETER ? CENTIMETERS_PER_INCH : unit == UNIT_INCH || unit == 0);
    facts.adobe_rgb = says_adobe_rgb(&tiff, find_directory(&tiff, first, TAG_EXIF_DIRECTORY));
    return facts;
}

void exif_read_time(struct bytes exif, char taken_at[TIMESTAMP_SIZE])
{
    struct tiff tiff;
    if (!open_tiff(exif, &tiff))
        return;
    const struct bytes details =
        find_directory(&tiff, directory_at(&tiff, tiff.bytes.data + 4), TAG_EXIF_DIRECTORY);
    read_time(find_entry(&tiff, details, TAG_TIME_TAKEN).value,
              find_entry(&tiff, details, TAG_ZONE_TAKEN).value, taken_at);
}

/* Tags that describe the old pixels, point into the old file, or may hold a preview. */
static bool is_left_out(uint32_t tag)
{
    static const uint16_t ranges[][2] = {
        {0x00fe, 0x010a}, /* Size, depth and compression. */
        {0x0111, 0x0111}, /* Strips. */
        {0x0115, 0x0119}, /* Strips. */
        {0x011c, 0x011c}, /* Planes. */
        {0x0120, 0x0125}, /* Free space, gray response and fax options. */
        {0x012d, 0x012d}, /* Transfer function. */
        {0x013d, 0x0212}, /* Colour, tiles, sub-images, sample format and embedded JPEG. */
        {0x0214, 0x02bc}, /* Reference black and white, and XMP. */
        {0x5000, 0x5113}, /* Windows's thumbnail. */
        {0x83bb, 0x83bb}, /* IPTC, which is carried by itself. */
        {0x8649, 0x8649}, /* Photoshop's resources. */
        {0x8773, 0x8773}, /* ICC profile. */
        {0x927c, 0x927c}, /* Maker notes. */
        {0x935c, 0x935c}, /* Photoshop's layers. */
        {0xa002, 0xa003}, /* Size. */
        {0xa005, 0xa005}, /* Interoperability, which names the old colour space. */
        {0xc612, 0xcdff}, /* DNG. */
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (tag >= ranges[i][0] && tag <= ranges[i][1])
            return true;
    return false;
}

static bool is_not_copyright(uint32_t tag)
{
    return tag != TAG_ARTIST && tag != TAG_COPYRIGHT;
}

/* Values may overlap in a hostile file, so the copy has a fixed capacity and drops the rest. */
struct rewrite {
    struct tiff source;
    struct carrier *carrier;
    uint8_t *data;
    size_t size, capacity;
    bool (*leaves_out)(uint32_t tag);
};

/* Takes zeroed room for a value or directory, and stores its offset at `pointer`. */
static uint8_t *claim(struct rewrite *copy, size_t size, uint8_t *pointer)
{
    size = align_up(size, 2);
    if (size > copy->capacity - copy->size)
        return NULL;
    store(&copy->source, pointer, 4, copy->size);
    copy->size += size;
    return copy->data + copy->size - size;
}

static bool is_directory(struct entry entry)
{
    return entry.tag == TAG_EXIF_DIRECTORY || entry.tag == TAG_GPS_DIRECTORY;
}

static bool copy_entry(struct rewrite *copy, struct entry entry, uint8_t *to)
{
    const bool is_density = entry.tag == TAG_X_RESOLUTION || entry.tag == TAG_Y_RESOLUTION ||
                            entry.tag == TAG_RESOLUTION_UNIT;
    if (entry.tag == TAG_MAKER_NOTES)
        copy->carrier->left_out |= METADATA_MAKER_NOTES;
    if (entry.value.size == 0 || copy->leaves_out(entry.tag) ||
        (is_density && copy->carrier->drops_density))
        return false;
    uint8_t raw[ENTRY_BYTES];
    memcpy(raw, entry.raw, ENTRY_BYTES);
    if (entry.tag == TAG_ORIENTATION || entry.tag == TAG_COLOR_SPACE) {
        /* One short, of which 1 is both upright and sRGB. */
        const bool uncalibrated = entry.tag == TAG_COLOR_SPACE && copy->carrier->has_profile;
        memset(raw + 8, 0, INLINE_BYTES);
        store(&copy->source, raw + 2, 2, TYPE_SHORT);
        store(&copy->source, raw + 4, 4, 1);
        store(&copy->source, raw + 8, 2, uncalibrated ? SPACE_UNCALIBRATED : 1);
    } else if (entry.value.size > INLINE_BYTES) {
        uint8_t *value = claim(copy, entry.value.size, raw + 8);
        if (!value)
            return false;
        memcpy(value, entry.value.data, entry.value.size);
    }
    memcpy(to, raw, ENTRY_BYTES);
    return true;
}

/*
 * Copies the directory that `pointer` leads to in the source, redirects `pointer` to the copy, and
 * returns the end of its entries. The link to the next directory, the thumbnail's, stays zero.
 */
static uint8_t *copy_directory(struct rewrite *copy, uint8_t *pointer, bool outermost)
{
    const struct bytes entries = directory_at(&copy->source, pointer);
    memset(pointer, 0, 4);
    uint8_t *directory = claim(copy, 2 + entries.size + 4, pointer);
    if (!directory)
        return NULL;
    uint8_t *next = directory + 2;
    for (size_t at = 0; at < entries.size; at += ENTRY_BYTES) {
        const struct entry entry = entry_at(&copy->source, entries.data + at);
        if ((outermost || !is_directory(entry)) && copy_entry(copy, entry, next))
            next += ENTRY_BYTES;
    }
    store(&copy->source, directory, 2, (size_t)(next - directory) / ENTRY_BYTES);
    return next;
}

/* The offset of the directory after the one with these entries, or 0. */
static uint32_t next_directory(const struct tiff *tiff, struct bytes entries)
{
    if (!entries.data)
        return 0;
    const struct bytes link =
        bytes_slice(tiff->bytes, (size_t)(entries.data - tiff->bytes.data) + entries.size, 4);
    return link.data ? load(tiff, link.data, 4) : 0;
}

bool exif_has_thumbnail(struct bytes exif)
{
    struct tiff tiff;
    return open_tiff(exif, &tiff) &&
           next_directory(&tiff, directory_at(&tiff, tiff.bytes.data + 4)) > 0;
}

/* Its first image is the mosaic, or is a mere preview or missing, with the data under it. */
bool exif_is_of_camera_raw(struct bytes file)
{
    struct tiff tiff;
    if (!open_tiff(file, &tiff))
        return false;
    const struct bytes first = directory_at(&tiff, tiff.bytes.data + 4);
    return find_entry(&tiff, first, TAG_DNG_VERSION).raw ||
           find_number(&tiff, first, TAG_PHOTOMETRIC) == PHOTOMETRIC_MOSAIC ||
           (find_entry(&tiff, first, TAG_MAKE).raw &&
            find_entry(&tiff, first, TAG_SUBDIRECTORIES).raw &&
            (find_number(&tiff, first, TAG_SUBFILE_TYPE) == SUBFILE_PREVIEW ||
             !find_entry(&tiff, first, TAG_WIDTH).raw));
}

static bool copy_exif(struct bytes exif, bool (*leaves_out)(uint32_t tag), struct carrier *carrier,
                      struct bytes *copy)
{
    struct rewrite rewrite = {.carrier = carrier, .size = HEADER_BYTES, .leaves_out = leaves_out};
    *copy = (struct bytes){0};
    if (!open_tiff(exif, &rewrite.source)) {
        carrier->left_out |= exif.size > 0 ? METADATA_EXIF : 0;
        return true;
    }
    rewrite.capacity = min_size(2 * exif.size, MAX_TAG_BYTES);
    rewrite.data = pool_alloc(carrier->pool, rewrite.capacity, carrier->error);
    if (!rewrite.data)
        return false;

    memcpy(rewrite.data, rewrite.source.bytes.data, HEADER_BYTES);
    const uint8_t *end = copy_directory(&rewrite, rewrite.data + 4, true);
    uint8_t *first = rewrite.data + HEADER_BYTES + 2;
    if (!end || end == first)
        return true;
    for (uint8_t *raw = first; raw < end; raw += ENTRY_BYTES)
        if (is_directory(entry_at(&rewrite.source, raw)))
            copy_directory(&rewrite, raw + 8, false);
    *copy = (struct bytes){rewrite.data, rewrite.size};
    return true;
}

bool exif_for_output(struct bytes exif, struct carrier *carrier, struct bytes *copy)
{
    return copy_exif(exif, is_left_out, carrier, copy);
}

bool exif_copyright_for_output(struct bytes exif, struct carrier *carrier, struct bytes *copy)
{
    return copy_exif(exif, is_not_copyright, carrier, copy);
}

static int compare_big_endian(const void *a, const void *b)
{
    return (int)load_be16(a) - (int)load_be16(b);
}

static int compare_little_endian(const void *a, const void *b)
{
    return (int)load_le16(a) - (int)load_le16(b);
}

/* The joint directory goes to the end of the file, and the old one is left unused. */
bool exif_join_tiff(struct bytes exif, struct buffer *file, struct error *error)
{
    struct tiff tags, tiff;
    if (!open_tiff(exif, &tags) || !open_tiff((struct bytes){file->data, file->size}, &tiff))
        return true;
    const struct bytes added = directory_at(&tags, exif.data + 4);
    const size_t own_size = directory_at(&tiff, file->data + 4).size;
    if (!buffer_reserve(file, 1 + 2 + own_size + added.size + 4, error))
        return false;
    tiff.bytes.data = file->data;
    const struct bytes own = directory_at(&tiff, file->data + 4);

    file->data[file->size] = 0;
    uint8_t *directory = file->data + align_up(file->size, 2);
    struct bytes rest = own;
    uint8_t *end = directory + 2 + bytes_take(&rest, directory + 2, own.size);
    for (size_t at = 0; at < added.size; at += ENTRY_BYTES)
        if (!find_entry(&tiff, own, load(&tags, added.data + at, 2)).raw &&
            (end - directory) / ENTRY_BYTES < UINT16_MAX)
            end = mempcpy(end, added.data + at, ENTRY_BYTES);
    const size_t count = (size_t)(end - directory) / ENTRY_BYTES;
    qsort(directory + 2, count, ENTRY_BYTES,
          tiff.big_endian ? compare_big_endian : compare_little_endian);
    store(&tiff, directory, 2, count);
    store(&tiff, end, 4, next_directory(&tiff, own));
    store(&tiff, file->data + 4, 4, (size_t)(directory - file->data));
    file->size = (size_t)(end + 4 - file->data);
    return true;
}
