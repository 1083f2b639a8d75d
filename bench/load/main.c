/*
 * A load generator that checks every reply, and takes little CPU from the server beside it.
 *
 * It prints a line for each request, with tabs between the fields: when it ended and how long it
 * took (milliseconds, on the monotonic clock), its line in the script, the status, a verdict, and
 * for some the X-Rasterd-Meta header. It stops at its time or count, on SIGTERM, or when the server
 * has gone.
 */
#include <err.h>
#include <glib.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "bench/load/connection.h"
#include "image/clock.h"
#include "image/portable.h"

enum {
    META_INTERVAL = 16, /* One reply in this many has its metadata printed. */
    MAX_EVENTS = 64,
    POLL_MS = 50
};

static struct {
    struct endpoint endpoint;
    gboolean tls;
    int connections, threads;
    double seconds, patience, rate;
    gint64 requests;
} options = {.connections = 1, .threads = 1, .seconds = 1, .patience = 10, .requests = G_MAXINT64};

static const GOptionEntry option_entries[] = {
    {"port", 0, 0, G_OPTION_ARG_INT, &options.endpoint.port, "The server's, on 127.0.0.1", "N"},
    {"unix", 0, 0, G_OPTION_ARG_FILENAME, &options.endpoint.unix_path, "Or its socket", "PATH"},
    {"tls", 0, 0, G_OPTION_ARG_NONE, &options.tls, "Speak HTTPS", NULL},
    {"connections", 0, 0, G_OPTION_ARG_INT, &options.connections, "In all", "N"},
    {"threads", 0, 0, G_OPTION_ARG_INT, &options.threads, "That share the connections", "N"},
    {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &options.seconds, "How long to start requests", "S"},
    {"requests", 0, 0, G_OPTION_ARG_INT64, &options.requests, "The most to start", "N"},
    {"rate", 0, 0, G_OPTION_ARG_DOUBLE, &options.rate, "The most to start a second", "N"},
    {"patience", 0, 0, G_OPTION_ARG_DOUBLE, &options.patience, "For the last replies", "S"},
    {0},
};

static struct script script;
static double started_at;
static atomic_llong next_turn;
static atomic_bool stopping;

/* One thread and its share of the connections. */
struct client {
    pthread_t thread;
    int epoll;
    struct connection *connections;
    int connection_count;
    GQueue idle;
    double next_due; /* When --rate allows another request. */
    unsigned replies;
    GString *report;
};

static const char *verdict(const struct connection *connection, enum progress progress)
{
    if (progress != PROGRESS_REPLIED)
        return progress == PROGRESS_WAITING ? "stalled" : "broken";
    if (exchange_accepts(connection->exchange, connection->status, connection_body(connection)))
        return "right";
    return connection->status == 503 ? "refused" : "wrong";
}

static void finish(struct client *client, struct connection *connection, enum progress progress)
{
    const double now = clock_ms();
    const char *word = verdict(connection, progress);
    g_string_append_printf(client->report, "%.3f\t%.3f\t%d\t%d\t%s\t", now,
                           now - connection->started_at, connection->exchange->line,
                           connection->status, word);
    if (client->replies++ % META_INTERVAL == 0 || g_str_equal(word, "wrong")) {
        const struct bytes meta = connection_header(connection, "\nX-Rasterd-Meta:");
        g_string_append_len(client->report, (const char *)meta.data, (gssize)meta.size);
    }
    g_string_append_c(client->report, '\n');

    if (progress == PROGRESS_UNREACHABLE)
        stopping = true;
    connection_end(connection, progress);
    g_queue_push_tail(&client->idle, connection);
}

/* Returns false once no more requests are to start. */
static bool start_due_requests(struct client *client)
{
    for (;;) {
        const double now = clock_ms();
        /* On a busy machine, a short span can end before this thread first runs. */
        if (stopping || (next_turn > 0 && now >= started_at + options.seconds * 1e3))
            return false;
        if (client->idle.length == 0 || now < client->next_due)
            return true;
        const long long turn = next_turn++;
        if (turn >= options.requests)
            return false;
        if (options.rate > 0)
            client->next_due += 1e3 * options.threads / options.rate;

        struct connection *connection = g_queue_pop_head(&client->idle);
        const enum progress progress =
            connection_begin(connection, &script.turns[(size_t)turn % script.turn_count]);
        if (progress != PROGRESS_WAITING)
            finish(client, connection, progress);
    }
}

static void handle_events(struct client *client, int timeout_ms)
{
    struct epoll_event events[MAX_EVENTS];
    const int count = epoll_wait(client->epoll, events, MAX_EVENTS, timeout_ms);
    for (int i = 0; i < count; i++) {
        struct connection *connection = events[i].data.ptr;
        if (connection->exchange) {
            const enum progress progress = connection_advance(connection, events[i].events);
            if (progress != PROGRESS_WAITING)
                finish(client, connection, progress);
        } else if (events[i].events & EPOLLIN) {
            channel_close(&connection->channel); /* The server closed it between requests. */
        }
    }
}

static void *run_client(void *argument)
{
    struct client *client = argument;
    while (start_due_requests(client)) {
        const double wait_ms = client->idle.length ? client->next_due - clock_ms() : POLL_MS;
        handle_events(client, clamp_int((int)ceil(wait_ms), 0, POLL_MS));
    }

    const double give_up_at = clock_ms() + options.patience * 1e3;
    while ((int)client->idle.length < client->connection_count && clock_ms() < give_up_at)
        handle_events(client, POLL_MS);

    for (int i = 0; i < client->connection_count; i++) {
        struct connection *connection = &client->connections[i];
        if (connection->exchange)
            finish(client, connection, PROGRESS_WAITING);
        channel_close(&connection->channel);
        buffer_free(&connection->reply);
    }
    return NULL;
}

static void client_start(struct client *client, int connection_count)
{
    client->epoll = epoll_create1(EPOLL_CLOEXEC);
    client->connections = g_new(struct connection, connection_count);
    client->connection_count = connection_count;
    client->next_due = started_at;
    client->report = g_string_new(NULL);
    for (int i = 0; i < connection_count; i++) {
        client->connections[i] = (struct connection){
            .epoll = client->epoll, .endpoint = &options.endpoint, .channel.socket = -1};
        g_queue_push_tail(&client->idle, &client->connections[i]);
    }
    if (client->epoll < 0 || pthread_create(&client->thread, NULL, run_client, client) != 0)
        errx(EXIT_FAILURE, "cannot start a thread");
}

static void client_report(struct client *client)
{
    pthread_join(client->thread, NULL);
    fputs(client->report->str, stdout);
    g_string_free(client->report, true);
    g_queue_clear(&client->idle);
    g_free(client->connections);
    close(client->epoll);
}

static void on_terminate(int number)
{
    (void)number;
    stopping = true;
}

/* Returns the script's path. */
static const char *read_arguments(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new("SCRIPT");
    GError *failure = NULL;
    g_option_context_add_main_entries(context, option_entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &failure))
        errx(EXIT_FAILURE, "%s", failure->message);
    if (argc != 2 || (options.endpoint.port < 1 && !options.endpoint.unix_path) ||
        options.connections < 1)
        errx(EXIT_FAILURE, "needs a port or a socket, and a script; see --help");
    if (options.tls && gnutls_certificate_allocate_credentials(&options.endpoint.tls) < 0)
        errx(EXIT_FAILURE, "cannot set up TLS");
    options.threads = clamp_int(options.threads, 1, options.connections);
    return argv[1];
}

int main(int argc, char **argv)
{
    static struct pool pool;
    script = script_read(read_arguments(argc, argv), &pool);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, on_terminate);

    started_at = clock_ms();
    struct client *clients = g_new0(struct client, options.threads);
    for (int i = 0; i < options.threads; i++)
        client_start(&clients[i], (options.connections + i) / options.threads);
    for (int i = 0; i < options.threads; i++)
        client_report(&clients[i]);
    g_free(clients);
    return EXIT_SUCCESS;
}
