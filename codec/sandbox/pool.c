#include "codec/sandbox/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "image/clock.h"
#include "image/lock.h"

#define PROGRAM_NAME "rasterd-decoder"

enum {
    START_MS = 20000,
    DEADLINE_CHECK_MS = 20 /* While waiting for a helper. */
};

static struct {
    pthread_mutex_t lock;
    struct helper *idle; /* A stack, so that a light load keeps few of them warm. */
    int cores, busy;
    atomic_bool start_failed;
    char *program;
    char **environment;
} helpers = {.lock = BRIEF_LOCK};

/* Beside the daemon in a build tree, and in libexecdir once installed. */
static char *find_program(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : HELPER_DIR);
    g_autofree char *beside = g_build_filename(folder, PROGRAM_NAME, NULL);
    return g_strdup(access(beside, X_OK) == 0 ? beside : HELPER_DIR "/" PROGRAM_NAME);
}

/* The rest of the environment may hold secrets. */
static char **make_environment(void)
{
    static const char *const names[] = {"LD_LIBRARY_PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS",
                                        "TSAN_OPTIONS"};
    /* Huge pages save the decoders a third of their time on a large image. */
    char **environment = g_environ_setenv(NULL, "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", TRUE);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (g_getenv(names[i]))
            environment = g_environ_setenv(environment, names[i], g_getenv(names[i]), TRUE);
    return environment;
}

/*
 * Returns an errno. posix_spawn() copies no page tables and runs no fork handlers, which matters in
 * a large process with threads and CUDA. A process group of its own spares the helper the Ctrl-C
 * after which the daemon still has requests to finish.
 */
static int spawn(int orders, int reports, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t no_signals;
    sigemptyset(&no_signals);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    posix_spawnattr_setsigmask(&attributes, &no_signals);

    char *arguments[] = {helpers.program, NULL};
    int failure = posix_spawn_file_actions_adddup2(&files, orders, ORDER_SOCKET);
    if (!failure)
        failure = posix_spawn_file_actions_adddup2(&files, reports, REPORT_SOCKET);
    if (!failure)
        failure = posix_spawn_file_actions_addclosefrom_np(&files, REPORT_SOCKET + 1);
    if (!failure)
        failure =
            posix_spawn(pid, helpers.program, &files, &attributes, arguments, helpers.environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static bool cannot_start(struct error *error, const char *cause)
{
    return error_set(error, ERROR_UNAVAILABLE, "cannot start %s: %s", helpers.program, cause);
}

static bool launch(struct helper *helper, struct error *error)
{
    int orders[2] = {-1, -1}, reports[2] = {-1, -1};
    pid_t pid = 0;
    const int failure = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, orders) == 0 &&
                                socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, reports) == 0
                            ? spawn(orders[1], reports[1], &pid)
                            : errno;
    close(orders[1]);
    close(reports[1]);
    if (failure) {
        close(orders[0]);
        close(reports[0]);
        return cannot_start(error, g_strerror(failure));
    }
    *helper = (struct helper){.pid = pid, .orders = orders[0], .reports = reports[0]};

    struct error greeting; /* Trusted: the helper has seen no upload yet. */
    const bool greeted =
        helper_receive(helper, &greeting, sizeof greeting, clock_ms() + START_MS, NULL);
    if (greeted && greeting.code == ERROR_NONE)
        return true;
    helper_kill(helper);
    return cannot_start(error, greeted ? greeting.detail : "it did not answer");
}

void helper_kill(struct helper *helper)
{
    if (helper->pid == 0)
        return;
    kill(helper->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(helper->pid, NULL, 0));
    close(helper->orders);
    close(helper->reports);
    area_unmap(&helper->area);
    helper->pid = 0;
}

static bool is_ready(int socket, short events, int wait_ms)
{
    return poll(&(struct pollfd){.fd = socket, .events = events}, 1, wait_ms) > 0;
}

/* `direction` is POLLIN or POLLOUT. */
static bool transfer(int socket, short direction, char *data, size_t size, double limit_at,
                     const struct deadline *deadline)
{
    for (size_t done = 0; done < size;) {
        if (clock_ms() >= limit_at || !deadline_allows(deadline, &(struct error){0}))
            return false;
        const ssize_t moved =
            direction == POLLIN
                ? recv(socket, data + done, size - done, MSG_DONTWAIT)
                : send(socket, data + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved > 0)
            done += (size_t)moved;
        else if (moved < 0 && errno == EAGAIN)
            is_ready(socket, direction, DEADLINE_CHECK_MS);
        else
            return false;
    }
    return true;
}

bool helper_send(const struct helper *helper, struct bytes data, double limit_at,
                 const struct deadline *deadline)
{
    return transfer(helper->orders, POLLOUT, (char *)data.data, data.size, limit_at, deadline);
}

bool helper_receive(const struct helper *helper, void *data, size_t size, double limit_at,
                    const struct deadline *deadline)
{
    return transfer(helper->reports, POLLIN, data, size, limit_at, deadline);
}

/* An idle helper if there is one, or else an empty one. */
static struct helper *take_helper(bool idle_serves, int *spare_cores)
{
    pthread_mutex_lock(&helpers.lock);
    struct helper *helper = idle_serves ? helpers.idle : NULL;
    if (helper)
        helpers.idle = helper->next_idle;
    *spare_cores = max_int(helpers.cores / ++helpers.busy - 1, 0);
    pthread_mutex_unlock(&helpers.lock);
    return helper ?: g_new0(struct helper, 1);
}

static struct helper *borrow(bool idle_serves, struct error *error)
{
    int spare_cores;
    struct helper *helper = take_helper(idle_serves, &spare_cores);
    /* It may have died while idle, or speak out of turn. */
    if (helper->pid != 0 && is_ready(helper->reports, POLLIN, 0))
        helper_kill(helper);
    if (helper->pid == 0)
        helpers.start_failed = !launch(helper, error);
    helper->spare_cores = spare_cores;
    if (helper->pid != 0)
        return helper;
    helper_give_back(helper);
    return NULL;
}

struct helper *helper_borrow(struct error *error)
{
    return borrow(true, error);
}

void helper_give_back(struct helper *helper)
{
    const bool alive = helper->pid != 0;
    pthread_mutex_lock(&helpers.lock);
    if (alive) {
        helper->next_idle = helpers.idle;
        helpers.idle = helper;
    }
    helpers.busy--;
    pthread_mutex_unlock(&helpers.lock);
    if (!alive)
        g_free(helper);
}

void helpers_trim(void)
{
    static const struct order trim = {.kind = ORDER_TRIM};
    pthread_mutex_lock(&helpers.lock);
    for (struct helper *helper = helpers.idle; helper; helper = helper->next_idle) {
        if (!helper->area.data)
            continue;
        area_unmap(&helper->area);
        helper->dirty_bytes = 0;
        /* If this fails, the helper is dead, and its next borrower will see that. */
        send(helper->orders, &trim, sizeof trim, MSG_DONTWAIT | MSG_NOSIGNAL);
    }
    pthread_mutex_unlock(&helpers.lock);
}

bool helpers_can_start(void)
{
    return !helpers.start_failed && access(helpers.program, X_OK) == 0;
}

void helpers_retry(void)
{
    struct helper *trial = helpers.start_failed ? borrow(false, &(struct error){0}) : NULL;
    if (trial) {
        helper_kill(trial);
        helper_give_back(trial);
    }
}

bool helpers_start(int cores, struct error *error)
{
    helpers.program = find_program();
    helpers.environment = make_environment();
    helpers.cores = cores;
    struct helper *first = helper_borrow(error);
    if (first)
        helper_give_back(first);
    else
        helpers_stop();
    return first != NULL;
}

void helpers_stop(void)
{
    while (helpers.idle) {
        g_autofree struct helper *helper = helpers.idle;
        helpers.idle = helper->next_idle;
        helper_kill(helper);
    }
    g_clear_pointer(&helpers.program, g_free);
    g_clear_pointer(&helpers.environment, g_strfreev);
}
