#include "codec/sandbox/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "image/clock.h"
#include "image/lock.h"

#define PROGRAM_NAME "rasterd-decoder"

enum {
    START_MS = 20000,
    /* As many as there are workers by default. Waiting for a helper costs an icon dearly. */
    HELPERS_PER_CORE = 2
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t returned;
    struct helper *all;
    struct helper *idle; /* A stack, so that a light load keeps few processes. */
    int count, cores, busy;
    char *program;
    char **environment;
} helpers = {.lock = BRIEF_LOCK, .returned = PTHREAD_COND_INITIALIZER};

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
    return error_set(error, ERROR_INTERNAL, "cannot start %s: %s", helpers.program, cause);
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
    helper->pid = pid;
    helper->orders = orders[0];
    helper->reports = reports[0];
    helper->memory_limit = 0;

    struct error greeting; /* Trusted: the helper has seen no upload yet. */
    const bool greeted = helper_receive(helper, &greeting, sizeof greeting, clock_ms() + START_MS);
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
static bool transfer(int socket, short direction, char *data, size_t size, double deadline)
{
    for (size_t done = 0; done < size;) {
        const double left = deadline - clock_ms();
        if (left <= 0)
            return false;
        const ssize_t moved =
            direction == POLLIN
                ? recv(socket, data + done, size - done, MSG_DONTWAIT)
                : send(socket, data + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved > 0)
            done += (size_t)moved;
        else if (moved < 0 && errno == EAGAIN)
            is_ready(socket, direction, (int)MIN(left + 1, INT_MAX));
        else
            return false;
    }
    return true;
}

bool helper_send(const struct helper *helper, struct bytes data, double deadline)
{
    return transfer(helper->orders, POLLOUT, (char *)data.data, data.size, deadline);
}

bool helper_receive(const struct helper *helper, void *data, size_t size, double deadline)
{
    return transfer(helper->reports, POLLIN, data, size, deadline);
}

struct helper *helper_borrow(uint64_t ticket, struct error *error)
{
    pthread_mutex_lock(&helpers.lock);
    while (!helpers.idle)
        pthread_cond_wait(&helpers.returned, &helpers.lock);
    struct helper **link = &helpers.idle;
    for (struct helper **it = link; ticket != 0 && *it; it = &(*it)->next_idle)
        if ((*it)->ticket == ticket)
            link = it;
    struct helper *helper = *link;
    *link = helper->next_idle;
    helper->spare_cores = max_int(helpers.cores / ++helpers.busy - 1, 0);
    pthread_mutex_unlock(&helpers.lock);

    /* It may have died while idle, or speak out of turn. */
    if (helper->pid != 0 && is_ready(helper->reports, POLLIN, 0))
        helper_kill(helper);
    if (helper->pid != 0 || launch(helper, error))
        return helper;
    helper_give_back(helper);
    return NULL;
}

void helper_give_back(struct helper *helper)
{
    pthread_mutex_lock(&helpers.lock);
    helper->next_idle = helpers.idle;
    helpers.idle = helper;
    helpers.busy--;
    pthread_cond_signal(&helpers.returned);
    pthread_mutex_unlock(&helpers.lock);
}

bool helpers_start(int cores, struct error *error)
{
    const int count = HELPERS_PER_CORE * cores;
    helpers.program = find_program();
    helpers.environment = make_environment();
    helpers.all = g_new0(struct helper, count);
    helpers.count = helpers.busy = count;
    helpers.cores = cores;
    for (int i = 0; i < count; i++)
        helper_give_back(&helpers.all[i]);
    if (launch(helpers.idle, error))
        return true;
    helpers_stop();
    return false;
}

void helpers_stop(void)
{
    for (int i = 0; i < helpers.count; i++)
        helper_kill(&helpers.all[i]);
    helpers.count = 0;
    helpers.idle = NULL;
    g_clear_pointer(&helpers.all, g_free);
    g_clear_pointer(&helpers.program, g_free);
    g_clear_pointer(&helpers.environment, g_strfreev);
}
