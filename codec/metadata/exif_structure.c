#include "codec/metadata/exif_structure.h"

#include "codec/metadata/metadata.h"

uint32_t exif_load(const struct tiff *tiff, const uint8_t *at, size_t size)
{
    if (size == 2)
        return tiff->big_endian ? load_be16(at) : load_le16(at);
    return tiff->big_endian ? load_be32(at) : load_le32(at);
}

void exif_store(const struct tiff *tiff, uint8_t *at, size_t size, size_t value)
{
    for (size_t i = 0; i < size; i++)
        at[tiff->big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

bool exif_open(struct bytes exif, struct tiff *tiff)
{
    const struct bytes rest = bytes_after(exif, LITERAL(EXIF_PREFIX));
    tiff->bytes = rest.data ? rest : exif;
    tiff->big_endian = bytes_match(tiff->bytes, 0, LITERAL("MM\0*"));
    return tiff->bytes.size >= HEADER_BYTES &&
           (tiff->big_endian || bytes_match(tiff->bytes, 0, LITERAL("II*\0")));
}

struct bytes exif_directory_at(const struct tiff *tiff, const uint8_t *pointer)
{
    const struct bytes rest = bytes_from(tiff->bytes, exif_load(tiff, pointer, 4));
    if (rest.size < 2)
        return (struct bytes){0};
    const size_t count = min_size(exif_load(tiff, rest.data, 2), (rest.size - 2) / ENTRY_BYTES);
    return (struct bytes){rest.data + 2, count * ENTRY_BYTES};
}

struct entry exif_entry_at(const struct tiff *tiff, const uint8_t *raw)
{
    static const uint8_t type_sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4};
    struct entry entry = {raw, exif_load(tiff, raw, 2), exif_load(tiff, raw + 2, 2), {0}};
    if (entry.type < COUNT_OF(type_sizes)) {
        const uint64_t size = (uint64_t)type_sizes[entry.type] * exif_load(tiff, raw + 4, 4);
        entry.value = size <= INLINE_BYTES
                          ? (struct bytes){raw + 8, size}
                          : bytes_slice(tiff->bytes, exif_load(tiff, raw + 8, 4), size);
    }
    return entry;
}

struct entry exif_find_entry(const struct tiff *tiff, struct bytes directory, uint32_t tag)
{
    for (size_t at = 0; at < directory.size; at += ENTRY_BYTES)
        if (exif_load(tiff, directory.data + at, 2) == tag)
            return exif_entry_at(tiff, directory.data + at);
    return (struct entry){0};
}

struct bytes exif_find_directory(const struct tiff *tiff, struct bytes parent, uint32_t tag)
{
    const struct entry entry = exif_find_entry(tiff, parent, tag);
    return entry.raw ? exif_directory_at(tiff, entry.raw + 8) : (struct bytes){0};
}

double exif_find_number(const struct tiff *tiff, struct bytes directory, uint32_t tag)
{
    const struct entry entry = exif_find_entry(tiff, directory, tag);
    if (entry.type == TYPE_SHORT || entry.type == TYPE_LONG)
        return exif_load(tiff, entry.raw + 8, entry.type == TYPE_SHORT ? 2 : 4);
    if (entry.type != TYPE_RATIONAL || entry.value.size == 0)
        return 0;
    const uint32_t denominator = exif_load(tiff, entry.value.data + 4, 4);
    return denominator ? (double)exif_load(tiff, entry.value.data, 4) / denominator : 0;
}

uint32_t exif_next_directory(const struct tiff *tiff, struct bytes entries)
{
    if (!entries.data)
        return 0;
    const struct bytes link =
        bytes_slice(tiff->bytes, (size_t)(entries.data - tiff->bytes.data) + entries.size, 4);
    return link.data ? exif_load(tiff, link.data, 4) : 0;
}
