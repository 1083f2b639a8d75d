#include "bench/load/channel.h"

#include <err.h>
#include <errno.h>
#include <glib.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static bool connect_tcp(int socket, int port)
{
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int on = 1;
    return setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
           (connect(socket, (const struct sockaddr *)&address, sizeof address) == 0 ||
            errno == EINPROGRESS);
}

static bool connect_unix(int socket, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    return connect(socket, (const struct sockaddr *)&address, sizeof address) == 0;
}

static ssize_t as_system_call(ssize_t tls_result)
{
    if (tls_result >= 0)
        return tls_result;
    if (tls_result == GNUTLS_E_AGAIN)
        errno = EAGAIN;
    else if (errno != ECONNREFUSED)
        errno = EPROTO;
    return -1;
}

/* The server is the benchmark's own, so its certificate is not checked. */
static void start_tls(struct channel *channel, gnutls_certificate_credentials_t credentials)
{
    if (gnutls_init(&channel->tls, GNUTLS_CLIENT | GNUTLS_NONBLOCK) < 0 ||
        gnutls_set_default_priority(channel->tls) < 0 ||
        gnutls_credentials_set(channel->tls, GNUTLS_CRD_CERTIFICATE, credentials) < 0)
        errx(EXIT_FAILURE, "cannot start a TLS session");
    gnutls_transport_set_int(channel->tls, channel->socket);
    channel->shaking_hands = true;
}

bool channel_open(struct channel *channel, const struct endpoint *endpoint)
{
    const char *path = endpoint->unix_path;
    channel->socket =
        socket(path ? AF_UNIX : AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (channel->socket < 0)
        return false;
    if (endpoint->tls)
        start_tls(channel, endpoint->tls);
    return path ? connect_unix(channel->socket, path)
                : connect_tcp(channel->socket, endpoint->port);
}

static bool shake_hands(struct channel *channel)
{
    if (channel->shaking_hands)
        channel->shaking_hands = as_system_call(gnutls_handshake(channel->tls)) < 0;
    return !channel->shaking_hands;
}

ssize_t channel_send(struct channel *channel, const struct exchange *exchange, size_t offset)
{
    const struct bytes request = exchange->request;
    if (!channel->tls) {
        /* This lends the file's pages to the socket, so the only copy is the server's. */
        off_t start = (off_t)offset;
        return sendfile(channel->socket, exchange->request_file, &start, request.size - offset);
    }
    if (!shake_hands(channel))
        return -1;
    return as_system_call(
        gnutls_record_send(channel->tls, request.data + offset, request.size - offset));
}

ssize_t channel_receive(struct channel *channel, void *data, size_t size)
{
    if (!channel->tls)
        return recv(channel->socket, data, size, 0);
    if (!shake_hands(channel))
        return -1;
    /* GnuTLS also says "again" after a session ticket, when the socket may hold more. */
    ssize_t result;
    do {
        errno = 0;
        result = gnutls_record_recv(channel->tls, data, size);
    } while (result == GNUTLS_E_AGAIN && errno != EAGAIN);
    return as_system_call(result);
}

void channel_close(struct channel *channel)
{
    if (channel->tls)
        gnutls_deinit(channel->tls);
    if (channel->socket >= 0)
        close(channel->socket);
    *channel = (struct channel){.socket = -1};
}
