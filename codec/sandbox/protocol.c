#include "codec/sandbox/protocol.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "image/pages.h"

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(2 * sizeof(int))];
};

bool message_send(int socket, const void *data, size_t size, const int *descriptors, int count)
{
    const size_t bytes = sizeof(int) * (size_t)count;
    union control control = {.room = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)data, size}, .msg_iovlen = 1};
    if (count > 0) {
        control.header.cmsg_len = CMSG_LEN(bytes);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), descriptors, bytes);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(bytes);
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) == (ssize_t)size;
}

bool message_receive(int socket, void *data, size_t size, int descriptors[2])
{
    union control control;
    struct msghdr message = {.msg_iov = &(struct iovec){data, size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(socket, &message, MSG_WAITALL) != (ssize_t)size)
        return false;
    if (CMSG_FIRSTHDR(&message))
        memcpy(descriptors, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
    return true;
}

bool area_map(struct area *area, int descriptor, size_t size)
{
    area_unmap(area);
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED)
        return false;
    if (descriptor < 0)
        prefer_huge_pages(data, size);
    *area = (struct area){data, size, .descriptor = -1};
    return true;
}

void area_unmap(struct area *area)
{
    if (!area->data)
        return;
    munmap(area->data, area->size);
    if (area->descriptor >= 0)
        close(area->descriptor);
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
    struct bytes *const tags[] = {&header->icc,           &header->exif,    &header->xmp,
                                  &header->iptc,          &header->comment, &header->png_text,
                                  &header->page_profiles, &header->outline};
    return index < COUNT_OF(tags) ? tags[index] : NULL;
}
