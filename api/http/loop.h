/*
 * An I/O thread, with a libmicrohttpd daemon of its own.
 *
 * libmicrohttpd's thread pool spreads connections very unevenly, and its epoll loop can stall when
 * many sockets are ready at once. So we deal out the sockets, and run the loop, ourselves.
 */
#pragma once

#include <sys/socket.h>

#include "api/service.h"

struct loop *loop_start(struct service *service, bool metrics_only, struct error *error);
/* Hands over an accepted socket. */
void loop_adopt(struct loop *loop, int socket, const struct sockaddr_storage *address);
/* How many connections it has, counting those on their way to it. */
int loop_load(const struct loop *loop);
/* Stops and frees a loop that has no connections left. Accepts NULL. */
void loop_stop(struct loop *loop);
