#include <malloc.h>
#include <sys/socket.h>
#include <unistd.h>

#include "codec/sandbox/confine.h"
#include "codec/sandbox/protocol.h"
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
            send(REPORT_SOCKET, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (sent < 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

static bool receive_file(const struct order *order, struct area *area)
{
    if (!area_map(area, -1, order->size))
        return false;
    for (size_t done = 0; done < order->file_size;) {
        struct iovec rest = {area->data + done, order->file_size - done};
        const ssize_t got =
            recvmsg(ORDER_SOCKET, &(struct msghdr){.msg_iov = &rest, .msg_iovlen = 1}, 0);
        if (got <= 0)
            return false;
        done += (size_t)got;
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
    if (recvmsg(ORDER_SOCKET, &message, MSG_WAITALL) != sizeof *order)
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

/* NULL on failure. */
static struct image *decode(const struct reading *reading, const struct header *header, bool rough,
                            struct area area)
{
    struct image *pages =
        pool_alloc(reading->pool, sizeof *pages * (size_t)header->page_count, reading->error);
    uint8_t *next = area.data + area_samples_offset(reading->file.size);
    for (int i = 0; pages && i < header->page_count; i++) {
        const struct shape shape = page_storage(header->pages[i], NO_REDUCTION);
        pages[i] = image_at(next, shape);
        next += shape_bytes(shape);
    }
    const struct reduction reduction = {.shrink = 1, .rough = rough};
    return pages && readers[reading->format]->decode(reading, header, reduction, pages) ? pages
                                                                                        : NULL;
}

/* A complaint is no part of the header, so it is left for the order that asks for the pixels. */
static bool decode_unasked(struct reading reading, const struct header *header, struct area area)
{
    reading.warnings = &(struct warnings){0};
    reading.error = &(struct error){0};
    return decode(&reading, header, false, area) && reading.warnings->count == 0;
}

/* In one piece, so that the daemon wakes once. */
static bool say_header(const struct report *report)
{
    const struct header *header = &report->header;
    const struct bytes parts[] = {
        {(const uint8_t *)report, sizeof *report},
        {(const uint8_t *)header->pages, sizeof *header->pages * (size_t)header->page_count},
        header->icc,
        header->exif,
        header->xmp};
    struct buffer whole = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(parts); i++)
        ok = buffer_append(&whole, parts[i].data, parts[i].size, &(struct error){0});
    ok = ok && say(whole.data, whole.size);
    buffer_free(&whole);
    return ok;
}

/* Nothing is kept between orders, so a decode starts with a probe of its own. */
static bool answer(const struct order *order, struct area area, struct pool *pool)
{
    struct report report = {0};
    struct header *header = &report.header;
    const struct reading reading = {.format = order->format,
                                    .file = {area.data, order->file_size},
                                    .options = &order->options,
                                    .pool = pool,
                                    .warnings = &report.warnings,
                                    .error = &report.error,
                                    .spare_cores = order->spare_cores};
    if (readers[order->format]->probe(&reading, header) &&
        header->page_count < max_int(order->page_count, 1))
        reading_damaged(&reading, "it holds no image");
    if (report.error.code != ERROR_NONE)
        return say(&report, sizeof report);
    if (order->page_count == 0) {
        report.decoded = area_needed(order->file_size, header) <= order->size &&
                         decode_unasked(reading, header, area);
        return say_header(&report);
    }

    header->page_count = order->page_count;
    const struct image *pages = decode(&reading, header, order->rough, area);
    bool ok = say(&report, sizeof report);
    for (int i = 0; ok && pages && !order_is_shared(order) && i < header->page_count; i++)
        ok = say(pages[i].pixels, image_bytes(pages[i]));
    return ok;
}

int main(void)
{
    /* A decoder that leaves memory unwritten must not show an earlier client's pixels in it. */
    mallopt(M_PERTURB, 0xff);
    /* Memory is reused, not mapped anew for each image, and threads reserve no arenas. */
    mallopt(M_MMAP_THRESHOLD, LARGEST_AREA);
    mallopt(M_TRIM_THRESHOLD, LARGEST_AREA);
    mallopt(M_ARENA_MAX, 1);

    struct error greeting = {0};
    const bool confined = sandbox_enter(&greeting);
    bool ok = say(&greeting, sizeof greeting) && confined;
    struct area area = {0};
    for (struct order order; ok && receive_order(&order, &area);) {
        struct pool pool = {0};
        struct area own = {0};
        ok = order_is_shared(&order) ? answer(&order, area, &pool)
                                     : receive_file(&order, &own) && answer(&order, own, &pool);
        area_unmap(&own);
        pool_free(&pool);
    }
    _exit(!ok); /* Exit handlers would want calls that the sandbox forbids. */
}
