#include "codec/sandbox/call.h"

#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "image/clock.h"

enum {
    /* The limit on address space is several times what the hungriest library needs. */
    BASE_BYTES = 1 << 30,
    BYTES_PER_PIXEL = 40,
    LIMIT_GRAIN = 16 << 20,      /* Spares small files the calls that change the limit. */
    PIXELS_PER_THREAD = 1 << 17, /* Fewer do not repay starting it. */
    SMALLEST_AREA = 1 << 20,
    FAIR_MS = 500 /* A request that came with less time left cannot blame its upload. */
};

/* The area is sealed, because touching one that a helper had shrunk would kill the daemon. */
static bool make_area(struct helper *helper, size_t least)
{
    size_t size = SMALLEST_AREA;
    while (size < least)
        size *= 2;
    const int descriptor = memfd_create("rasterd-area", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0)
        return false;
    if (ftruncate(descriptor, (off_t)size) != 0 ||
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0 ||
        !area_map(&helper->area, descriptor, size)) {
        close(descriptor);
        return false;
    }
    helper->area.descriptor = descriptor;
    helper->dirty_bytes = 0;
    helper->knows_area = false;
    return true;
}

/* Set from outside, because the helper may not make the call itself. */
static bool limit_memory(const struct call *call)
{
    struct helper *helper = call->helper;
    const size_t expected = order_room(&call->order) + call->heap;
    helper->resident_limit = call->lease && !SANITIZED ? expected : 0;
    const size_t wanted =
        align_up(BASE_BYTES + 3 * expected + BYTES_PER_PIXEL * call->pixels, LIMIT_GRAIN);
    if (SANITIZED || wanted == helper->memory_limit)
        return true;
    helper->memory_limit = wanted;
    struct rlimit limit;
    if (prlimit(helper->pid, RLIMIT_AS, NULL, &limit) != 0)
        return false;
    limit.rlim_cur = min_size(wanted, limit.rlim_max);
    return prlimit(helper->pid, RLIMIT_AS, &limit, NULL) == 0;
}

/* Leaves nothing of any other client's in the area. */
static void fill_area(const struct call *call)
{
    struct helper *helper = call->helper;
    const bool shared = order_is_shared(&call->order);
    size_t filled = 0;
    for (int i = 0; shared && i < call->part_count; i++) {
        const struct bytes part = call->input[i];
        if (part.size > 0)
            memset(mempcpy(helper->area.data + filled, part.data, part.size), 0,
                   part_room(part.size) - part.size);
        filled += part_room(part.size);
    }
    const size_t room = shared ? order_room(&call->order) : 0;
    /* The last document's helper is not trusted to have kept within its own room. */
    const size_t dirty = max_size(helper->dirty_bytes, call->order.is_document ? room : 0);
    if (dirty > filled)
        memset(helper->area.data + filled, 0, dirty - filled);
    helper->dirty_bytes = room;
}

static bool send_order(struct call *call)
{
    struct helper *helper = call->helper;
    call->order.new_area_size = helper->knows_area ? 0 : helper->area.size;
    helper->knows_area = true;
    return message_send(helper->orders, &call->order, sizeof call->order, &helper->area.descriptor,
                        call->order.new_area_size > 0);
}

static bool send_input(const struct call *call)
{
    static const uint8_t zeros[BLOCK_ALIGNMENT];
    for (const struct bytes *part = call->input; part < call->input + call->part_count; part++) {
        const struct bytes padding = {zeros, part_room(part->size) - part->size};
        if (!helper_send(call->helper, *part, call->limit_at, call->deadline) ||
            !helper_send(call->helper, padding, call->limit_at, call->deadline))
            return false;
    }
    return true;
}

bool call_dismiss(struct call *call)
{
    helper_kill(call->helper);
    if (call->error->code != ERROR_NONE)
        return false;
    if (!call->subject)
        return error_set(call->error, ERROR_INTERNAL, "the encoder crashed or ran out of memory");
    return error_set(call->error, ERROR_DAMAGED_IMAGE,
                     "the %s is damaged: it made the decoder crash or use too much memory",
                     call->subject);
}

/* Ends a helper that has not taken or given all that it should, and says why. */
static bool give_up(struct call *call)
{
    if (!deadline_allows(call->deadline, call->error))
        return call_dismiss(call);
    call->outgrown = call->helper->outgrown;
    if (call->outgrown)
        error_set(
            call->error, ERROR_TOO_EXPENSIVE,
            "the %s needs more than %zu MiB of memory; simplify it, or ask for a smaller size",
            call->subject, call->heap >> 20);
    else if (clock_ms() < call->limit_at)
        call->helper_died = true;
    else
        error_set(call->error, ERROR_TOO_EXPENSIVE,
                  "the decoder was stopped after %.1f s; the %s may be damaged",
                  call->allowed_ms / 1000, call->subject);
    return call_dismiss(call);
}

bool call_receive(struct call *call, void *data, size_t size)
{
    return helper_receive(call->helper, data, size, call->limit_at, call->deadline) ||
           give_up(call);
}

const uint8_t *call_shared_samples(const struct call *call)
{
    return call->helper->area.data + call->order.input_size;
}

static bool may_report(const struct call *call, enum error_code code)
{
    if (!call->subject)
        return code == ERROR_FORMAT_LIMIT || code == ERROR_INTERNAL;
    return code == ERROR_TOO_LARGE || code == ERROR_UNSUPPORTED_FORMAT ||
           code == ERROR_DAMAGED_IMAGE || code == ERROR_TOO_EXPENSIVE;
}

static bool receive_report(struct call *call)
{
    struct report report;
    if (!call_receive(call, &report, sizeof report))
        return false;
    const struct warnings *warnings = &report.warnings;
    for (int i = 0; call->warnings && i < min_int(warnings->count, MAX_WARNINGS); i++)
        warnings_add(call->warnings, "%.*s", (int)sizeof warnings->text[i], warnings->text[i]);

    const struct error *error = &report.error;
    if (error->code == ERROR_NONE)
        return true;
    if (!may_report(call, error->code))
        return call_dismiss(call);
    return error_set(call->error, error->code, "%.*s", (int)sizeof error->detail, error->detail);
}

/* An upload is stopped a little before the request's deadline, so that its client learns why. */
static void set_time_limit(struct call *call)
{
    const double now = clock_ms();
    const double left_ms = call->deadline ? 0.9 * (call->deadline->at - now) : INFINITY;
    if (call->subject && left_ms >= FAIR_MS)
        call->allowed_ms = fmin(call->allowed_ms, left_ms);
    call->limit_at = now + call->allowed_ms;
}

static bool place_order(struct call *call)
{
    struct order *order = &call->order;
    struct helper *helper = call->helper;
    order->spare_cores = min_int(helper->spare_cores,
                                 (int)min_size(call->pixels / PIXELS_PER_THREAD, MAX_SPARE_CORES));
    set_time_limit(call);

    const size_t shared_room = order_is_shared(order) ? order_room(order) : 0;
    if ((!helper->area.data || shared_room > helper->area.size) &&
        !make_area(helper, shared_room)) {
        error_no_memory(call->error);
        return call_dismiss(call);
    }
    fill_area(call);
    const bool sent =
        limit_memory(call) && send_order(call) && (order_is_shared(order) || send_input(call));
    return sent ? receive_report(call) : give_up(call);
}

static void end_lease(void *data)
{
    struct lease *lease = data;
    if (lease->helper)
        helper_give_back(lease->helper);
    lease->helper = NULL;
}

struct lease *lease_new(struct pool *pool, struct error *error)
{
    return pool_alloc_with_cleanup(pool, sizeof(struct lease), end_lease, error);
}

static bool call_once(struct call *call)
{
    call->helper_died = false;
    call->error->code = ERROR_NONE;
    if (!deadline_allows(call->deadline, call->error))
        return false;
    struct lease *lease = call->lease ?: &(struct lease){0};
    call->helper = lease->helper = lease->helper ?: helper_borrow(call->format, call->error);
    if (!call->helper)
        return false;
    const bool ok = place_order(call) && call->collect(call);
    /* What a document's helper has allocated to draw is in the budget no longer. */
    if (!ok || !call->lease || call->order.kind != ORDER_PROBE)
        end_lease(lease);
    return ok;
}

bool call_helper(struct call *call)
{
    call->order.first_part_size = call->input[0].size;
    for (int i = 0; i < call->part_count; i++)
        call->order.input_size += part_room(call->input[i].size);
    /* A helper may die through no fault of the upload's, as when the kernel is short of memory. */
    return call_once(call) || (call->helper_died && call_once(call));
}
