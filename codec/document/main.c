/*
 * The template of a document's helpers. Loading the libraries and listing the fonts takes ten times
 * as long as drawing a logo, so it is done once, here. This process never sees an upload: each gets
 * a copy of it, which ends with the request.
 */
#include <glib.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "codec/document/document.h"
#include "codec/document/fonts.h"
#include "codec/sandbox/confine.h"
#include "codec/sandbox/orders.h"
#include "codec/sandbox/protocol.h"

enum {
    THREADS_END_MS = 5000
};

/* A copy would have only this thread, and every lock that another held at the time. */
static bool await_other_threads(struct error *error)
{
    for (int ms = 0; ms < THREADS_END_MS; ms++) {
        struct stat tasks; /* A folder has two links, and one more for each folder in it. */
        if (stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3)
            return true;
        g_usleep(1000);
    }
    return error_set(error, ERROR_INTERNAL, "a library keeps a thread running");
}

/* Like fork(), but the copy is the daemon's child, which the daemon limits, kills and reaps. */
static pid_t fork_sibling(void)
{
    return (pid_t)syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
}

static _Noreturn void become_helper(const int sockets[2], const struct filter *filter)
{
    /* This also closes the template's own sockets. */
    if (dup2(sockets[0], ORDER_SOCKET) < 0 || dup2(sockets[1], REPORT_SOCKET) < 0)
        _exit(1);
    closefrom(REPORT_SOCKET + 1);
    struct error failure = {0};
    sandbox_enter_with(filter, &failure);
    greet(&failure);
    take_orders();
}

int main(void)
{
    static struct filter filter;
    struct error failure = {0};
    tune_allocator();
    fonts_list();
    document_warm_up();
    if (await_other_threads(&failure) && filter_for_documents(&filter, &failure))
        fonts_forbid_other_files(&failure);
    malloc_trim(0); /* The fewer pages, the cheaper a copy. */
    greet(&failure);

    int sockets[2];
    while (message_receive(ORDER_SOCKET, &(char){0}, 1, sockets)) {
        if (fork_sibling() == 0)
            become_helper(sockets, &filter);
        close(sockets[0]);
        close(sockets[1]);
    }
    _exit(0);
}
