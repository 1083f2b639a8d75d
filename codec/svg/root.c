#include "codec/svg/root.h"

#include <glib.h>
#include <isa-l/igzip_lib.h>

bool svg_is_utf16(struct bytes file)
{
    return bytes_match(file, 0, LITERAL("\xff\xfe")) || bytes_match(file, 0, LITERAL("\xfe\xff"));
}

/* One byte for each unit. Markup is ASCII, so the other letters need not survive. */
static struct bytes narrow(struct bytes file, uint8_t room[SVG_OPENING_BYTES])
{
    const size_t count = min_size(file.size / 2 - 1, SVG_OPENING_BYTES);
    const size_t low = file.data[0] == 0xFE;
    for (size_t i = 0; i < count; i++)
        room[i] = file.data[2 * i + 3 - low] ? '_' : file.data[2 * i + 2 + low];
    return (struct bytes){room, count};
}

struct bytes svg_opening(struct bytes file, uint8_t room[SVG_OPENING_BYTES])
{
    if (svg_is_utf16(file))
        return narrow(file, room);
    if (!bytes_match(file, 0, LITERAL("\x1f\x8b")))
        return file;
    struct inflate_state state;
    isal_inflate_init(&state);
    state.crc_flag = ISAL_GZIP;
    state.next_in = (uint8_t *)file.data;
    state.avail_in = (uint32_t)min_size(file.size, 2 * (size_t)SVG_OPENING_BYTES);
    state.next_out = room;
    state.avail_out = SVG_OPENING_BYTES;
    isal_inflate(&state);
    return (struct bytes){room, SVG_OPENING_BYTES - state.avail_out};
}

/* Empty if `end` never comes. */
static struct bytes past(struct bytes text, struct bytes end)
{
    const uint8_t *found = memmem(text.data, text.size, end.data, end.size);
    return bytes_from(text, found ? (size_t)(found - text.data) + end.size : text.size);
}

/* The first `>` or `[` that is not quoted. */
size_t svg_tag_end(struct bytes tag)
{
    uint8_t quote = 0;
    for (size_t at = 0; at < tag.size; at++) {
        const uint8_t letter = tag.data[at];
        if (quote ? letter == quote : letter == '"' || letter == '\'')
            quote ^= letter;
        else if (!quote && (letter == '>' || letter == '['))
            return at;
    }
    return tag.size;
}

static bool is_named_svg(struct bytes tag)
{
    size_t start = 0, end = 0;
    for (; end < tag.size && (g_ascii_isalnum(tag.data[end]) || tag.data[end] == ':'); end++)
        if (tag.data[end] == ':')
            start = end + 1;
    return end - start == 3 && bytes_match(tag, start, LITERAL("svg"));
}

/* The declarations inside a DOCTYPE's brackets are passed like those before it. */
struct bytes svg_root(struct bytes text)
{
    if (bytes_match(text, 0, LITERAL("\xef\xbb\xbf")))
        text = bytes_from(text, 3);
    while (text.size > 0) {
        if (bytes_match(text, 0, LITERAL("<!--")))
            text = past(text, LITERAL("-->"));
        else if (bytes_match(text, 0, LITERAL("<?")))
            text = past(text, LITERAL("?>"));
        else if (bytes_match(text, 0, LITERAL("<!")) || *text.data == ']')
            text = bytes_from(text, min_size(svg_tag_end(text) + 1, text.size));
        else if (g_ascii_isspace(*text.data))
            text = bytes_from(text, 1);
        else
            break;
    }
    const struct bytes tag = bytes_after(text, LITERAL("<"));
    return tag.size > 0 && is_named_svg(tag) ? tag : (struct bytes){0};
}
