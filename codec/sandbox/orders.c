#include "codec/sandbox/orders.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "codec/sandbox/serve.h"

void tune_allocator(void)
{
    /* Memory is reused, not mapped anew for each image, and threads reserve no arenas. */
    mallopt(M_MMAP_THRESHOLD, LARGEST_AREA);
    mallopt(M_TRIM_THRESHOLD, LARGEST_AREA);
    mallopt(M_TOP_PAD, LARGEST_AREA); /* What a trim leaves. */
    mallopt(M_ARENA_MAX, 1);
}

void greet(const struct error *failure)
{
    const struct greeting greeting = {*failure, getpid()};
    if (!say(&greeting, sizeof greeting) || failure->code != ERROR_NONE)
        _exit(1);
}

static bool receive_input(const struct order *order, struct area *area)
{
    if (!area_map(area, -1, order_room(order)))
        return false;
    for (size_t done = 0; done < order->input_size;) {
        struct iovec rest = {area->data + done, order->input_size - done};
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
    int descriptors[2] = {-1, -1};
    if (!message_receive(ORDER_SOCKET, order, sizeof *order, descriptors))
        return false;
    if (order->new_area_size == 0)
        return true;
    const bool mapped = descriptors[0] >= 0 && area_map(area, descriptors[0], order->new_area_size);
    close(descriptors[0]);
    return mapped;
}

static bool carry_out(const struct order *order, struct area *shared)
{
    if (order->kind == ORDER_TRIM) {
        area_unmap(shared);
        malloc_trim(0);
        return true;
    }
    if (order_is_shared(order)) {
        /* The process is new, and one call costs a tenth of a fault for each page. */
        if (order->is_document)
            madvise(shared->data, order_room(order), MADV_POPULATE_READ);
        return serve_order(order, shared->data);
    }
    struct area own = {0};
    const bool ok = receive_input(order, &own) && serve_order(order, own.data);
    area_unmap(&own);
    return ok;
}

void take_orders(void)
{
    bool ok = true;
    struct area area = {0};
    for (struct order order; ok && receive_order(&order, &area);)
        ok = carry_out(&order, &area);
    _exit(!ok); /* Exit handlers would want calls that the sandbox forbids. */
}
