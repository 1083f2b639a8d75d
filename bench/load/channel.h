/* A non-blocking byte stream to a server on this machine: TCP or a Unix socket, plain or TLS. */
#pragma once

#include <gnutls/gnutls.h>
#include <sys/types.h>

#include "bench/load/script.h"

struct endpoint {
    int port;                             /* On 127.0.0.1. */
    char *unix_path;                      /* Takes the port's place, unless NULL. */
    gnutls_certificate_credentials_t tls; /* NULL for plain HTTP. */
};

struct channel {
    int socket; /* -1 while closed. */
    gnutls_session_t tls;
    bool shaking_hands;
};

/* These fail as system calls do, and errno is EAGAIN when it is only a matter of waiting. */
bool channel_open(struct channel *channel, const struct endpoint *endpoint);
/* Sends some of the exchange's request, from `offset` on. */
ssize_t channel_send(struct channel *channel, const struct exchange *exchange, size_t offset);
ssize_t channel_receive(struct channel *channel, void *data, size_t size);

void channel_close(struct channel *channel);
