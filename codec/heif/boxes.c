#include "codec/heif/boxes.h"

enum {
    VERSION_BYTES = 4 /* Most boxes start with a byte of version and three of flags. */
};

uint64_t box_take(struct bytes *rest, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | (i < rest->size ? rest->data[i] : 0);
    *rest = bytes_from(*rest, size);
    return number;
}

static bool next_box(struct bytes *rest, struct box *box)
{
    const struct bytes whole = *rest;
    *box = (struct box){0};
    uint64_t size = box_take(rest, 4);
    bytes_take(rest, box->type, 4);
    size = size == 1 ? box_take(rest, 8) : size == 0 ? whole.size : size;
    const size_t opening = whole.size - rest->size;
    if (opening < 8 || size < opening || size > whole.size)
        return false;
    box->content = bytes_slice(whole, opening, size - opening);
    *rest = bytes_from(whole, size);
    return true;
}

struct bytes box_find(struct bytes boxes, const char *type)
{
    for (struct box box; next_box(&boxes, &box);)
        if (strcmp(box.type, type) == 0)
            return box.content;
    return (struct bytes){0};
}

static struct bytes find_in_meta(struct bytes file, const char *type)
{
    return box_find(bytes_from(box_find(file, "meta"), VERSION_BYTES), type);
}

uint32_t item_primary(struct bytes file)
{
    struct bytes rest = find_in_meta(file, "pitm");
    const size_t id_size = box_take(&rest, VERSION_BYTES) >> 24 ? 4 : 2;
    return (uint32_t)box_take(&rest, id_size);
}

static struct bytes item_data(struct bytes file, uint32_t id)
{
    enum {
        IN_FILE,
        IN_IDAT
    };
    struct bytes rest = find_in_meta(file, "iloc");
    const uint64_t version = box_take(&rest, VERSION_BYTES) >> 24, sizes = box_take(&rest, 2);
    const size_t id_size = version < 2 ? 2 : 4;
    for (uint64_t count = box_take(&rest, id_size); count > 0 && rest.size > 0; count--) {
        const bool wanted = box_take(&rest, id_size) == id;
        const uint64_t method = version > 0 ? box_take(&rest, 2) : IN_FILE;
        const bool elsewhere = box_take(&rest, 2) != 0 || method > IN_IDAT;
        const uint64_t base = box_take(&rest, sizes >> 4 & 15), pieces = box_take(&rest, 2);
        for (uint64_t i = 0; i < pieces; i++) {
            box_take(&rest, version > 0 ? sizes & 15 : 0);
            const uint64_t offset = box_take(&rest, sizes >> 12);
            const uint64_t size = box_take(&rest, sizes >> 8 & 15);
            if (wanted && pieces == 1 && !elsewhere)
                return bytes_slice(method == IN_FILE ? file : find_in_meta(file, "idat"),
                                   base + offset, size);
        }
    }
    return (struct bytes){0};
}

/* Properties count from 1. */
static bool add_property(struct bytes all, uint64_t index, struct item *item)
{
    if (item->property_count == COUNT_OF(item->properties))
        return false;
    while (index > 0 && next_box(&all, &item->properties[item->property_count]))
        item->property_count += --index == 0;
    return index == 0;
}

bool item_read(struct bytes file, uint32_t id, struct item *item)
{
    *item = (struct item){.data = item_data(file, id)};
    const struct bytes iprp = find_in_meta(file, "iprp");
    struct bytes rest = box_find(iprp, "ipma");
    const uint64_t version_and_flags = box_take(&rest, VERSION_BYTES);
    const size_t id_size = version_and_flags >> 24 ? 4 : 2,
                 index_size = 1 + (version_and_flags & 1);
    for (uint64_t count = box_take(&rest, 4); count > 0 && rest.size > 0; count--) {
        const bool wanted = box_take(&rest, id_size) == id;
        for (uint64_t i = box_take(&rest, 1); i > 0; i--) {
            const uint64_t index = box_take(&rest, index_size) & (index_size == 1 ? 0x7f : 0x7fff);
            if (wanted && !add_property(box_find(iprp, "ipco"), index, item))
                return false;
        }
    }
    return item->data.size > 0;
}

struct bytes item_property(const struct item *item, const char *type, struct bytes prefix)
{
    for (int i = 0; i < item->property_count; i++) {
        const struct box *box = &item->properties[i];
        if (strcmp(box->type, type) == 0 && bytes_match(box->content, 0, prefix))
            return box->content;
    }
    return (struct bytes){0};
}

uint32_t item_part(struct bytes file, uint32_t id, uint32_t index)
{
    struct bytes rest = find_in_meta(file, "iref");
    const size_t id_size = box_take(&rest, VERSION_BYTES) >> 24 ? 4 : 2;
    for (struct box box; next_box(&rest, &box);) {
        if (strcmp(box.type, "dimg") == 0 && box_take(&box.content, id_size) == id) {
            struct bytes part = bytes_from(box.content, 2 + (uint64_t)index * id_size);
            return (uint32_t)box_take(&part, id_size);
        }
    }
    return 0;
}

/* An edit list may repeat for as long as the track lasts. Without one, browsers loop. */
uint64_t track_plays(struct bytes file)
{
    const struct bytes track = box_find(box_find(file, "moov"), "trak");
    struct bytes edits = box_find(box_find(track, "edts"), "elst"), head = box_find(track, "tkhd");
    if (edits.size == 0)
        return 0;
    const uint64_t version_and_flags = box_take(&edits, VERSION_BYTES);
    if (!(version_and_flags & 1))
        return 1;
    box_take(&edits, 4); /* Their count. */
    const uint64_t once = box_take(&edits, version_and_flags >> 24 ? 8 : 4);

    const size_t time_size = box_take(&head, VERSION_BYTES) >> 24 ? 8 : 4;
    head = bytes_from(head, 2 * time_size + 8); /* Two dates, an id and a spare word. */
    const uint64_t total = box_take(&head, time_size);
    const bool endless = total == (time_size == 8 ? UINT64_MAX : UINT32_MAX);
    return endless || once == 0 ? 0 : total / once + (total % once != 0);
}
