#include "codec/protocol.h"

#include <sys/mman.h>

bool area_map(struct area *area, int descriptor, size_t size)
{
    area_unmap(area);
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED)
        return false;
    *area = (struct area){data, size};
    return true;
}

void area_unmap(struct area *area)
{
    if (area->data)
        munmap(area->data, area->size);
    *area = (struct area){0};
}

size_t area_lay_out(struct area area, const struct order *order, const struct header *header,
                    struct image *pages)
{
    size_t used = align_up(order->file_size, BLOCK_ALIGNMENT);
    for (int i = 0; i < order->page_count; i++) {
        const struct shape shape = page_storage(header->pages[i], NO_REDUCTION);
        if (pages)
            pages[i] = image_at(area.data + used, shape);
        used += shape_bytes(shape);
    }
    return used;
}
