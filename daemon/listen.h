/* The listening sockets: those that systemd passes, or those that the settings name. */
#pragma once

#include <sys/socket.h>

#include "daemon/settings.h"

struct address {
    struct sockaddr_storage storage;
    socklen_t size;
    bool inherited;
};

struct listeners {
    int count;
    struct listener sockets[MAX_LISTENERS];
    struct address addresses[MAX_LISTENERS];
};

/* Finds the addresses, and refuses a public one that no token guards. It binds nothing. */
bool listeners_resolve(const struct settings *settings, struct listeners *listeners,
                       struct error *error);
bool listeners_bind(struct listeners *listeners, struct error *error);
/* Removes the files of the Unix sockets that listeners_bind() made. */
void listeners_unlink(const struct listeners *listeners);

/* Such as "127.0.0.1:8417" or "unix:/run/rasterd.sock". The caller frees it with g_free(). */
char *address_text(const struct address *address);
