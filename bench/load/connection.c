#include "bench/load/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "image/clock.h"

enum {
    READ_SIZE = 256 << 10
};

static enum progress progress_from_errno(void)
{
    if (errno == EAGAIN)
        return PROGRESS_WAITING;
    return errno == ECONNREFUSED || errno == ENOENT ? PROGRESS_UNREACHABLE : PROGRESS_BROKEN;
}

static bool open_channel(struct connection *connection)
{
    /* Edge-triggered, so that a request costs no epoll_ctl(). */
    struct epoll_event event = {.events = EPOLLIN | EPOLLOUT | EPOLLET, .data.ptr = connection};
    return channel_open(&connection->channel, connection->endpoint) &&
           epoll_ctl(connection->epoll, EPOLL_CTL_ADD, connection->channel.socket, &event) == 0;
}

static bool all_sent(const struct connection *connection)
{
    return connection->sent == connection->exchange->request.size;
}

static enum progress send_request(struct connection *connection)
{
    while (!all_sent(connection)) {
        const ssize_t size =
            channel_send(&connection->channel, connection->exchange, connection->sent);
        if (size <= 0)
            return progress_from_errno();
        connection->sent += (size_t)size;
    }
    return PROGRESS_WAITING;
}

struct bytes connection_header(const struct connection *connection, const char *name)
{
    const char *line =
        connection->head_size ? strcasestr((const char *)connection->reply.data, name) : NULL;
    if (!line)
        return (struct bytes){(const uint8_t *)"", 0};
    const char *value = line + strlen(name);
    value += strspn(value, " ");
    return (struct bytes){(const uint8_t *)value, strcspn(value, "\r")};
}

struct bytes connection_body(const struct connection *connection)
{
    return (struct bytes){connection->reply.data + connection->head_size, connection->body_size};
}

/* Once the head is whole, ends it with a NUL so that it can be searched as a string. */
static void read_head(struct connection *connection)
{
    char *head = (char *)connection->reply.data;
    char *end = memmem(head, connection->reply.size, "\r\n\r\n", 4);
    if (!end)
        return;
    end[2] = '\0';
    connection->head_size = (size_t)(end + 4 - head);
    connection->status = (int)strtol(head + strcspn(head, " "), NULL, 10);
    const struct bytes length = connection_header(connection, "\nContent-Length:");
    connection->body_size = strtoul((const char *)length.data, NULL, 10);
}

static enum progress receive_reply(struct connection *connection)
{
    struct buffer *reply = &connection->reply;
    while (!connection->head_size || reply->size < connection->head_size + connection->body_size) {
        struct error error;
        if (!buffer_reserve(reply, READ_SIZE, &error))
            return PROGRESS_BROKEN;
        const ssize_t size = channel_receive(&connection->channel, reply->data + reply->size,
                                             reply->capacity - reply->size);
        if (size <= 0)
            return size == 0 ? PROGRESS_BROKEN : progress_from_errno();
        reply->size += (size_t)size;
        if (!connection->head_size)
            read_head(connection);
    }
    return reply->size == connection->head_size + connection->body_size ? PROGRESS_REPLIED
                                                                        : PROGRESS_BROKEN;
}

enum progress connection_begin(struct connection *connection, const struct exchange *exchange)
{
    connection->exchange = exchange;
    connection->started_at = clock_ms();
    connection->sent = 0;
    connection->reply.size = connection->head_size = connection->body_size = 0;
    connection->status = 0;

    if (connection->channel.socket < 0 && !open_channel(connection))
        return errno == EAGAIN ? PROGRESS_BROKEN : progress_from_errno();
    return send_request(connection);
}

enum progress connection_advance(struct connection *connection, uint32_t events)
{
    /* The reply comes first, since a server may refuse a request that is still being sent. */
    const enum progress received = events & EPOLLIN ? receive_reply(connection) : PROGRESS_WAITING;
    return received == PROGRESS_WAITING ? send_request(connection) : received;
}

void connection_end(struct connection *connection, enum progress progress)
{
    if (progress != PROGRESS_REPLIED || !all_sent(connection) ||
        strcasestr((const char *)connection->reply.data, "\nConnection: close"))
        channel_close(&connection->channel);
    connection->exchange = NULL;
}
