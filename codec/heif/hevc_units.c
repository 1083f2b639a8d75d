#include "codec/heif/hevc_units.h"

#include "codec/heif/boxes.h"

enum {
    AT_LENGTH_SIZE = 21 /* In the hvcC box. Its lists of parameter sets follow. */
};

struct hevc_units hevc_units_of(struct bytes config, struct bytes data)
{
    struct hevc_units units = {.config = bytes_from(config, AT_LENGTH_SIZE), .data = data};
    units.length_size = (box_take(&units.config, 1) & 3) + 1;
    units.lists_left = box_take(&units.config, 1);
    return units;
}

static bool take_unit(struct hevc_units *units, struct bytes *unit)
{
    for (; units->left_in_list == 0 && units->lists_left > 0; units->lists_left--)
        units->left_in_list = box_take(&units->config, 3) & 0xffff;
    const bool in_config = units->left_in_list > 0 && units->config.size > 0;
    units->left_in_list -= in_config;
    struct bytes *rest = in_config ? &units->config : &units->data;
    if (rest->size == 0)
        return false;
    const uint64_t size = box_take(rest, in_config ? 2 : units->length_size);
    units->is_broken = size > rest->size;
    *unit = bytes_slice(*rest, 0, size);
    *rest = bytes_from(*rest, size);
    return !units->is_broken;
}

bool hevc_next_unit(struct hevc_units *units, struct bytes *unit)
{
    while (take_unit(units, unit)) {
        if (unit->size < 3 || unit_type(*unit) > NAL_PPS || load_be16(unit->data) >> 3 & 63)
            continue;
        const bool starts_picture = unit_type(*unit) <= NAL_LAST_SLICE && unit->data[2] >> 7;
        if (starts_picture && units->in_picture)
            return false;
        units->in_picture |= starts_picture;
        return true;
    }
    return false;
}
