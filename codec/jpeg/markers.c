#include "codec/jpeg/markers.h"

bool take_segment(struct bytes *rest, struct bytes *segment)
{
    const size_t length = rest->size >= 2 ? load_be16(rest->data) : 0;
    if (length < 2 || length > rest->size)
        return false;
    *segment = bytes_slice(*rest, 2, length - 2);
    *rest = bytes_from(*rest, length);
    return true;
}

bool take_huffman_entry(struct bytes *segment, struct huffman_entry *entry)
{
    struct huffman_spec *spec = &entry->spec;
    *spec = (struct huffman_spec){0};
    uint8_t kind_and_slot = 0;
    bytes_take(segment, &kind_and_slot, 1);
    entry->is_ac = kind_and_slot >> 4;
    entry->slot = kind_and_slot & 15;
    if (kind_and_slot >> 4 > 1 || entry->slot >= TABLE_SLOTS ||
        bytes_take(segment, spec->counts, sizeof spec->counts) < sizeof spec->counts)
        return false;

    const size_t count = huffman_symbol_count(spec);
    return count <= sizeof spec->symbols && bytes_take(segment, spec->symbols, count) == count;
}
