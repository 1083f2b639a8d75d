/* rasterd-decoder, the helper: the confined program in which libraries read uploads. */
#include <malloc.h>
#include <sys/socket.h>
#include <unistd.h>

#include "codec/sandbox/confine.h"
#include "codec/sandbox/serve.h"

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

static bool carry_out(const struct order *order, struct area *shared)
{
    if (order->kind == ORDER_TRIM) {
        area_unmap(shared);
        malloc_trim(0);
        return true;
    }
    if (order_is_shared(order))
        return serve_order(order, shared->data);
    struct area own = {0};
    const bool ok = receive_input(order, &own) && serve_order(order, own.data);
    area_unmap(&own);
    return ok;
}

int main(void)
{
    /* Memory is reused, not mapped anew for each image, and threads reserve no arenas. */
    mallopt(M_MMAP_THRESHOLD, LARGEST_AREA);
    mallopt(M_TRIM_THRESHOLD, LARGEST_AREA);
    mallopt(M_ARENA_MAX, 1);

    struct error greeting = {0};
    const bool confined = sandbox_enter(&greeting);
    bool ok = say(&greeting, sizeof greeting) && confined;
    struct area area = {0};
    for (struct order order; ok && receive_order(&order, &area);)
        ok = carry_out(&order, &area);
    _exit(!ok); /* Exit handlers would want calls that the sandbox forbids. */
}
