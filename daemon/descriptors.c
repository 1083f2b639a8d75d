#include "daemon/descriptors.h"

#include <glib.h>
#include <limits.h>
#include <sys/resource.h>

#include "daemon/log.h"

enum {
    DESCRIPTORS_PER_WORKER = 4, /* For its helper process: the sockets and the shared memory. */
    SPARE_DESCRIPTORS = 32,     /* For brief uses, such as reloading a file or notifying systemd. */
};

void descriptors_raise_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int count_open_descriptors(void)
{
    g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
    int count = 0;
    while (folder && g_dir_read_name(folder))
        count++;
    return count;
}

void descriptors_fit_connections(struct server_settings *settings,
                                 const struct listeners *listeners, int workers)
{
    struct rlimit rlimit;
    if (getrlimit(RLIMIT_NOFILE, &rlimit) != 0)
        return;
    const int limit = (int)MIN(rlimit.rlim_cur, INT_MAX);
    const struct fetcher *fetcher = settings->site ? settings->site->fetcher : NULL;
    const int per_connection = fetcher_downloads(fetcher) ? 2 : 1;
    const int reserved = count_open_descriptors() + DESCRIPTORS_PER_WORKER * workers +
                         server_own_descriptors(settings, listeners->sockets, listeners->count) +
                         fetcher_own_descriptors(fetcher) + SPARE_DESCRIPTORS;
    /* The reserve is a worst case, which must not leave a daemon with no connections at all. */
    const int room = max_int(limit - reserved, limit / 16) / per_connection;
    if (room >= settings->max_connections)
        return;

    log_message(LOG_WARNING,
                "max_connections is lowered from %d to %d, because the limit on open files is %d; "
                "raise that to %d (ulimit -n, or LimitNOFILE)",
                settings->max_connections, room, limit,
                reserved + per_connection * settings->max_connections);
    settings->max_connections = room;
}
