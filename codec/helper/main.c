#include <malloc.h>
#include <sys/socket.h>
#include <unistd.h>

#include "codec/helper/helper.h"
#include "codec/protocol.h"
#include "config.h"

static const struct reader *const readers[FORMAT_COUNT] = {
    [FORMAT_BMP] = &bmp_reader,   [FORMAT_TGA] = &tga_reader, [FORMAT_PNM] = &pnm_reader,
#if HAVE_WEBP
    [FORMAT_WEBP] = &webp_reader,
#endif
#if HAVE_AVIF
    [FORMAT_AVIF] = &avif_reader,
#endif
#if HAVE_TIFF
    [FORMAT_TIFF] = &tiff_reader,
#endif
#if HAVE_GIF
    [FORMAT_GIF] = &gif_reader,
#endif
#if HAVE_HEIC
    [FORMAT_HEIC] = &heic_reader,
#endif
};

static bool say(const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t sent =
            send(HELPER_SOCKET, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (sent < 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

static bool receive_order(struct order *order, struct area *area)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(int))];
    } control;
    struct iovec content = {order, sizeof *order};
    struct msghdr message = {.msg_iov = &content,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(HELPER_SOCKET, &message, MSG_WAITALL) != sizeof *order)
        return false;
    if (order->new_area_size == 0)
        return true;
    if (!CMSG_FIRSTHDR(&message))
        return false;
    int descriptor;
    memcpy(&descriptor, CMSG_DATA(&control.header), sizeof descriptor);
    const bool mapped = area_map(area, descriptor, order->new_area_size);
    close(descriptor);
    return mapped;
}

/* Nothing is kept between orders, so a decode starts with a probe of its own. */
static bool carry_out(const struct order *order, struct area area, struct pool *pool,
                      struct report *report)
{
    const struct reader *reader = readers[order->format];
    const struct reading reading = {order->format,     {area.data, order->file_size},
                                    &order->options,   pool,
                                    &report->warnings, &report->error};
    struct header *header = &report->header;
    if (!reader->probe(&reading, header))
        return false;
    if (header->page_count < max_int(order->page_count, 1))
        return reading_damaged(&reading, "it holds no image");
    if (order->page_count == 0)
        return true;

    struct image *pages =
        pool_alloc(pool, sizeof *pages * (size_t)order->page_count, reading.error);
    if (!pages)
        return false;
    header->page_count = order->page_count;
    area_lay_out(area, order, header, pages);
    return reader->decode(&reading, header, NO_REDUCTION, pages);
}

static bool answer(const struct order *order, struct area area, struct pool *pool)
{
    struct report report = {0};
    const bool ok = carry_out(order, area, pool, &report);
    const struct header *header = &report.header;
    if (!say(&report, sizeof report))
        return false;
    return !ok || order->page_count > 0 ||
           (say(header->pages, sizeof *header->pages * (size_t)header->page_count) &&
            say(header->icc.data, header->icc.size) && say(header->exif.data, header->exif.size) &&
            say(header->xmp.data, header->xmp.size));
}

int main(void)
{
    /* A decoder that leaves memory unwritten must not show an earlier client's pixels in it. */
    mallopt(M_PERTURB, 0xff);
    /* Memory is reused, not mapped anew for each image, and threads reserve no arenas of their own.
     */
    mallopt(M_MMAP_THRESHOLD, KEPT_AREA_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_AREA_BYTES);
    mallopt(M_ARENA_MAX, 1);

    struct error greeting = {0};
    const bool confined = sandbox_enter(&greeting);
    bool ok = say(&greeting, sizeof greeting) && confined;
    struct area area = {0};
    for (struct order order; ok && receive_order(&order, &area);) {
        struct pool pool = {0};
        ok = answer(&order, area, &pool);
        pool_free(&pool);
        if (area.size > KEPT_AREA_BYTES)
            area_unmap(&area);
    }
    _exit(!ok); /* Exit handlers would want calls that the sandbox forbids. */
}
