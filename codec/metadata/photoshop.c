/* Each of Photoshop's resources is "8BIM", a number, a name and data. The last two are padded. */
#include "codec/binary.h"
#include "codec/metadata/metadata.h"

enum {
    AT_NAME = 6,
    RESOURCE_RESOLUTION = 0x03ed,
    RESOURCE_IPTC_DIGEST = 0x0425
};

struct bytes photoshop_find_iptc(struct bytes resources, unsigned *left_out)
{
    struct bytes iptc = {0};
    while (resources.size > AT_NAME && bytes_match(resources, 0, LITERAL("8BIM"))) {
        const struct bytes rest =
            bytes_from(resources, AT_NAME + align_up(1 + (size_t)resources.data[AT_NAME], 2));
        if (rest.size < 4)
            break;
        const size_t size = load_be32(rest.data);
        const uint32_t number = load_be16(resources.data + 4);
        if (bytes_match(resources, 0, LITERAL(IPTC_RESOURCE))) {
            iptc = bytes_slice(rest, 4, size);
            *left_out |= iptc.size < size ? METADATA_IPTC : 0;
        } else if (number != RESOURCE_RESOLUTION && number != RESOURCE_IPTC_DIGEST) {
            *left_out |= METADATA_PHOTOSHOP;
        }
        resources = bytes_from(rest, 4 + align_up(size, 2));
    }
    return iptc;
}
