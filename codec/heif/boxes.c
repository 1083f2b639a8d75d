#include "codec/heif/boxes.h"

uint64_t box_take(struct bytes *rest, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | (i < rest->size ? rest->data[i] : 0);
    *rest = bytes_from(*rest, size);
    return number;
}

int box_take_version(struct bytes *rest)
{
    return (int)(box_take(rest, VERSION_BYTES) >> 24);
}

bool box_next(struct bytes *rest, struct box *box)
{
    const struct bytes whole = *rest;
    *box = (struct box){0};
    uint64_t size = box_take(rest, 4);
    bytes_take(rest, box->type, 4);
    const size_t opening = size == 1 ? 16 : 8;
    size = size == 1 ? box_take(rest, 8) : size == 0 ? whole.size : size;
    if (size < opening || size > whole.size)
        return false;
    box->content = bytes_slice(whole, opening, size - opening);
    *rest = bytes_from(whole, size);
    return true;
}

struct bytes box_find(struct bytes boxes, const char *type)
{
    for (struct box box; box_next(&boxes, &box);)
        if (type_in(box.type, type))
            return box.content;
    return (struct bytes){0};
}
