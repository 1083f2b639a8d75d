/* Makes the EXIF of an output from that of its input. */
#include <stdlib.h>

#include "codec/metadata/exif_structure.h"
#include "codec/metadata/metadata.h"
#include "codec/reader.h"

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
    exif_store(&copy->source, pointer, 4, copy->size);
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
        exif_store(&copy->source, raw + 2, 2, TYPE_SHORT);
        exif_store(&copy->source, raw + 4, 4, 1);
        exif_store(&copy->source, raw + 8, 2, uncalibrated ? SPACE_UNCALIBRATED : 1);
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
    const struct bytes entries = exif_directory_at(&copy->source, pointer);
    memset(pointer, 0, 4);
    uint8_t *directory = claim(copy, 2 + entries.size + 4, pointer);
    if (!directory)
        return NULL;
    uint8_t *next = directory + 2;
    for (size_t at = 0; at < entries.size; at += ENTRY_BYTES) {
        const struct entry entry = exif_entry_at(&copy->source, entries.data + at);
        if ((outermost || !is_directory(entry)) && copy_entry(copy, entry, next))
            next += ENTRY_BYTES;
    }
    exif_store(&copy->source, directory, 2, (size_t)(next - directory) / ENTRY_BYTES);
    return next;
}

static bool copy_exif(struct bytes exif, bool (*leaves_out)(uint32_t tag), struct carrier *carrier,
                      struct bytes *copy)
{
    struct rewrite rewrite = {.carrier = carrier, .size = HEADER_BYTES, .leaves_out = leaves_out};
    *copy = (struct bytes){0};
    if (!exif_open(exif, &rewrite.source)) {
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
        if (is_directory(exif_entry_at(&rewrite.source, raw)))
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
    if (!exif_open(exif, &tags) || !exif_open((struct bytes){file->data, file->size}, &tiff))
        return true;
    const struct bytes added = exif_directory_at(&tags, exif.data + 4);
    const size_t own_size = exif_directory_at(&tiff, file->data + 4).size;
    if (!buffer_reserve(file, 1 + 2 + own_size + added.size + 4, error))
        return false;
    tiff.bytes.data = file->data;
    const struct bytes own = exif_directory_at(&tiff, file->data + 4);

    file->data[file->size] = 0;
    uint8_t *directory = file->data + align_up(file->size, 2);
    struct bytes rest = own;
    uint8_t *end = directory + 2 + bytes_take(&rest, directory + 2, own.size);
    for (size_t at = 0; at < added.size; at += ENTRY_BYTES)
        if (!exif_find_entry(&tiff, own, exif_load(&tags, added.data + at, 2)).raw &&
            (end - directory) / ENTRY_BYTES < UINT16_MAX)
            end = mempcpy(end, added.data + at, ENTRY_BYTES);
    const size_t count = (size_t)(end - directory) / ENTRY_BYTES;
    qsort(directory + 2, count, ENTRY_BYTES,
          tiff.big_endian ? compare_big_endian : compare_little_endian);
    exif_store(&tiff, directory, 2, count);
    exif_store(&tiff, end, 4, exif_next_directory(&tiff, own));
    exif_store(&tiff, file->data + 4, 4, (size_t)(directory - file->data));
    file->size = (size_t)(end + 4 - file->data);
    return true;
}
