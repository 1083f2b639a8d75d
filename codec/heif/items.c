#include "codec/heif/items.h"

#include <stdlib.h>

enum {
    MAX_ITEMS = 1 << 18,
    MAX_PROPERTIES = 0x7fff /* The largest index. */
};

/* Those that we apply, and those that do not alter the picture. */
static const char known_properties[] = "ispecolrauxChvcCav1Ca1oplselclapirotimir"
                                       "pixipaspa1lxrlocclliamvecclvmdcvrevendwt"
                                       "cmincmexudesalttcrttmdftitaitaicfreeskip";

/* The top bit of an index marks the property as essential. */
static size_t take_index(struct properties *properties, bool *essential)
{
    const size_t top = (size_t)1 << (8 * properties->index_size - 1);
    const size_t index = box_take(&properties->rest, properties->index_size);
    *essential = index & top;
    return index & ~top;
}

bool property_next(struct properties *properties, struct box *box)
{
    if (properties->index_size == 0)
        return box_next(&properties->rest, box);
    if (properties->rest.size == 0)
        return false;
    *box = properties->table[take_index(properties, &(bool){0})];
    return true;
}

struct bytes property_find(struct properties properties, const char *type, struct bytes prefix)
{
    for (struct box box; property_next(&properties, &box);)
        if (type_in(box.type, type) && bytes_match(box.content, 0, prefix))
            return bytes_after(box.content, prefix);
    return (struct bytes){0};
}

const char *property_unknown(struct properties properties)
{
    while (properties.index_size > 0 && properties.rest.size > 0) {
        bool essential;
        const size_t index = take_index(&properties, &essential);
        if (essential && index > 0 && !type_in(properties.table[index].type, known_properties))
            return properties.table[index].type;
    }
    return NULL;
}

static struct bytes take_string(struct bytes *rest)
{
    const struct bytes whole = *rest;
    const size_t length = whole.size > 0 ? strnlen((const char *)whole.data, whole.size) : 0;
    *rest = bytes_from(whole, length + 1);
    return bytes_slice(whole, 0, length);
}

static bool is_text(struct bytes string, const char *text)
{
    return string.size == strlen(text) && memcmp(string.data, text, string.size) == 0;
}

bool announces_alpha(struct bytes auxiliary_type)
{
    box_take_version(&auxiliary_type);
    const struct bytes urn = take_string(&auxiliary_type);
    return is_text(urn, "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha") ||
           is_text(urn, "urn:mpeg:hevc:2015:auxid:1") || is_text(urn, "urn:mpeg:avc:2015:auxid:1");
}

static int compare_ids(const void *a, const void *b)
{
    const uint32_t first = ((const struct item *)a)->id, second = ((const struct item *)b)->id;
    return (first > second) - (first < second);
}

/* Takes an id off `rest`, and returns its item or NULL. */
static struct item *take_item(const struct items *items, struct bytes *rest, size_t id_size)
{
    const struct item key = {.id = (uint32_t)box_take(rest, id_size)};
    return bsearch(&key, items->list, items->count, sizeof key, compare_ids);
}

static size_t count_boxes(struct bytes boxes)
{
    size_t count = 0;
    for (struct box box; box_next(&boxes, &box);)
        count++;
    return count;
}

static bool list_items(struct items *items)
{
    const struct reading *reading = items->reading;
    struct bytes rest = box_find(items->boxes, "iinf");
    const size_t count_size = box_take_version(&rest) > 0 ? 4 : 2;
    box_take(&rest, count_size);
    const size_t most = count_boxes(rest);
    if (most > MAX_ITEMS)
        return error_set(reading->error, ERROR_TOO_LARGE,
                         "the file has more than %d items, which is the limit", MAX_ITEMS);
    items->list = pool_alloc(reading->pool, sizeof *items->list * most, reading->error);
    if (!items->list)
        return false;

    for (struct box box; box_next(&rest, &box);) {
        const int version = box_take_version(&box.content);
        if (!type_in(box.type, "infe") || version < 2) /* Earlier entries have no type. */
            continue;
        struct item *item = &items->list[items->count++];
        item->id = (uint32_t)box_take(&box.content, version > 2 ? 4 : 2);
        item->is_protected = box_take(&box.content, 2) != 0;
        bytes_take(&box.content, item->type, 4);
        take_string(&box.content); /* Its name. */
        item->is_exif = type_in(item->type, "Exif");
        item->is_xmp = type_in(item->type, "mime") &&
                       is_text(take_string(&box.content), "application/rdf+xml");
        item->is_compressed = item->is_xmp && take_string(&box.content).size > 0;
    }
    qsort(items->list, items->count, sizeof *items->list, compare_ids);
    return true;
}

/* An entry of `iloc`, after its id. */
struct location {
    uint64_t method, data_reference, base, extent_count;
    struct bytes extents;
};

static struct location take_location(struct bytes *rest, struct location_sizes sizes)
{
    struct location location;
    location.method = box_take(rest, sizes.method) & 15;
    location.data_reference = box_take(rest, 2);
    location.base = box_take(rest, sizes.base);
    location.extent_count = box_take(rest, 2);
    location.extents = *rest;
    bytes_take(rest, NULL, location.extent_count * (sizes.index + sizes.offset + sizes.length));
    return location;
}

static void read_locations(struct items *items)
{
    struct bytes rest = box_find(items->boxes, "iloc");
    const int version = box_take_version(&rest);
    const size_t sizes = box_take(&rest, 2), id_size = version < 2 ? 2 : 4;
    items->sizes = (struct location_sizes){.method = version > 0 ? 2 : 0,
                                           .offset = sizes >> 12,
                                           .length = sizes >> 8 & 15,
                                           .base = sizes >> 4 & 15,
                                           .index = version > 0 ? sizes & 15 : 0};
    for (uint64_t count = box_take(&rest, id_size); count > 0 && rest.size > 0; count--) {
        struct item *item = take_item(items, &rest, id_size);
        if (item)
            item->location = rest;
        take_location(&rest, items->sizes);
    }
}

/* Gives each item of an `ipma` box its properties. False if a property is missing. */
static bool associate(struct items *items, struct bytes rest, const struct box *table, size_t last)
{
    const uint64_t version_and_flags = box_take(&rest, VERSION_BYTES);
    const size_t index_size = 1 + (version_and_flags & 1);
    for (uint64_t count = box_take(&rest, 4); count > 0 && rest.size > 0; count--) {
        struct item *item = take_item(items, &rest, version_and_flags >> 24 ? 4 : 2);
        const size_t size = box_take(&rest, 1) * index_size;
        struct properties properties = {bytes_slice(rest, 0, size), index_size, table};
        rest = bytes_from(rest, size);
        if (item && item->properties.rest.size == 0)
            item->properties = properties;
        while (item && properties.rest.size > 0)
            if (take_index(&properties, &(bool){0}) > last)
                return false;
    }
    return true;
}

static bool read_properties(struct items *items)
{
    const struct reading *reading = items->reading;
    struct bytes boxes = box_find(items->boxes, "iprp"), rest = box_find(boxes, "ipco");
    const size_t last = min_size(count_boxes(rest), MAX_PROPERTIES);
    struct box *table = pool_alloc(reading->pool, sizeof *table * (last + 1), reading->error);
    if (!table)
        return false;
    for (size_t i = 1; i <= last; i++)
        box_next(&rest, &table[i]);
    for (struct box box; box_next(&boxes, &box);)
        if (type_in(box.type, "ipma") && !associate(items, box.content, table, last))
            return reading_damaged(reading, "an item has a property that is missing");
    return true;
}

/* One alpha plane or block of metadata may serve several pictures. Each keeps its first. */
static void attach(struct items *items, struct item *item, struct bytes targets)
{
    const bool is_alpha = announces_alpha(property_find(item->properties, "auxC", LITERAL("")));
    while ((is_alpha || item->is_exif || item->is_xmp) && targets.size > 0) {
        struct item *target = take_item(items, &targets, items->input_id_size);
        if (!target)
            continue;
        struct item **slot = is_alpha        ? &target->alpha
                             : item->is_exif ? &target->exif
                                             : &target->xmp;
        *slot = *slot ?: item;
    }
}

static void read_references(struct items *items)
{
    struct bytes rest = box_find(items->boxes, "iref");
    const size_t id_size = items->input_id_size = box_take_version(&rest) > 0 ? 4 : 2;
    for (struct box box; box_next(&rest, &box);) {
        struct item *item = take_item(items, &box.content, id_size);
        const size_t size = box_take(&box.content, 2) * id_size;
        const struct bytes targets = bytes_slice(box.content, 0, size);
        if (!item)
            continue;
        if (type_in(box.type, "dimg") && item->inputs.size == 0)
            item->inputs = targets;
        item->is_predicted |= type_in(box.type, "pred");
        item->is_premultiplied |= type_in(box.type, "prem");
        if (type_in(box.type, "auxlcdsc"))
            attach(items, item, targets);
    }
}

bool items_read(const struct reading *reading, struct bytes meta, struct items *items)
{
    const struct bytes boxes = bytes_from(meta, VERSION_BYTES);
    *items = (struct items){
        .reading = reading,
        .boxes = boxes,
        .idat = box_find(boxes, "idat"),
        .data_references = bytes_from(box_find(box_find(boxes, "dinf"), "dref"), VERSION_BYTES + 4),
    };
    if (!list_items(items) || !read_properties(items))
        return false;
    read_locations(items);
    read_references(items);
    struct bytes primary = box_find(boxes, "pitm");
    const size_t id_size = box_take_version(&primary) > 0 ? 4 : 2;
    items->primary = take_item(items, &primary, id_size);
    return true;
}

/* References count from 1, and the lowest flag of one says that it means this file. */
static bool is_in_another_file(const struct items *items, uint64_t data_reference)
{
    struct bytes rest = items->data_references;
    for (struct box box; data_reference > 0 && box_next(&rest, &box);)
        if (--data_reference == 0)
            return !(box_take(&box.content, VERSION_BYTES) & 1);
    return false;
}

/* A length of 0 reaches to the end of the source. */
static struct bytes take_extent(struct bytes *rest, struct location_sizes sizes,
                                struct bytes source)
{
    box_take(rest, sizes.index);
    const uint64_t offset = box_take(rest, sizes.offset), length = box_take(rest, sizes.length);
    return length > 0 ? bytes_slice(source, offset, length) : bytes_from(source, offset);
}

static bool join_extents(struct items *items, struct location location, struct bytes source,
                         struct bytes *data)
{
    const struct reading *reading = items->reading;
    size_t size = 0;
    struct bytes rest = location.extents;
    for (uint64_t i = 0; i < location.extent_count; i++) {
        const size_t length = take_extent(&rest, items->sizes, source).size;
        if (length == 0)
            return true;
        size += length;
    }
    items->joined_bytes += size;
    if (items->joined_bytes > 2 * reading->file.size)
        return reading_damaged(reading, "its items are larger than the file");
    uint8_t *joined = pool_alloc_raw(reading->pool, size, reading->error);
    for (size_t at = 0; joined && at < size;) {
        struct bytes extent = take_extent(&location.extents, items->sizes, source);
        at += bytes_take(&extent, joined + at, extent.size);
    }
    *data = (struct bytes){joined, size};
    return joined != NULL;
}

bool item_load(struct items *items, struct item *item)
{
    enum {
        IN_FILE,
        IN_IDAT
    };
    if (item->location.size == 0)
        return true;
    struct location location = take_location(&item->location, items->sizes);
    item->location = (struct bytes){0};
    if (location.method > IN_IDAT)
        return reading_unsupported(items->reading, "an item that is stored inside another");
    if (location.method == IN_FILE && is_in_another_file(items, location.data_reference))
        return reading_unsupported(items->reading, "data in another file");
    const struct bytes source =
        bytes_from(location.method == IN_FILE ? items->reading->file : items->idat, location.base);
    if (location.extent_count != 1)
        return join_extents(items, location, source, &item->data);
    item->data = take_extent(&location.extents, items->sizes, source);
    return true;
}

size_t item_input_count(const struct items *items, const struct item *item)
{
    return item->inputs.size / items->input_id_size;
}

struct item *item_input(const struct items *items, const struct item *item, size_t index)
{
    struct bytes id = bytes_slice(item->inputs, index * items->input_id_size, items->input_id_size);
    return id.size > 0 ? take_item(items, &id, items->input_id_size) : NULL;
}
