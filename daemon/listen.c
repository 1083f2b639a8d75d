#include "daemon/listen.h"

#include <errno.h>
#include <glib.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static const char UNIX_PREFIX[] = "unix:";

static const char *unix_path(const struct address *address)
{
    const struct sockaddr_un *local = (const struct sockaddr_un *)&address->storage;
    return local->sun_family == AF_UNIX ? local->sun_path : NULL;
}

char *address_text(const struct address *address)
{
    if (unix_path(address))
        return g_strconcat(UNIX_PREFIX, unix_path(address), NULL);
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getnameinfo((const struct sockaddr *)&address->storage, address->size, host, sizeof host, port,
                sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(address->storage.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host,
                           port);
}

static bool is_local(const struct address *address)
{
    const struct in_addr *v4 = &((const struct sockaddr_in *)&address->storage)->sin_addr;
    const struct in6_addr *v6 = &((const struct sockaddr_in6 *)&address->storage)->sin6_addr;
    switch (address->storage.ss_family) {
    case AF_INET:
        return ntohl(v4->s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    case AF_INET6:
        return IN6_IS_ADDR_LOOPBACK(v6) ||
               (IN6_IS_ADDR_V4MAPPED(v6) && v6->s6_addr[12] == IN_LOOPBACKNET);
    default:
        return address->storage.ss_family == AF_UNIX;
    }
}

static bool add(struct listeners *listeners, struct listener listener,
                const struct address *address, struct error *error)
{
    if (listeners->count == MAX_LISTENERS)
        return error_set(error, ERROR_BAD_REQUEST, "there are more than %d addresses",
                         MAX_LISTENERS);
    listeners->sockets[listeners->count] = listener;
    listeners->addresses[listeners->count++] = *address;
    return true;
}

static bool read_bound_address(int socket, struct address *address)
{
    address->size = sizeof address->storage;
    return getsockname(socket, (struct sockaddr *)&address->storage, &address->size) == 0;
}

static bool add_inherited(struct listeners *listeners, struct error *error)
{
    g_auto(GStrv) names = NULL;
    const int count = sd_listen_fds_with_names(true, &names);
    for (int i = 0; i < count; i++) {
        const struct listener listener = {SD_LISTEN_FDS_START + i,
                                          strcmp(names[i], "metrics") == 0};
        struct address address = {.inherited = true};
        if (sd_is_socket(listener.socket, AF_UNSPEC, SOCK_STREAM, true) <= 0 ||
            !read_bound_address(listener.socket, &address))
            return error_set(
                error, ERROR_BAD_REQUEST,
                "systemd must pass listening stream sockets (ListenStream, Accept=no)");
        if (!add(listeners, listener, &address, error))
            return false;
    }
    return true;
}

static bool add_unix(struct listeners *listeners, struct listener listener, const char *path,
                     struct error *error)
{
    struct address address = {.storage.ss_family = AF_UNIX, .size = sizeof(struct sockaddr_un)};
    struct sockaddr_un *local = (struct sockaddr_un *)&address.storage;
    if (*path == '\0' ||
        g_strlcpy(local->sun_path, path, sizeof local->sun_path) >= sizeof local->sun_path)
        return error_set(error, ERROR_BAD_REQUEST, "a Unix socket's path must have 1 to %zu bytes",
                         sizeof local->sun_path - 1);
    return add(listeners, listener, &address, error);
}

static bool is_listed(const struct listeners *listeners, int first, const struct address *address)
{
    for (int i = first; i < listeners->count; i++)
        if (memcmp(&listeners->addresses[i].storage, &address->storage, address->size) == 0)
            return true;
    return false;
}

/* A name may stand for several addresses, as localhost does, and a client may try any of them. */
static bool add_host(struct listeners *listeners, struct listener listener, const char *host,
                     const char *port, struct error *error)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    const int failure = getaddrinfo(host, port, &hints, &found);
    if (failure)
        return error_set(error, ERROR_BAD_REQUEST, "'%s': %s", host, gai_strerror(failure));

    const int first = listeners->count;
    bool ok = true;
    for (const struct addrinfo *each = found; ok && each; each = each->ai_next) {
        struct address address = {.size = each->ai_addrlen};
        memcpy(&address.storage, each->ai_addr, each->ai_addrlen);
        ok = is_listed(listeners, first, &address) || add(listeners, listener, &address, error);
    }
    freeaddrinfo(found);
    return ok;
}

static bool add_address(struct listeners *listeners, struct listener listener, const char *text,
                        struct error *error)
{
    if (g_str_has_prefix(text, UNIX_PREFIX))
        return add_unix(listeners, listener, text + strlen(UNIX_PREFIX), error);

    const char *colon = strrchr(text, ':');
    if (!colon || strchr(text, '/') ||
        !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, NULL, NULL))
        return error_set(error, ERROR_BAD_REQUEST,
                         "'%s' is neither HOST:PORT, such as 127.0.0.1:8417, nor unix:PATH", text);
    const size_t brackets = text[0] == '[' && colon[-1] == ']';
    g_autofree char *host = g_strndup(text + brackets, (size_t)(colon - text) - 2 * brackets);
    return add_host(listeners, listener, *host ? host : "0.0.0.0", colon + 1, error);
}

/* Adds the addresses of a setting, unless systemd has passed sockets of their kind. */
static bool add_setting(struct listeners *listeners, bool metrics_only, const char *list,
                        struct error *error)
{
    for (int i = 0; i < listeners->count; i++)
        if (listeners->sockets[i].metrics_only == metrics_only)
            return true;

    g_auto(GStrv) texts = g_strsplit(list ? list : "", ",", -1);
    for (char **text = texts; *text; text++)
        if (!add_address(listeners, (struct listener){-1, metrics_only}, g_strstrip(*text), error))
            return error_prefix(error, "%s: ", metrics_only ? "metrics_listen" : "listen");
    return true;
}

bool listeners_resolve(const struct settings *settings, struct listeners *listeners,
                       struct error *error)
{
    listeners->count = 0;
    if (!add_inherited(listeners, error) ||
        !add_setting(listeners, false, settings->listen, error) ||
        !add_setting(listeners, true, settings->metrics_listen, error))
        return false;

    if (settings->token_file || settings->auth == AUTH_NONE)
        return true;
    for (int i = 0; i < listeners->count; i++) {
        g_autofree char *text = address_text(&listeners->addresses[i]);
        if (!listeners->sockets[i].metrics_only && !is_local(&listeners->addresses[i]))
            return error_set(error, ERROR_BAD_REQUEST,
                             "listen: %s is open beyond this machine; set token_file, or auth=none "
                             "to let everyone in",
                             text);
    }
    return true;
}

/* A daemon that was killed leaves its socket behind. Any other file there stays. */
static void remove_stale_socket(const struct address *address)
{
    struct stat file;
    if (lstat(unix_path(address), &file) != 0 || !S_ISSOCK(file.st_mode))
        return;
    const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0)
        return;
    if (connect(probe, (const struct sockaddr *)&address->storage, address->size) != 0 &&
        errno == ECONNREFUSED)
        unlink(unix_path(address));
    close(probe);
}

static bool bind_one(struct listener *listener, struct address *address, struct error *error)
{
    if (unix_path(address))
        remove_stale_socket(address);

    const int made = socket(address->storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (made >= 0 && setsockopt(made, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(made, (const struct sockaddr *)&address->storage, address->size) == 0 &&
        listen(made, SOMAXCONN) == 0 && read_bound_address(made, address)) {
        listener->socket = made;
        return true;
    }

    const char *cause = g_strerror(errno);
    g_autofree char *text = address_text(address);
    if (made >= 0)
        close(made);
    return error_set(error, ERROR_INTERNAL, "cannot listen on %s: %s", text, cause);
}

bool listeners_bind(struct listeners *listeners, struct error *error)
{
    for (int i = 0; i < listeners->count; i++)
        if (!listeners->addresses[i].inherited &&
            !bind_one(&listeners->sockets[i], &listeners->addresses[i], error))
            return false;
    return true;
}

void listeners_unlink(const struct listeners *listeners)
{
    for (int i = 0; i < listeners->count; i++) {
        const struct address *address = &listeners->addresses[i];
        if (unix_path(address) && !address->inherited && listeners->sockets[i].socket >= 0)
            unlink(unix_path(address));
    }
}
