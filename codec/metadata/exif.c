/* EXIF is a TIFF structure: directories of 12-byte entries, whose longer values lie elsewhere. */
#include "codec/binary.h"
#include "codec/metadata/metadata.h"
#include "codec/reader.h"

enum {
    HEADER_BYTES = 8,
    ENTRY_BYTES = 12,
    INLINE_BYTES = 4, /* A value this short stands in its entry. */
    TYPE_SHORT = 3,
    TYPE_LONG = 4,
    TAG_ORIENTATION = 0x0112,
    TAG_ARTIST = 0x013b,
    TAG_COPYRIGHT = 0x8298,
    TAG_EXIF_DIRECTORY = 0x8769,
    TAG_GPS_DIRECTORY = 0x8825,
    TAG_COLOR_SPACE = 0xa001,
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

int exif_orientation(struct bytes exif)
{
    struct tiff tiff;
    if (!open_tiff(exif, &tiff))
        return 1;
    const struct bytes entries = directory_at(&tiff, tiff.bytes.data + 4);
    for (size_t at = 0; at < entries.size; at += ENTRY_BYTES) {
        const struct entry entry = entry_at(&tiff, entries.data + at);
        if (entry.tag == TAG_ORIENTATION && (entry.type == TYPE_SHORT || entry.type == TYPE_LONG)) {
            const uint32_t value = load(&tiff, entry.raw + 8, entry.type == TYPE_SHORT ? 2 : 4);
            return value >= 1 && value <= 8 ? (int)value : 1;
        }
    }
    return 1;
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
    if (entry.value.size == 0 || copy->leaves_out(entry.tag))
        return false;
    uint8_t raw[ENTRY_BYTES];
    memcpy(raw, entry.raw, ENTRY_BYTES);
    if (entry.tag == TAG_ORIENTATION || entry.tag == TAG_COLOR_SPACE) {
        /* One short 1: upright, and sRGB. */
        memset(raw + 8, 0, INLINE_BYTES);
        store(&copy->source, raw + 2, 2, TYPE_SHORT);
        store(&copy->source, raw + 4, 4, 1);
        store(&copy->source, raw + 8, 2, 1);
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

static bool copy_exif(struct bytes exif, bool (*leaves_out)(uint32_t tag), struct pool *pool,
                      struct bytes *copy, struct error *error)
{
    struct rewrite rewrite = {.size = HEADER_BYTES, .leaves_out = leaves_out};
    *copy = (struct bytes){0};
    if (!open_tiff(exif, &rewrite.source))
        return true;
    rewrite.capacity = min_size(2 * exif.size, MAX_TAG_BYTES);
    rewrite.data = pool_alloc(pool, rewrite.capacity, error);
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

bool exif_for_output(struct bytes exif, struct pool *pool, struct bytes *copy, struct error *error)
{
    return copy_exif(exif, is_left_out, pool, copy, error);
}

bool exif_copyright_for_output(struct bytes exif, struct pool *pool, struct bytes *copy,
                               struct error *error)
{
    return copy_exif(exif, is_not_copyright, pool, copy, error);
}
