#include "bench/load/connection.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include "image/clock.h"

enum {
    READ_SIZE = 256 << 10
};

static enum progress progress_from_errno(void)
{
    if (errno == EAGAIN || errno == EINPROGRESS)
        return PROGRESS_WAITING;
    return errno == ECONNREFUSED ? PROGRESS_UNREACHABLE : PROGRESS_BROKEN;
}

static enum progress open_socket(struct connection *connection)
{
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)connection->port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    /* Edge-triggered, so that a request costs no epoll_ctl(). */
    struct epoll_event event = {.events = EPOLLIN | EPOLLOUT | EPOLLET, .data.ptr = connection};
    const int on = 1;

    connection->socket = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection->socket < 0 ||
        setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        epoll_ctl(connection->epoll, EPOLL_CTL_ADD, connection->socket, &event) != 0 ||
        connect(connection->socket, (const struct sockaddr *)&address, sizeof address) != 0)
        return progress_from_errno();
    return PROGRESS_WAITING;
}

static size_t unsent(const struct connection *connection)
{
    return connection->exchange->request_size - (size_t)connection->sent;
}

/* sendfile() lends the file's pages to the socket, so the only copy is the server's. */
static enum progress send_request(struct connection *connection)
{
    while (unsent(connection) > 0)
        if (sendfile(connection->socket, connection->exchange->request_file, &connection->sent,
                     unsent(connection)) <= 0)
            return progress_from_errno();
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
        const ssize_t size =
            recv(connection->socket, reply->data + reply->size, reply->capacity - reply->size, 0);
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

    const enum progress opened =
        connection->socket < 0 ? open_socket(connection) : PROGRESS_WAITING;
    return opened == PROGRESS_WAITING ? send_request(connection) : opened;
}

enum progress connection_advance(struct connection *connection, uint32_t events)
{
    /* The reply comes first, since a server may refuse a request that is still being sent. */
    const enum progress received = events & EPOLLIN ? receive_reply(connection) : PROGRESS_WAITING;
    return received == PROGRESS_WAITING ? send_request(connection) : received;
}

void connection_end(struct connection *connection, enum progress progress)
{
    if (progress != PROGRESS_REPLIED || unsent(connection) > 0 ||
        strcasestr((const char *)connection->reply.data, "\nConnection: close"))
        connection_close(connection);
    connection->exchange = NULL;
}

void connection_close(struct connection *connection)
{
    if (connection->socket >= 0)
        close(connection->socket);
    connection->socket = -1;
}
