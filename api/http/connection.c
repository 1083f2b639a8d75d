#include "api/http/connection.h"

#include <gnutls/gnutls.h>
#include <limits.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>

#include "api/http/exchange.h"
#include "image/clock.h"

enum {
    /* libmicrohttpd's buffer for a connection. It reads into half, and zeroes all per request. */
    CONNECTION_MEMORY = 128 * 1024,
    /* A refused body of up to this size is read to its end, which keeps the connection usable. */
    MAX_DISCARDED_BYTES = 8 * 1024 * 1024,
    /* How long a larger body is read and discarded, so that its sender sees the refusal. */
    LINGER_MS = 10 * 1000,
    /* How long a connection may stay idle while the server is full or draining. */
    SHORT_IDLE_MS = 1000,
    /* How long a reply may go unread while other requests need its memory. */
    UNREAD_REPLY_SECONDS = 1,
};

enum state {
    IDLE,
    RECEIVING,
    WORKING, /* Suspended, while its source is fetched or its job runs. */
    SENDING,
};

struct connection {
    struct letter returned; /* Posted to the I/O thread when the job is done. */
    GList link;
    struct connections *owner;
    struct MHD_Connection *http;
    int socket;
    char client[64];
    enum state state;
    double since;              /* When it entered this state. */
    double last_data_at;       /* 0 once the sweep has checked that the client is still there. */
    struct exchange *exchange; /* NULL when idle. */
    bool closing;              /* Its request is logged, and it only waits to be closed. */
    double closing_since;
    unsigned idle_seconds; /* See limit_idleness(). */
};

static void enter(struct connection *connection, enum state state)
{
    connection->state = state;
    connection->since = clock_ms();
}

/* libmicrohttpd closes a connection on which it can send nothing for that long. 0 is for ever. */
static void limit_idleness(struct connection *connection, unsigned seconds)
{
    if (seconds != connection->idle_seconds)
        MHD_set_connection_option(connection->http, MHD_CONNECTION_OPTION_TIMEOUT, seconds);
    connection->idle_seconds = seconds;
}

/* Gives up the request's job and logs the request. `sent` is the reply that went out, or NULL. */
static void begin_closing(struct connection *connection, const struct reply *sent)
{
    if (connection->exchange && !connection->closing) {
        atomic_store(&connection->exchange->job.abandoned, true);
        exchange_record(connection->exchange, sent, connection->client);
    }
    connection->closing = true;
    connection->closing_since = clock_ms();
}

/* Shuts the socket down, which makes libmicrohttpd close the connection on its next run. */
static void hang_up(struct connection *connection)
{
    if (!connection->closing)
        begin_closing(connection, NULL);
    shutdown(connection->socket, SHUT_RDWR);
}

/*
 * Writes a reply straight to the socket and closes the connection. libmicrohttpd cannot send one in
 * the middle of an upload, or while the connection is suspended.
 */
static void interrupt(struct connection *connection, const struct reply *reply)
{
    g_autoptr(GString) text = reply_serialize(reply);
    const union MHD_ConnectionInfo *tls =
        MHD_get_connection_info(connection->http, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    if (tls)
        gnutls_record_send(tls->tls_session, text->str, text->len);
    else
        send(connection->socket, text->str, text->len, MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(connection->socket, SHUT_WR);
    begin_closing(connection, reply);
}

static void interrupt_with_error(struct connection *connection, const struct error *error)
{
    struct reply reply = exchange_refusal(connection->exchange, error);
    interrupt(connection, &reply);
    reply_free(&reply);
    if (connection->state == RECEIVING)
        upload_free(&connection->exchange->upload);
}

static enum MHD_Result send_reply(struct connection *connection)
{
    struct reply *reply = &connection->exchange->reply;
    if (connection->owner->service->phase != PHASE_SERVING)
        reply_add_header(reply, "Connection", "close");
    enter(connection, SENDING);
    return MHD_queue_response(connection->http, reply->status, reply->response);
}

static void resume(struct letter *letter)
{
    MHD_resume_connection(((struct connection *)letter)->http);
}

/* The one function here that runs on another thread. */
static void on_job_done(struct job *job)
{
    struct exchange *exchange = (struct exchange *)job;
    struct connection *connection = exchange->owner;
    inbox_post(&connection->owner->inbox, &connection->returned);
}

static const char *header(const struct connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection->http, MHD_HEADER_KIND, name);
}

/* Sends a refusal at once if the body is too large to read and discard first. */
static void refuse_unless_discardable(struct connection *connection)
{
    const struct exchange *exchange = connection->exchange;
    const uint64_t size = MAX(exchange->head.content_length, exchange->received);
    if (exchange->reply.status &&
        (exchange->reply.code == ERROR_TOO_LARGE || size > MAX_DISCARDED_BYTES))
        interrupt(connection, &exchange->reply);
}

static enum MHD_Result on_head(struct connection *connection, const char *method)
{
    const char *length = header(connection, "Content-Length");
    const struct request_head head = {
        .method = method,
        .accept = header(connection, "Accept"),
        .authorization = header(connection, "Authorization"),
        .content_type = header(connection, "Content-Type"),
        .host = header(connection, "Host"),
        .origin = header(connection, "Origin"),
        .fetch_site = header(connection, "Sec-Fetch-Site"),
        .request_id = header(connection, "X-Request-Id"),
        .conditions = {header(connection, "If-None-Match"),
                       header(connection, "If-Modified-Since")},
        .content_length = length ? g_ascii_strtoull(length, NULL, 10) : 0,
        .metrics_only = connection->owner->metrics_only,
    };
    exchange_open(connection->exchange, &head);

    /* With `Expect: 100-continue`, the client has not sent its body, so we can refuse now. */
    if (connection->exchange->reply.status && header(connection, "Expect"))
        return send_reply(connection);
    refuse_unless_discardable(connection);
    return MHD_YES;
}

static enum MHD_Result on_body_end(struct connection *connection)
{
    if (!exchange_submit(connection->exchange, on_job_done))
        return send_reply(connection);
    /* The job may be done already. That is safe, because only this thread resumes connections. */
    enter(connection, WORKING);
    MHD_suspend_connection(connection->http);
    return MHD_YES;
}

static enum MHD_Result on_request(void *unused, struct MHD_Connection *http, const char *url,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **context)
{
    (void)unused, (void)http, (void)url, (void)version;
    struct connection *connection = *context;
    const size_t received = *size;
    *size = 0;

    if (!connection || (connection->closing && received == 0))
        return MHD_NO;
    if (connection->closing)
        return MHD_YES;
    if (!connection->exchange->head.method)
        return on_head(connection, method);
    if (connection->state == WORKING)
        return send_reply(connection);
    if (received == 0)
        return on_body_end(connection);

    connection->last_data_at = clock_ms();
    exchange_receive(connection->exchange, data, received);
    refuse_unless_discardable(connection);
    return MHD_YES;
}

/* libmicrohttpd gives the request target undecoded only to its URI logging hook. */
static void *on_request_line(void *unused, const char *target, struct MHD_Connection *http)
{
    (void)unused;
    struct connection *connection =
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    connection->exchange = exchange_new(connection->owner->service, target, connection);
    if (!connection->exchange)
        return NULL;
    enter(connection, RECEIVING);
    connection->last_data_at = connection->since;
    return connection;
}

static void end_exchange(struct connection *connection, bool delivered)
{
    struct exchange *exchange = g_steal_pointer(&connection->exchange);
    if (!exchange)
        return;
    if (!connection->closing)
        exchange_record(exchange, delivered ? &exchange->reply : NULL, connection->client);
    exchange_free(exchange);
    enter(connection, IDLE);
}

static void on_request_end(void *unused, struct MHD_Connection *http, void **context,
                           enum MHD_RequestTerminationCode code)
{
    (void)unused, (void)http;
    struct connection *connection = g_steal_pointer(context);
    if (!connection)
        return;
    const bool completed = code == MHD_REQUEST_TERMINATED_COMPLETED_OK;
    if (completed)
        limit_idleness(connection, 0);
    end_exchange(connection, connection->state == SENDING && completed);
}

static struct connection *connection_new(struct connections *owner, struct MHD_Connection *http)
{
    struct connection *connection = g_new(struct connection, 1);
    *connection = (struct connection){
        .returned = {.open = resume},
        .link = {.data = connection},
        .owner = owner,
        .http = http,
        .socket = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .client = "local",
        .since = clock_ms(),
    };
    const struct sockaddr *address =
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    if (address->sa_family != AF_UNIX)
        getnameinfo(address, sizeof(struct sockaddr_storage), connection->client,
                    sizeof connection->client, NULL, 0, NI_NUMERICHOST);
    return connection;
}

static void on_connection(void *argument, struct MHD_Connection *http, void **context,
                          enum MHD_ConnectionNotificationCode code)
{
    struct connections *connections = argument;
    struct connection *connection = *context;
    const int change = code == MHD_CONNECTION_NOTIFY_STARTED ? 1 : -1;
    if (change > 0) {
        *context = connection = connection_new(connections, http);
        g_queue_push_tail_link(&connections->all, &connection->link);
    } else {
        end_exchange(connection, false);
        g_queue_unlink(&connections->all, &connection->link);
        g_free(connection);
    }
    connections->count += change;
    connections->service->connections += change;
}

struct MHD_Daemon *connections_start_daemon(struct connections *connections)
{
    const struct server_settings *settings = &connections->service->settings;
    const bool tls = settings->tls_cert && !connections->metrics_only;
    const struct MHD_OptionItem tls_options[] = {
        {tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (void *)settings->tls_cert},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)settings->tls_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END, 0, NULL},
    };
    const unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME |
                           (tls ? MHD_USE_TLS : 0);
    /* clang-format off */
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, NULL,
                            MHD_OPTION_NOTIFY_CONNECTION, on_connection, connections,
                            MHD_OPTION_URI_LOG_CALLBACK, on_request_line, NULL,
                            MHD_OPTION_NOTIFY_COMPLETED, on_request_end, NULL,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
                            MHD_OPTION_CONNECTION_LIMIT, (unsigned)INT_MAX,
                            MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
                            MHD_OPTION_ARRAY, tls_options,
                            MHD_OPTION_END);
    /* clang-format on */
}

static bool client_has_left(const struct connection *connection)
{
    return poll(&(struct pollfd){connection->socket, POLLRDHUP, 0}, 1, 0) > 0;
}

/* 1 if data waits to be read, 0 at the end of the stream, and -1 if there is neither. */
static ssize_t peek(const struct connection *connection)
{
    return recv(connection->socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT);
}

/* The kernel's idle time includes the wait in the listener's backlog, and ours does not. */
static bool was_idle_in_backlog(const struct connection *connection)
{
    struct tcp_info tcp;
    socklen_t size = sizeof tcp;
    return getsockopt(connection->socket, IPPROTO_TCP, TCP_INFO, &tcp, &size) == 0 &&
           MIN(tcp.tcpi_last_data_recv, tcp.tcpi_last_data_sent) > SHORT_IDLE_MS;
}

/* A `hurried` server frees a connection early, but not one whose next request has just come. */
static void sweep_idle(struct connection *connection, double now, bool hurried)
{
    const double idle_ms = now - connection->since;
    if (idle_ms > connection->owner->service->settings.upload_timeout * 1e3 ||
        (hurried && (idle_ms > SHORT_IDLE_MS || was_idle_in_backlog(connection)) &&
         peek(connection) <= 0))
        hang_up(connection);
}

static void sweep_receiving(struct connection *connection, double now)
{
    const double timeout = connection->owner->service->settings.upload_timeout;
    struct error error;
    if (now - connection->since > PINNED_UPLOAD_MS &&
        !upload_unpin(&connection->exchange->upload, &error)) {
        interrupt_with_error(connection, &error);
    } else if (now - connection->since > timeout * 1e3) {
        error_set(&error, ERROR_UPLOAD_TIMEOUT, "the upload took more than %g s (upload_timeout)",
                  timeout);
        interrupt_with_error(connection, &error);
    } else if (connection->last_data_at > 0 && now - connection->last_data_at > SWEEP_INTERVAL_MS) {
        /* libmicrohttpd misses a hang-up that comes together with data. */
        connection->last_data_at = 0;
        if (peek(connection) == 0)
            hang_up(connection);
    }
}

static void sweep_working(struct connection *connection, double now)
{
    const double waited = now - connection->since;
    struct error error;
    if (!exchange_check_progress(connection->exchange, waited, &error))
        interrupt_with_error(connection, &error);
    else if (waited > SWEEP_INTERVAL_MS / 2.0 && client_has_left(connection))
        hang_up(connection);
}

static void sweep_sending(struct connection *connection, double now)
{
    const struct service *service = connection->owner->service;
    const bool in_the_way = engine_wants_reply_memory(service->engine, &connection->exchange->job);
    limit_idleness(connection, in_the_way ? UNREAD_REPLY_SECONDS : 0);
    if (now - connection->since > service->settings.upload_timeout * 1e3)
        hang_up(connection);
}

static void abort_connection(struct connection *connection)
{
    struct error error;
    error_set(&error, ERROR_DRAINING,
              "the server stopped before this request was done; send it again");
    if (!connection->closing && (connection->state == RECEIVING || connection->state == WORKING))
        interrupt_with_error(connection, &error);
    hang_up(connection);
}

static void sweep(struct connection *connection, double now)
{
    const struct service *service = connection->owner->service;
    const double patience = service->settings.upload_timeout * 1e3;
    const bool hurried = service->phase == PHASE_DRAINING ||
                         service->connections >= service->settings.max_connections;

    if (service->phase == PHASE_ABORTING) {
        abort_connection(connection);
    } else if (connection->closing) {
        if (now - connection->closing_since > fmin(patience, hurried ? SHORT_IDLE_MS : LINGER_MS))
            hang_up(connection);
    } else if (connection->state == RECEIVING) {
        sweep_receiving(connection, now);
    } else if (connection->state == WORKING) {
        sweep_working(connection, now);
    } else if (connection->state == SENDING) {
        sweep_sending(connection, now);
    } else {
        sweep_idle(connection, now, hurried);
    }
}

void connections_sweep(struct connections *connections)
{
    const double now = clock_ms();
    for (const GList *link = connections->all.head; link; link = link->next)
        sweep(link->data, now);
}
