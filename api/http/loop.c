#include "api/http/loop.h"

#include <netinet/in.h>
#include <pthread.h>

#include "api/http/connection.h"
#include "image/clock.h"

struct loop {
    struct letter stop;
    bool stopped;
    struct connections connections;
    struct MHD_Daemon *daemon;
    pthread_t thread;
    atomic_int arriving; /* Sockets handed to this loop that `connections` may not count yet. */
    int added;           /* How many of those libmicrohttpd will take up in its next run. */
};

struct arrival {
    struct letter letter;
    struct loop *loop;
    int socket;
    struct sockaddr_storage address;
};

static void add_connection(struct letter *letter)
{
    g_autofree struct arrival *arrival = (struct arrival *)letter;
    const socklen_t size = arrival->address.ss_family == AF_INET    ? sizeof(struct sockaddr_in)
                           : arrival->address.ss_family == AF_INET6 ? sizeof(struct sockaddr_in6)
                                                                    : sizeof arrival->address;
    MHD_add_connection(arrival->loop->daemon, arrival->socket,
                       (const struct sockaddr *)&arrival->address, size);
    arrival->loop->added++;
}

static void stop(struct letter *letter)
{
    ((struct loop *)letter)->stopped = true;
}

static void *run(void *argument)
{
    struct loop *loop = argument;
    struct connections *connections = &loop->connections;
    const int sockets = MHD_get_daemon_info(loop->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    double next_sweep = 0;
    pthread_setname_np(pthread_self(), "io");

    while (!loop->stopped) {
        MHD_UNSIGNED_LONG_LONG timeout;
        if (MHD_get_timeout(loop->daemon, &timeout) == MHD_NO || timeout > 0)
            inbox_wait(&connections->inbox, sockets,
                       connections->all.length ? SWEEP_INTERVAL_MS : -1);
        inbox_open_letters(&connections->inbox);
        MHD_run(loop->daemon);
        loop->arriving -= loop->added;
        loop->added = 0;

        if (clock_ms() >= next_sweep) {
            connections_sweep(connections);
            next_sweep = clock_ms() + SWEEP_INTERVAL_MS;
        }
    }
    return NULL;
}

static void loop_free(struct loop *loop)
{
    if (loop->daemon)
        MHD_stop_daemon(loop->daemon);
    inbox_close(&loop->connections.inbox);
    g_free(loop);
}

struct loop *loop_start(struct service *service, bool metrics_only, struct error *error)
{
    struct loop *loop = g_new(struct loop, 1);
    *loop = (struct loop){.stop = {.open = stop},
                          .connections = {.service = service, .metrics_only = metrics_only}};
    if (inbox_init(&loop->connections.inbox))
        loop->daemon = connections_start_daemon(&loop->connections);
    if (loop->daemon && pthread_create(&loop->thread, NULL, run, loop) == 0)
        return loop;

    error_set(error, ERROR_INTERNAL, "cannot start an I/O thread");
    loop_free(loop);
    return NULL;
}

void loop_adopt(struct loop *loop, int socket, const struct sockaddr_storage *address)
{
    struct arrival *arrival = g_new(struct arrival, 1);
    *arrival = (struct arrival){{.open = add_connection}, loop, socket, *address};
    loop->arriving++;
    inbox_post(&loop->connections.inbox, &arrival->letter);
}

int loop_load(const struct loop *loop)
{
    /* A socket joins `count` before it leaves `arriving`, so reading in this order misses none. */
    const int arriving = loop->arriving;
    return arriving + loop->connections.count;
}

void loop_stop(struct loop *loop)
{
    if (!loop)
        return;
    inbox_post(&loop->connections.inbox, &loop->stop);
    pthread_join(loop->thread, NULL);
    loop_free(loop);
}
