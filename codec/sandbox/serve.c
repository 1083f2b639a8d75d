#include "codec/sandbox/serve.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "codec/coder.h"
#include "codec/color/lcms.h"

enum {
    MAX_JOINED_BYTES = 64 << 10
};

struct service {
    const struct order *order;
    uint8_t *rest; /* Of the room, after the parts that have been taken. */
    struct decode_options options;
    struct pool pool;
    struct report report;
    struct buffer unsaid;
    bool daemon_gone;
};

bool say(const void *data, size_t size)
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

static void flush(struct service *service)
{
    service->daemon_gone |= !say(service->unsaid.data, service->unsaid.size);
    service->unsaid.size = 0;
}

/* Small pieces are joined, so that the daemon wakes once. */
static void answer(struct service *service, const void *data, size_t size)
{
    if (size <= MAX_JOINED_BYTES && buffer_append(&service->unsaid, data, size, &(struct error){0}))
        return;
    flush(service);
    service->daemon_gone |= !say(data, size);
}

/* Returns whether an answer is to follow. */
static bool report(struct service *service)
{
    answer(service, &service->report, sizeof service->report);
    return service->report.error.code == ERROR_NONE;
}

static uint8_t *take_part(struct service *service, size_t size)
{
    uint8_t *part = service->rest;
    service->rest += part_room(size);
    return part;
}

static struct bytes take_first_part(struct service *service)
{
    const size_t size = service->order->first_part_size;
    return (struct bytes){take_part(service, size), size};
}

static struct image take_image(struct service *service, struct shape shape)
{
    return image_at(take_part(service, shape_bytes(shape)), shape);
}

static bool read_header(struct service *service, struct reading *reading, struct header *header)
{
    service->options = service->order->read.options;
    service->options.all_frames |= service->options.page > 1;
    *reading = (struct reading){.format = formats[service->order->read.format],
                                .file = take_first_part(service),
                                .options = &service->options,
                                .pool = &service->pool,
                                .warnings = &service->report.warnings,
                                .error = &service->report.error,
                                .spare_cores = service->order->spare_cores};
    *header = (struct header){0};
    return reading->format->reader->probe(reading, header) &&
           (header->page_count > 0 || reading_damaged(reading, "it holds no image"));
}

/*
 * A frame may build on those before it. So where one page is asked for, a reader lists and decodes
 * the pages up to it, and the daemon is told of the last alone.
 */
static struct header without_earlier_pages(const struct reading *reading, struct header header)
{
    if (reading->options->page == 0 || header.page_count <= 1)
        return header;
    header.page_count--;
    header.decoder_bytes += samples_size(&header, NO_REDUCTION);
    header.pages += header.page_count;
    header.page_count = 1;
    header.most = NO_REDUCTION;
    return header;
}

static void probe(struct service *service)
{
    struct reading reading;
    struct header header;
    read_header(service, &reading, &header);
    if (!report(service))
        return;
    header = without_earlier_pages(&reading, header);
    answer(service, &header, sizeof header);
    answer(service, header.pages, sizeof *header.pages * (size_t)header.page_count);
    for (size_t i = 0; header_tag(&header, i); i++)
        answer(service, header_tag(&header, i)->data, header_tag(&header, i)->size);
}

/* Returns those that the daemon is to get, or NULL on failure. */
static const struct image *read_pages(struct service *service, const struct reading *reading,
                                      const struct header *header, int *count)
{
    const struct reduction reduction = service->order->read.reduction;
    const struct header told = without_earlier_pages(reading, *header);
    if (samples_size(&told, reduction) != service->order->samples_size) {
        reading_damaged(reading, "its header is ambiguous");
        return NULL;
    }
    const int earlier = header->page_count - told.page_count;
    struct image *pages =
        pool_alloc(reading->pool, sizeof *pages * (size_t)header->page_count, reading->error);
    for (int i = 0; pages && i < header->page_count; i++) {
        const struct shape shape = page_storage(header->pages[i], reduction);
        pages[i] =
            i < earlier
                ? image_at(pool_alloc(reading->pool, shape_bytes(shape), reading->error), shape)
                : take_image(service, shape);
        if (!pages[i].pixels)
            return NULL;
    }
    if (!pages || !reading->format->reader->decode(reading, header, reduction, pages))
        return NULL;
    *count = told.page_count;
    return pages + earlier;
}

/* Nothing is kept between orders, so a decode starts with a probe of its own. */
static void decode(struct service *service)
{
    struct reading reading;
    struct header header;
    int count = 0;
    const struct image *pages = read_header(service, &reading, &header)
                                    ? read_pages(service, &reading, &header, &count)
                                    : NULL;
    if (!report(service) || order_is_shared(service->order))
        return;
    for (int i = 0; i < count; i++)
        answer(service, pages[i].pixels, image_bytes(pages[i]));
}

static void write_file(struct service *service, struct buffer *file)
{
    const struct write_order *order = &service->order->write;
    struct encoding encoding = {.options = order->options,
                                .frame_count = order->frame_count,
                                .metadata = order->metadata,
                                .timing = (const struct frame *)take_first_part(service).data,
                                .plays = order->plays,
                                .out = file,
                                .pool = &service->pool,
                                .error = &service->report.error};
    encoding.options.format = formats[order->format];
    struct bytes *tag;
    for (size_t i = 0; (tag = metadata_tag(&encoding.metadata, i)); i++)
        tag->data = take_part(service, tag->size);
    struct image *frames =
        pool_alloc(encoding.pool, sizeof *frames * (size_t)order->frame_count, encoding.error);
    if (!frames)
        return;
    for (int i = 0; i < order->frame_count; i++)
        frames[i] = take_image(service, encoding.timing[i].shape);
    encoding.frames = frames;
    encoding.options.format->encoders[order->encoder]->start(&encoding);
}

static void encode(struct service *service)
{
    struct buffer file = {0};
    write_file(service, &file);
    if (report(service)) {
        answer(service, &file.size, sizeof file.size);
        answer(service, file.data, file.size);
    }
    buffer_free(&file);
}

static void parse_profile(struct service *service)
{
    const struct bytes icc = take_first_part(service);
    struct profile profile = {0};
    if (icc.size > 0)
        profile_from_icc(icc, &profile);
    else
        profile_from_tags(&service->order->color, &profile);
    report(service);
    answer(service, &profile, sizeof profile);
}

static void sample_profile(struct service *service)
{
    struct color_table *table = color_table_from_icc(take_first_part(service));
    if (!table)
        error_set(&service->report.error, ERROR_DAMAGED_IMAGE, BROKEN_PROFILE_WARNING);
    if (report(service) && table)
        answer(service, table->nodes, color_table_node_count(table) * sizeof *table->nodes);
    free(table);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the samples are written through `rest`. */
bool serve_order(const struct order *order, uint8_t *room)
{
    static void (*const services[])(struct service *) = {[ORDER_PROBE] = probe,
                                                         [ORDER_DECODE] = decode,
                                                         [ORDER_ENCODE] = encode,
                                                         [ORDER_PROFILE] = parse_profile,
                                                         [ORDER_COLOR_TABLE] = sample_profile};
    /*
     * Memory is wiped as it is allocated, lest a reader that leaves some unwritten show an earlier
     * client's pixels. Encoders parse no upload, and allocate much that they never touch. A
     * document's helper has had no earlier client.
     */
    mallopt(M_PERTURB, order->kind == ORDER_ENCODE || order->is_document ? 0 : 0xff);

    struct service service = {.order = order, .rest = room};
    services[order->kind](&service);
    pool_free(&service.pool);
    flush(&service);
    buffer_free(&service.unsaid);
    return !service.daemon_gone;
}
