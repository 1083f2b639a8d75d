#include "codec/sandbox/process.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "image/clock.h"

enum {
    START_MS = 20000,
    DEADLINE_CHECK_MS = 20 /* While waiting for a helper. */
};

/*
 * Returns an errno. posix_spawn() copies no page tables and runs no fork handlers, which matters in
 * a large process with threads and CUDA. A process group of its own spares the helper the Ctrl-C
 * after which the daemon still has requests to finish.
 */
static int spawn(const char *path, char **environment, const int ends[2], pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t no_signals;
    sigemptyset(&no_signals);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    posix_spawnattr_setsigmask(&attributes, &no_signals);

    char *arguments[] = {(char *)path, NULL};
    int failure = posix_spawn_file_actions_adddup2(&files, ends[0], ORDER_SOCKET);
    if (!failure)
        failure = posix_spawn_file_actions_adddup2(&files, ends[1], REPORT_SOCKET);
    if (!failure)
        failure = posix_spawn_file_actions_addclosefrom_np(&files, REPORT_SOCKET + 1);
    if (!failure)
        failure = posix_spawn(pid, path, &files, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static void close_pair(int first, int second)
{
    close(first);
    close(second);
}

/* Makes the sockets, and gives the helper's `ends` of them. */
static bool connect_helper(struct helper *helper, int ends[2], struct error *error)
{
    int orders[2] = {-1, -1}, reports[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, orders) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, reports) != 0) {
        error_set(error, ERROR_UNAVAILABLE, "%s", g_strerror(errno));
        close_pair(orders[0], orders[1]);
        return false;
    }
    helper->orders = orders[0];
    helper->reports = reports[0];
    helper->memory_limit = helper->resident_limit = 0;
    helper->outgrown = helper->knows_area = false;
    ends[0] = orders[1];
    ends[1] = reports[1];
    return true;
}

static bool abandon(struct helper *helper, enum error_code code, const char *cause,
                    struct error *error)
{
    if (helper->pid == 0)
        close_pair(helper->orders, helper->reports);
    helper_kill(helper);
    return error_set(error, code, "%s", cause);
}

static bool await_greeting(struct helper *helper, enum error_code code, struct error *error)
{
    struct greeting greeting;
    if (!helper_receive(helper, &greeting, sizeof greeting, clock_ms() + START_MS, NULL))
        return abandon(helper, code, "it did not answer", error);
    helper->pid = helper->pid ?: greeting.pid;
    return greeting.error.code == ERROR_NONE || abandon(helper, code, greeting.error.detail, error);
}

bool helper_spawn(struct helper *helper, const char *path, char **environment, struct error *error)
{
    int ends[2];
    if (!connect_helper(helper, ends, error))
        return false;
    pid_t pid;
    const int failure = spawn(path, environment, ends, &pid);
    close_pair(ends[0], ends[1]);
    if (failure)
        return abandon(helper, failure == ENOENT ? ERROR_UNSUPPORTED_FORMAT : ERROR_UNAVAILABLE,
                       g_strerror(failure), error);
    helper->pid = pid;
    return await_greeting(helper, ERROR_UNSUPPORTED_FORMAT, error);
}

bool helper_ask_for_copy(struct helper *helper, const struct helper *template, struct error *error)
{
    int ends[2];
    if (!connect_helper(helper, ends, error))
        return false;
    helper->copy_is_coming = message_send(template->orders, "", 1, ends, 2);
    close_pair(ends[0], ends[1]);
    return helper->copy_is_coming || abandon(helper, ERROR_UNAVAILABLE, "it did not listen", error);
}

static void reap_predecessor(struct helper *helper)
{
    if (helper->predecessor != 0)
        TEMP_FAILURE_RETRY(waitpid(helper->predecessor, NULL, 0));
    helper->predecessor = 0;
}

bool helper_await_copy(struct helper *helper, struct error *error)
{
    /* Until it has ended, it could see the next upload in the area. */
    reap_predecessor(helper);
    helper->copy_is_coming = false;
    return await_greeting(helper, ERROR_UNAVAILABLE, error);
}

void helper_retire(struct helper *helper)
{
    if (helper->pid == 0)
        return;
    kill(helper->pid, SIGKILL);
    close_pair(helper->orders, helper->reports);
    helper->predecessor = helper->pid;
    helper->pid = 0;
}

void helper_kill(struct helper *helper)
{
    helper_retire(helper);
    reap_predecessor(helper);
    area_unmap(&helper->area);
}

static bool is_ready(int socket, short events, int wait_ms)
{
    return poll(&(struct pollfd){.fd = socket, .events = events}, 1, wait_ms) > 0;
}

bool helper_is_waiting(struct helper *helper)
{
    if (helper->pid != 0 && is_ready(helper->reports, POLLIN, 0))
        helper_kill(helper);
    return helper->pid != 0;
}

/* Leaves out the pages of libraries and fonts, which all helpers share. */
static size_t resident_bytes(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/statm", pid), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return 0;
    char *rest = text;
    uint64_t pages[3]; /* Mapped, resident, and of those the shared. */
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        pages[i] = g_ascii_strtoull(rest, &rest, 10);
    return (pages[1] - pages[2]) * (size_t)getpagesize();
}

/* `direction` is POLLIN or POLLOUT. */
static bool transfer(struct helper *helper, short direction, char *data, size_t size,
                     double limit_at, const struct deadline *deadline)
{
    const int socket = direction == POLLIN ? helper->reports : helper->orders;
    for (size_t done = 0; done < size;) {
        if (helper->outgrown || clock_ms() >= limit_at ||
            !deadline_allows(deadline, &(struct error){0}))
            return false;
        const ssize_t moved =
            direction == POLLIN
                ? recv(socket, data + done, size - done, MSG_DONTWAIT)
                : send(socket, data + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0 || errno != EAGAIN)
            return false;
        else if (!is_ready(socket, direction, DEADLINE_CHECK_MS) && helper->resident_limit > 0)
            helper->outgrown = resident_bytes(helper->pid) > helper->resident_limit;
    }
    return true;
}

bool helper_send(struct helper *helper, struct bytes data, double limit_at,
                 const struct deadline *deadline)
{
    return transfer(helper, POLLOUT, (char *)data.data, data.size, limit_at, deadline);
}

bool helper_receive(struct helper *helper, void *data, size_t size, double limit_at,
                    const struct deadline *deadline)
{
    return transfer(helper, POLLIN, data, size, limit_at, deadline);
}
