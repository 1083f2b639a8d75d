#include "codec/sandbox/protocol.h"

#include <sys/mman.h>

#include "image/pages.h"

bool area_map(struct area *area, int descriptor, size_t size)
{
    area_unmap(area);
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED)
        return false;
    if (descriptor < 0)
        prefer_huge_pages(data, size);
    *area = (struct area){data, size};
    return true;
}

void area_unmap(struct area *area)
{
    if (area->data)
        munmap(area->data, area->size);
    *area = (struct area){0};
}

size_t samples_size(const struct header *header, struct reduction reduction)
{
    size_t size = 0;
    for (int i = 0; i < header->page_count; i++)
        size += shape_bytes(page_storage(header->pages[i], reduction));
    return size;
}

struct bytes *header_tag(struct header *header, size_t index)
{
    struct bytes *const tags[] = {&header->icc,          &header->exif,    &header->xmp,
                                  &header->iptc,         &header->comment, &header->png_text,
                                  &header->page_profiles};
    return index < COUNT_OF(tags) ? tags[index] : NULL;
}
