#include "gpu/codec/jpeg/fitted/segments.h"

#include "codec/jpeg/markers.h"

static bool append_segment(const struct encoding *encoding, enum marker marker,
                           const uint8_t *content, int size)
{
    const uint8_t head[] = {0xFF, marker, (size + 2) >> 8, size + 2};
    return buffer_append(encoding->out, head, sizeof head, encoding->error) &&
           buffer_append(encoding->out, content, (size_t)size, encoding->error);
}

static bool append_quantizers(const struct encoding *encoding, int slot,
                              const uint16_t quantizers[64])
{
    uint8_t content[1 + 64] = {slot};
    for (int i = 0; i < 64; i++)
        content[1 + zigzag(i / 8, i % 8)] = (uint8_t)quantizers[i];
    return append_segment(encoding, QUANTIZATION_TABLES, content, sizeof content);
}

bool append_frame_header(const struct encoding *encoding, const struct jpeg_scan *frame)
{
    const struct shape shape = frame->shape;
    for (int i = 0; i < min_int(shape.channels, 2); i++)
        if (!append_quantizers(encoding, i, frame->components[i].quantizers))
            return false;

    uint8_t content[6 + 3 * 3] = {8,           shape.height >> 8, shape.height, shape.width >> 8,
                                  shape.width, shape.channels};
    int size = 6;
    for (int i = 0; i < shape.channels; i++) {
        content[size++] = i + 1;
        content[size++] = i == 0 ? frame->luma_across << 4 | frame->luma_down : 0x11;
        content[size++] = i > 0;
    }
    const enum marker marker = encoding->options.progressive ? PROGRESSIVE_FRAME : BASELINE_FRAME;
    return append_segment(encoding, marker, content, size);
}

static bool append_table(const struct encoding *encoding, bool is_ac, int slot,
                         const struct huffman_spec *spec)
{
    const size_t count = huffman_symbol_count(spec);
    uint8_t content[1 + sizeof *spec] = {is_ac << 4 | slot};
    memcpy(mempcpy(content + 1, spec->counts, sizeof spec->counts), spec->symbols, count);
    return count == 0 || append_segment(encoding, HUFFMAN_TABLES, content,
                                        (int)(1 + sizeof spec->counts + count));
}

bool append_scan_header(const struct encoding *encoding, const struct fitted_scan *scan,
                        const struct scan_tables *tables)
{
    for (int slot = 0; slot < 2; slot++)
        if (!append_table(encoding, false, slot, &tables->dc[slot]) ||
            !append_table(encoding, true, slot, &tables->ac[slot]))
            return false;

    const int chroma_tables = (scan->first == 0 && !scan->refines) << 4 | (scan->last > 0);
    uint8_t content[1 + 2 * 3 + 3] = {0};
    int size = 1;
    for (int i = 0; i < encoding->frames[0].channels; i++) {
        if (scan->component != i && scan->component != ALL_COMPONENTS)
            continue;
        content[0]++;
        content[size++] = i + 1;
        content[size++] = i > 0 ? chroma_tables : 0;
    }
    content[size++] = scan->first;
    content[size++] = scan->last;
    content[size++] = (scan->refines ? scan->shift + 1 : 0) << 4 | scan->shift;
    return append_segment(encoding, START_OF_SCAN, content, size);
}
