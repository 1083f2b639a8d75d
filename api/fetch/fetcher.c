#include "api/fetch/fetcher.h"

#include "api/fetch/downloader.h"
#include "api/fetch/folder.h"
#include "engine/engine.h"

enum {
    FILE_READERS = 16, /* Enough to keep a network disk busy. */
    DESCRIPTORS_PER_FILE_READER = 3,
    MAX_DOWNLOADERS = 8,
};

struct fetcher {
    GThreadPool *file_readers; /* Or NULL. */
    struct downloader *downloaders[MAX_DOWNLOADERS];
    int downloader_count;
    /* ThreadSanitizer cannot see the locks in GLib's pool, so these show it what came first. */
    atomic_uint submitted, files_read;
};

static void read_file(void *task, void *owner)
{
    struct fetch *fetch = task;
    struct fetcher *fetcher = owner;
    (void)atomic_load(&fetcher->submitted);
    folder_read(fetch);
    fetch->done(fetch);
    fetcher->files_read++;
}

static bool start_file_readers(struct fetcher *fetcher)
{
    g_autoptr(GError) failure = NULL;
    fetcher->file_readers = g_thread_pool_new(read_file, fetcher, FILE_READERS, true, &failure);
    return !failure;
}

static bool start_downloaders(struct fetcher *fetcher)
{
    const int wanted = clamp_int(engine_cores() / 2, 1, MAX_DOWNLOADERS);
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return false;
    for (; fetcher->downloader_count < wanted; fetcher->downloader_count++)
        if (!(fetcher->downloaders[fetcher->downloader_count] = downloader_start()))
            return false;
    return true;
}

struct fetcher *fetcher_start(const struct sources *sources, struct error *error)
{
    struct fetcher *fetcher = g_new0(struct fetcher, 1);
    if ((!sources->root || start_file_readers(fetcher)) &&
        (!sources->settings.prefixes || start_downloaders(fetcher)))
        return fetcher;
    error_set(error, ERROR_INTERNAL, "cannot start the threads that read sources");
    fetcher_stop(fetcher);
    return NULL;
}

void fetcher_submit(struct fetcher *fetcher, struct fetch *fetch)
{
    const unsigned turn = fetcher->submitted++;
    if (fetch->location.kind == LOCATION_FILE)
        g_thread_pool_push(fetcher->file_readers, fetch, NULL);
    else
        downloader_submit(fetcher->downloaders[turn % fetcher->downloader_count], fetch);
}

void fetcher_stop(struct fetcher *fetcher)
{
    if (!fetcher)
        return;
    if (fetcher->file_readers)
        g_thread_pool_free(fetcher->file_readers, false, true);
    (void)atomic_load(&fetcher->files_read);
    for (int i = 0; i < fetcher->downloader_count; i++)
        downloader_stop(fetcher->downloaders[i]);
    g_free(fetcher);
}

int fetcher_own_descriptors(const struct fetcher *fetcher)
{
    if (!fetcher)
        return 0;
    return (fetcher->file_readers ? FILE_READERS * DESCRIPTORS_PER_FILE_READER : 0) +
           fetcher->downloader_count * KEPT_CONNECTIONS;
}

bool fetcher_downloads(const struct fetcher *fetcher)
{
    return fetcher && fetcher->downloader_count > 0;
}
