#include "api/http/server.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "api/http/loop.h"
#include "image/clock.h"

enum {
    MAX_METRICS_CONNECTIONS = 64,
    DESCRIPTORS_PER_LOOP = 3, /* Its inbox, and libmicrohttpd's epoll and eventfd. */
    PAUSE_MS = 5 /* Before accepting again, when connections or descriptors have run out. */
};

/* The I/O threads behind one kind of listener. */
struct group {
    struct loop **loops;
    int count;
    int max_connections;
};

struct server {
    struct service service;
    struct group main, metrics;
    struct listener listeners[MAX_LISTENERS];
    int listener_count;
    pthread_t acceptor;
    bool accepting;
    int stop_accepting; /* An eventfd. */
};

static int group_load(const struct group *group)
{
    int load = 0;
    for (int i = 0; i < group->count; i++)
        load += loop_load(group->loops[i]);
    return load;
}

static struct loop *least_loaded(const struct group *group)
{
    struct loop *best = group->loops[0];
    for (int i = 1; i < group->count; i++)
        if (loop_load(group->loops[i]) < loop_load(best))
            best = group->loops[i];
    return best;
}

/* Returns false if connections are left waiting in the listener's backlog. */
static bool accept_waiting(const struct server *server, const struct listener *listener)
{
    const struct group *group = listener->metrics_only ? &server->metrics : &server->main;
    for (int room = group->max_connections - group_load(group); room > 0; room--) {
        struct sockaddr_storage address = {0};
        socklen_t size = sizeof address;
        const int socket = accept4(listener->socket, (struct sockaddr *)&address, &size,
                                   SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0)
            return errno == EAGAIN || errno == ECONNABORTED;
        loop_adopt(least_loaded(group), socket, &address);
    }
    return false;
}

static void *accept_connections(void *argument)
{
    const struct server *server = argument;
    const int count = server->listener_count;
    struct pollfd watched[MAX_LISTENERS + 1];
    for (int i = 0; i < count; i++)
        watched[i] = (struct pollfd){server->listeners[i].socket, POLLIN, 0};
    watched[count] = (struct pollfd){server->stop_accepting, POLLIN, 0};
    pthread_setname_np(pthread_self(), "accept");

    /* Accept once more after the stop: closing a listener resets the connections in its backlog. */
    while (!watched[count].revents) {
        poll(watched, (nfds_t)count + 1, -1);
        bool pause = false;
        for (int i = 0; i < count; i++)
            if (watched[i].revents && !accept_waiting(server, &server->listeners[i]))
                pause = true;
        if (pause)
            poll(NULL, 0, PAUSE_MS);
    }
    return NULL;
}

static bool group_start(struct group *group, struct service *service, bool metrics_only,
                        int threads, struct error *error)
{
    group->max_connections =
        metrics_only ? MAX_METRICS_CONNECTIONS : service->settings.max_connections;
    group->loops = g_new(struct loop *, threads);
    for (; group->count < threads; group->count++)
        if (!(group->loops[group->count] = loop_start(service, metrics_only, error)))
            return false;
    return true;
}

static void group_stop(struct group *group)
{
    for (int i = 0; i < group->count; i++)
        loop_stop(group->loops[i]);
    g_free(group->loops);
}

static int count_io_threads(const struct server_settings *settings)
{
    return settings->io_threads ? settings->io_threads : clamp_int(engine_cores() * 3 / 4, 1, 16);
}

static bool has_metrics_listener(const struct listener *listeners, int count)
{
    for (int i = 0; i < count; i++)
        if (listeners[i].metrics_only)
            return true;
    return false;
}

int server_own_descriptors(const struct server_settings *settings, const struct listener *listeners,
                           int listener_count)
{
    const int for_metrics = has_metrics_listener(listeners, listener_count)
                                ? DESCRIPTORS_PER_LOOP + MAX_METRICS_CONNECTIONS
                                : 0;
    return DESCRIPTORS_PER_LOOP * count_io_threads(settings) + for_metrics;
}

static bool start_threads(struct server *server, struct error *error)
{
    for (int i = 0; i < server->listener_count; i++) {
        const int socket = server->listeners[i].socket;
        fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_NONBLOCK);
        /* Accepted sockets inherit this. It fails, harmlessly, on a Unix socket. */
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }

    const int threads = count_io_threads(&server->service.settings);
    const bool serves_metrics = has_metrics_listener(server->listeners, server->listener_count);
    if (!group_start(&server->main, &server->service, false, threads, error) ||
        !group_start(&server->metrics, &server->service, true, serves_metrics ? 1 : 0, error))
        return false;

    server->stop_accepting = eventfd(0, EFD_CLOEXEC);
    server->accepting = server->stop_accepting >= 0 &&
                        pthread_create(&server->acceptor, NULL, accept_connections, server) == 0;
    return server->accepting ||
           error_set(error, ERROR_INTERNAL, "cannot start accepting connections");
}

struct server *server_start(const struct server_settings *settings, struct engine *engine,
                            const struct listener *listeners, int listener_count,
                            struct error *error)
{
    struct server *server = g_new(struct server, 1);
    *server = (struct server){
        .service = {.settings = *settings, .engine = engine, .started_at = clock_ms()},
        .listener_count = listener_count,
        .stop_accepting = -1,
    };
    memcpy(server->listeners, listeners, (size_t)listener_count * sizeof *listeners);
    if (start_threads(server, error))
        return server;
    server_free(server);
    return NULL;
}

static void close_listeners(struct server *server)
{
    if (server->accepting) {
        eventfd_write(server->stop_accepting, 1);
        pthread_join(server->acceptor, NULL);
        server->accepting = false;
    }
    while (server->listener_count > 0)
        close(server->listeners[--server->listener_count].socket);
}

void server_enter(struct server *server, enum phase phase)
{
    server->service.phase = phase;
    if (phase >= PHASE_DRAINING)
        close_listeners(server);
}

int server_connections(const struct server *server)
{
    return group_load(&server->main) + group_load(&server->metrics);
}

void server_free(struct server *server)
{
    close_listeners(server);
    group_stop(&server->main);
    group_stop(&server->metrics);
    if (server->stop_accepting >= 0)
        close(server->stop_accepting);
    g_free(server);
}
