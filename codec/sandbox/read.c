/* The reader that hands a file to a helper process, and checks whatever comes back. */
#include <fcntl.h>
#include <math.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "codec/sandbox/pool.h"
#include "image/clock.h"

/* What a helper may use for one order: several times what the hungriest decoder needs. */
#define BASE_MS      10000.0
#define MS_PER_PIXEL 0.001
#define FAIR_MS      500.0 /* A request that came with less time left cannot blame its file. */
enum {
    BASE_BYTES = 1 << 30,
    BYTES_PER_PIXEL = 40,
    PIXELS_PER_THREAD = 1 << 17, /* Fewer do not repay starting it. */
    LIMIT_GRAIN = 16 << 20,      /* Spares small files the calls that change the limit. */
    SMALLEST_AREA = 1 << 20
};

struct call {
    const struct reading *reading;
    struct helper *helper;
    struct order order;
    uint64_t ticket;
    bool rough;
    double allowed_ms, deadline;
};

/* Returns its descriptor, or -1. Were it to shrink, touching it would kill the daemon. */
static int make_area(struct area *area, size_t least)
{
    size_t size = SMALLEST_AREA;
    while (size < least)
        size *= 2;
    const int descriptor = memfd_create("rasterd-area", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0)
        return -1;
    if (ftruncate(descriptor, (off_t)size) == 0 &&
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
        area_map(area, descriptor, size))
        return descriptor;
    close(descriptor);
    return -1;
}

/* Set from outside, because the helper may not make the call itself. */
static bool limit_memory(const struct call *call, uint64_t pixels)
{
    struct helper *helper = call->helper;
    const size_t wanted =
        align_up(BASE_BYTES + 3 * call->order.size + BYTES_PER_PIXEL * pixels, LIMIT_GRAIN);
    if (SANITIZED || wanted == helper->memory_limit)
        return true;
    helper->memory_limit = wanted;
    struct rlimit limit;
    if (prlimit(helper->pid, RLIMIT_AS, NULL, &limit) != 0)
        return false;
    limit.rlim_cur = min_size(wanted, limit.rlim_max);
    return prlimit(helper->pid, RLIMIT_AS, &limit, NULL) == 0;
}

static bool send_order(struct call *call, int area_descriptor)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(int))];
    } control = {.room = {0}};
    struct iovec content = {&call->order, sizeof call->order};
    struct msghdr message = {.msg_iov = &content, .msg_iovlen = 1};
    if (area_descriptor >= 0) {
        call->order.new_area_size = call->helper->area.size;
        control.header.cmsg_len = CMSG_LEN(sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &area_descriptor, sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    return sendmsg(call->helper->orders, &message, MSG_NOSIGNAL | MSG_DONTWAIT) ==
               sizeof call->order &&
           (order_is_shared(&call->order) ||
            helper_send(call->helper, call->reading->file, call->deadline));
}

/* Ends a helper that has crashed, hung or lied, and returns false. */
static bool dismiss(const struct call *call)
{
    const struct reading *reading = call->reading;
    const bool late = clock_ms() >= call->deadline;
    helper_kill(call->helper);
    if (late && call->allowed_ms < FAIR_MS)
        return reading_timed_out(reading);
    if (late)
        return error_set(reading->error, ERROR_TOO_EXPENSIVE,
                         "the %s decoder was stopped after %.1f s; the file may be damaged",
                         formats[reading->format].name, call->allowed_ms / 1000);
    return reading_damaged(reading, "it made the decoder crash or use too much memory");
}

static bool receive(const struct call *call, void *data, size_t size)
{
    return helper_receive(call->helper, data, size, call->deadline) || dismiss(call);
}

static bool receive_report(const struct call *call, struct report *report)
{
    if (!receive(call, report, sizeof *report))
        return false;
    const struct warnings *warnings = &report->warnings;
    for (int i = 0; i < min_int(warnings->count, MAX_WARNINGS); i++)
        warnings_add(call->reading->warnings, "%.*s", (int)sizeof warnings->text[i],
                     warnings->text[i]);

    const struct error *error = &report->error;
    switch (error->code) {
    case ERROR_NONE:
        return true;
    case ERROR_TOO_LARGE:
    case ERROR_UNSUPPORTED_FORMAT:
    case ERROR_DAMAGED_IMAGE:
        return error_set(call->reading->error, error->code, "%.*s", (int)sizeof error->detail,
                         error->detail);
    default:
        return dismiss(call);
    }
}

/* Leaves nothing of any other client's in the area. The file may be there from its probe. */
static void fill_area(const struct call *call, bool is_new)
{
    struct helper *helper = call->helper;
    const bool shared = order_is_shared(&call->order);
    const size_t filled = shared ? call->order.file_size : 0;
    if (shared && (is_new || helper->ticket != call->ticket))
        memcpy(helper->area.data, call->reading->file.data, filled);
    if (helper->area.data && !is_new && helper->dirty_bytes > filled)
        memset(helper->area.data + filled, 0, helper->dirty_bytes - filled);
    helper->ticket = shared ? call->ticket : 0;
    helper->dirty_bytes = shared ? call->order.size : 0;
}

/* Has the helper probe the file or, given its header, decode it. */
static bool place_order(struct call *call, const struct header *header, struct report *report)
{
    const struct reading *reading = call->reading;
    struct area *area = &call->helper->area;
    const uint64_t pixels = header ? header->pixels : 0;
    const size_t file_size = reading->file.size;
    call->order = (struct order){
        .format = reading->format,
        .options = *reading->options,
        .file_size = file_size,
        .page_count = header ? header->page_count : 0,
        .rough = call->rough,
        .spare_cores = min_int(call->helper->spare_cores,
                               (int)min_size(pixels / PIXELS_PER_THREAD, MAX_SPARE_CORES)),
        .size = header
                    ? area_needed(file_size, header)
                    : area_samples_offset(file_size) + (file_size <= ICON_BYTES ? ICON_BYTES : 0),
    };

    /* Stop a little before the request's own deadline, so that the client learns the cause. */
    const double now = clock_ms();
    call->allowed_ms =
        fmin(BASE_MS + MS_PER_PIXEL * (double)pixels, 0.9 * (reading->options->deadline - now));
    call->deadline = now + call->allowed_ms;
    if (!reading_in_time(reading))
        return false;

    int descriptor = -1;
    if (order_is_shared(&call->order) && call->order.size > area->size &&
        (descriptor = make_area(area, call->order.size)) < 0) {
        helper_kill(call->helper);
        return error_no_memory(reading->error);
    }
    fill_area(call, descriptor >= 0);
    const bool sent = limit_memory(call, pixels) && send_order(call, descriptor);
    if (descriptor >= 0)
        close(descriptor);
    return sent ? receive_report(call, report) : dismiss(call);
}

static bool begin_call(const struct reading *reading, uint64_t ticket, bool probed,
                       struct call *call)
{
    *call = (struct call){.reading = reading, .ticket = ticket};
    call->helper = helper_borrow(probed ? ticket : 0, reading->error);
    return call->helper != NULL;
}

static const uint8_t *shared_samples(const struct call *call)
{
    return call->helper->area.data + area_samples_offset(call->order.file_size);
}

static bool receive_tag(const struct call *call, size_t size, struct bytes *tag)
{
    if (size == 0)
        return true;
    uint8_t *data = size <= MAX_TAG_BYTES
                        ? pool_alloc_raw(call->reading->pool, size, call->reading->error)
                        : NULL;
    *tag = (struct bytes){data, size};
    return data ? receive(call, data, size) : dismiss(call);
}

static bool is_possible(struct page page)
{
    const struct frame frame = page.frame;
    return frame.shape.sample == SAMPLE_8 &&
           frame.shape.channels >= (page.flags & PAGE_CMYK ? 3 : 1) && frame.shape.channels <= 4 &&
           frame.orientation >= 0 && frame.orientation <= 8 && frame.delay_ms >= 0 &&
           frame.delay_ms <= MAX_DELAY_MS;
}

/* Builds the header anew from the claims, so that it meets every check that any header meets. */
static bool receive_header(const struct call *call, const struct header *claim,
                           struct header *header)
{
    if (claim->page_count < 1 || claim->page_count > MAX_PAGES ||
        claim->stored_pages < claim->page_count || claim->plays < 0 || claim->plays > MAX_PLAYS)
        return dismiss(call);
    for (int i = 0; i < claim->page_count; i++) {
        struct page page;
        if (!receive(call, &page, sizeof page))
            return false;
        if (!is_possible(page) || !header_add_page(call->reading, header, page))
            return dismiss(call);
    }
    header_name_decoder(header, claim->decoder);
    header->stored_pages = claim->stored_pages;
    header->plays = claim->plays;
    header->cicp = claim->cicp;
    header->most.rough = call->reading->format == FORMAT_HEIC;
    /* The area, and about as much again inside the decoder. */
    header->decoder_bytes = 2 * area_needed(call->order.file_size, header);
    return receive_tag(call, claim->icc.size, &header->icc) &&
           receive_tag(call, claim->exif.size, &header->exif) &&
           receive_tag(call, claim->xmp.size, &header->xmp);
}

static bool keep_samples(const struct call *call, struct header *header)
{
    const size_t file_size = call->order.file_size, end = area_needed(file_size, header);
    if (end > call->order.size)
        return dismiss(call);
    header->samples = pool_copy(call->reading->pool, shared_samples(call),
                                end - area_samples_offset(file_size), call->reading->error);
    return header->samples != NULL;
}

static bool probe(const struct reading *reading, struct header *header)
{
    static atomic_uint_fast64_t tickets = 1;
    header->ticket = tickets++;
    struct call call;
    if (!begin_call(reading, header->ticket, false, &call))
        return false;
    struct report report = {0};
    const bool ok = place_order(&call, NULL, &report) &&
                    receive_header(&call, &report.header, header) &&
                    (!report.decoded || keep_samples(&call, header));
    helper_give_back(call.helper);
    return ok;
}

static void copy_samples(const uint8_t *samples, const struct image *pages, int count)
{
    for (const struct image *page = pages; page < pages + count; page++) {
        memcpy(page->pixels, samples, image_bytes(*page));
        samples += shape_bytes(image_shape(*page));
    }
}

static bool decode(const struct reading *reading, const struct header *header,
                   struct reduction reduction, const struct image *pages)
{
    if (header->samples) {
        copy_samples(header->samples, pages, header->page_count);
        return true;
    }
    struct call call;
    if (!begin_call(reading, header->ticket, true, &call))
        return false;
    call.rough = reduction.rough;
    struct report report;
    bool ok = place_order(&call, header, &report);
    if (ok && order_is_shared(&call.order))
        copy_samples(shared_samples(&call), pages, header->page_count);
    else
        for (int i = 0; ok && i < header->page_count; i++)
            ok = receive(&call, pages[i].pixels, image_bytes(pages[i]));
    helper_give_back(call.helper);
    return ok;
}

const struct reader confined_reader = {probe, decode};
