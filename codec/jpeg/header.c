#include "codec/jpeg/header.h"

#include "codec/jpeg/bits.h"
#include "codec/jpeg/grid.h"
#include "codec/jpeg/markers.h"
#include "codec/jpeg/tags.h"

enum {
    FRAME_BYTES = 6, /* Of a frame header, before its components. */
    MAX_SAMPLING = 4,
    JFIF_BYTES = 14,
    ADOBE_BYTES = 12
};

struct frame_component {
    uint8_t id, sampling, quantizer_slot;
};

struct parser {
    struct jpeg_scan scan;
    struct jpeg_tags tags;
    struct frame_component components[3];
    uint16_t quantizers[TABLE_SLOTS][64];
    struct huffman_spec huffman[2][TABLE_SLOTS];
    bool has_quantizers[TABLE_SLOTS], has_huffman[2][TABLE_SLOTS];
    bool has_jfif, has_adobe, adobe_says_rgb;
};

static bool read_frame(struct parser *parser, int marker, struct bytes segment)
{
    struct jpeg_scan *scan = &parser->scan;
    if (scan->shape.channels > 0 || segment.size < FRAME_BYTES)
        return false;
    const int precision = segment.data[0], count = segment.data[5];
    const int height = (int)load_be16(segment.data + 1), width = (int)load_be16(segment.data + 3);
    if (precision != 8 || (count != 1 && count != 3) || min_int(width, height) == 0 ||
        max_int(width, height) > MAX_JPEG_SIDE ||
        segment.size != FRAME_BYTES + (size_t)count * sizeof *parser->components)
        return false;
    memcpy(parser->components, segment.data + FRAME_BYTES, segment.size - FRAME_BYTES);
    scan->shape = (struct shape){width, height, count};
    scan->progressive = marker == PROGRESSIVE_FRAME;
    return true;
}

static bool read_quantizers(struct parser *parser, struct bytes segment)
{
    while (segment.size > 0) {
        const size_t entry_size = segment.data[0] >> 4 ? 2 : 1;
        const int slot = segment.data[0] & 15;
        if (slot >= TABLE_SLOTS || segment.size < 1 + 64 * entry_size)
            return false;
        for (int i = 0; i < 64; i++) {
            const uint8_t *entry = segment.data + 1 + (size_t)zigzag(i / 8, i % 8) * entry_size;
            parser->quantizers[slot][i] = (uint16_t)(entry_size == 2 ? load_be16(entry) : *entry);
        }
        parser->has_quantizers[slot] = true;
        segment = bytes_from(segment, 1 + 64 * entry_size);
    }
    return true;
}

static bool read_huffman_tables(struct parser *parser, struct bytes segment)
{
    for (struct huffman_entry entry; segment.size > 0;) {
        if (!take_huffman_entry(&segment, &entry))
            return false;
        parser->huffman[entry.is_ac][entry.slot] = entry.spec;
        parser->has_huffman[entry.is_ac][entry.slot] = true;
    }
    return true;
}

static void read_annotation(struct parser *parser, int marker, struct bytes segment)
{
    if (marker == JFIF_APPLICATION && segment.size >= JFIF_BYTES)
        parser->has_jfif |= bytes_match(segment, 0, LITERAL("JFIF\0"));
    if (marker == ADOBE_APPLICATION && segment.size >= ADOBE_BYTES &&
        bytes_match(segment, 0, LITERAL("Adobe"))) {
        parser->has_adobe = true;
        parser->adobe_says_rgb = segment.data[ADOBE_BYTES - 1] == 0;
    }
    jpeg_tags_note(&parser->tags, marker, segment);
}

static bool read_segment(struct parser *parser, int marker, struct bytes segment)
{
    switch (marker) {
    case BASELINE_FRAME:
    case EXTENDED_FRAME:
    case PROGRESSIVE_FRAME:
        return read_frame(parser, marker, segment);
    case QUANTIZATION_TABLES:
        return read_quantizers(parser, segment);
    case HUFFMAN_TABLES:
        return read_huffman_tables(parser, segment);
    case RESTART_INTERVAL:
        parser->scan.restart_interval = segment.size == 2 ? (int)load_be16(segment.data) : 0;
        return segment.size == 2;
    default:
        read_annotation(parser, marker, segment);
        return marker_is_annotation(marker);
    }
}

/* The standard does not say what three components mean. These are libjpeg's rules. */
static bool is_gray_or_ycbcr(const struct parser *parser)
{
    const struct frame_component *it = parser->components;
    if (parser->scan.shape.channels == 1)
        return true;
    if (it[0].id == it[1].id || it[0].id == it[2].id || it[1].id == it[2].id)
        return false;
    const bool named_rgb = it[0].id == 'R' && it[1].id == 'G' && it[2].id == 'B';
    return parser->has_jfif || !(parser->has_adobe ? parser->adobe_says_rgb : named_rgb);
}

static bool describe_component(struct parser *parser, int index)
{
    struct jpeg_scan *scan = &parser->scan;
    const struct frame_component it = parser->components[index];
    /* A gray file's sampling factors have no effect. */
    const bool gray = scan->shape.channels == 1;
    const int across = it.sampling >> 4, down = it.sampling & 15;
    const int most = gray ? MAX_SAMPLING : index == 0 ? 2 : 1;
    if (min_int(across, down) == 0 || max_int(across, down) > most ||
        it.quantizer_slot >= TABLE_SLOTS || !parser->has_quantizers[it.quantizer_slot])
        return false;
    if (index == 0) {
        scan->luma_across = gray ? 1 : across;
        scan->luma_down = gray ? 1 : down;
    }
    memcpy(scan->components[index].quantizers, parser->quantizers[it.quantizer_slot],
           sizeof *parser->quantizers);
    return true;
}

/* The one scan of a sequential file must have every component, in the frame's order. */
static bool select_huffman_tables(struct parser *parser, struct bytes scan_header)
{
    const int count = parser->scan.shape.channels;
    if (scan_header.size != 4 + 2 * (size_t)count || scan_header.data[0] != count)
        return false;
    for (int i = 0; i < count; i++) {
        const uint8_t *selector = scan_header.data + 1 + 2 * i;
        const int dc = selector[1] >> 4, ac = selector[1] & 15;
        if (selector[0] != parser->components[i].id || max_int(dc, ac) >= TABLE_SLOTS ||
            !parser->has_huffman[0][dc] || !parser->has_huffman[1][ac])
            return false;
        parser->scan.components[i].dc = parser->huffman[0][dc];
        parser->scan.components[i].ac = parser->huffman[1][ac];
    }
    return true;
}

static bool parse(struct parser *parser, struct bytes file)
{
    struct jpeg_scan *scan = &parser->scan;
    struct bytes rest = bytes_from(file, 2), segment;
    for (int marker; (marker = take_marker(&rest)) != START_OF_SCAN;)
        if (!take_segment(&rest, &segment) || !read_segment(parser, marker, segment))
            return false;
    if (!take_segment(&rest, &segment) || scan->shape.channels == 0 || !is_gray_or_ycbcr(parser))
        return false;
    for (int i = 0; i < scan->shape.channels; i++)
        if (!describe_component(parser, i))
            return false;
    scan->data = scan->progressive ? file : rest;
    return scan->progressive || select_huffman_tables(parser, segment);
}

enum verdict jpeg_probe_plain(const struct reading *reading, struct header *header)
{
    struct parser parser = {0};
    if (!parse(&parser, reading->file))
        return VERDICT_DECLINED;

    const struct jpeg_scan *scan = &parser.scan;
    header_name_decoder(header, JPEG_LIBRARY_NAME);
    header->most = (struct reduction){
        .shrink = MAX_JPEG_SHRINK, .gray = scan->shape.channels == 3, .rough = scan->progressive};
    if (scan->progressive || blocks_have_padding(scan->shape, scan->luma_across, scan->luma_down))
        header->decoder_bytes = (size_t)grid_of(scan).blocks * sizeof(struct block);
    header->details = pool_copy(reading->pool, scan, sizeof *scan, reading->error);
    return done_or_failed(
        header->details &&
        header_add_page(reading, header, (struct page){.frame.shape = scan->shape}) &&
        jpeg_tags_keep(&parser.tags, reading, header));
}
