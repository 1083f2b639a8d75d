#include "api/fetch/downloader.h"

#include <math.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "api/fetch/download.h"
#include "api/http/inbox.h"
#include "image/clock.h"

enum {
    SWEEP_INTERVAL_MS = 50,
    EVENTS_AT_ONCE = 64
};

struct downloader {
    struct letter stop;
    bool stopped;
    struct inbox inbox;
    CURLM *multi;
    int sockets;     /* An epoll instance, so that a stalled download costs the others nothing. */
    double timer_at; /* When libcurl wants to be called, whatever its sockets do. */
    GQueue transfers;
    pthread_t thread;
};

/* A download in a downloader's care. */
struct transfer {
    struct letter letter;
    GList link;
    struct downloader *owner;
    struct download download;
};

static int watch_socket(CURL *request, curl_socket_t socket, int what, void *argument, void *unused)
{
    (void)request, (void)unused;
    const struct downloader *downloader = argument;
    struct epoll_event event = {.events = (what & CURL_POLL_IN ? EPOLLIN : 0) |
                                          (what & CURL_POLL_OUT ? EPOLLOUT : 0),
                                .data.fd = socket};
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(downloader->sockets, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(downloader->sockets, EPOLL_CTL_ADD, socket, &event) != 0)
        epoll_ctl(downloader->sockets, EPOLL_CTL_MOD, socket, &event);
    return 0;
}

static int set_timer(CURLM *multi, long ms, void *argument)
{
    (void)multi;
    struct downloader *downloader = argument;
    downloader->timer_at = ms < 0 ? INFINITY : clock_ms() + (double)ms;
    return 0;
}

static bool begin_request(struct transfer *transfer)
{
    struct download *download = &transfer->download;
    return download_begin_request(download) &&
           curl_easy_setopt(download->request, CURLOPT_PRIVATE, transfer) == CURLE_OK &&
           curl_multi_add_handle(transfer->owner->multi, download->request) == CURLM_OK;
}

/* Goes on with the next request, if there is a redirect, or else ends the fetch. */
static void end_request(struct transfer *transfer, CURLcode result)
{
    struct downloader *downloader = transfer->owner;
    struct fetch *fetch = transfer->download.fetch;
    curl_multi_remove_handle(downloader->multi, transfer->download.request);
    if (download_end_request(&transfer->download, result)) {
        if (begin_request(transfer))
            return;
        download_end_request(&transfer->download, CURLE_FAILED_INIT);
    }
    g_queue_unlink(&downloader->transfers, &transfer->link);
    g_free(transfer);
    fetch->done(fetch);
}

static void take_up(struct letter *letter)
{
    struct transfer *transfer = (struct transfer *)letter;
    g_queue_push_tail_link(&transfer->owner->transfers, &transfer->link);
    if (!begin_request(transfer))
        end_request(transfer, CURLE_FAILED_INIT);
}

static void drive_sockets(struct downloader *downloader)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int running;
    const int count = epoll_wait(downloader->sockets, events, EVENTS_AT_ONCE, 0);
    for (int i = 0; i < count; i++)
        curl_multi_socket_action(downloader->multi, events[i].data.fd, 0, &running);
    if (clock_ms() >= downloader->timer_at) {
        downloader->timer_at = INFINITY;
        curl_multi_socket_action(downloader->multi, CURL_SOCKET_TIMEOUT, 0, &running);
    }
}

static void end_finished_requests(struct downloader *downloader)
{
    int left;
    for (const CURLMsg *message; (message = curl_multi_info_read(downloader->multi, &left));) {
        char *transfer;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        end_request((struct transfer *)transfer, message->data.result);
    }
}

/* Ends the downloads that are past their deadline or have lost their client. */
static void sweep(struct downloader *downloader)
{
    for (GList *link = downloader->transfers.head; link;) {
        struct transfer *transfer = link->data;
        link = link->next;
        if (!fetch_may_go_on(transfer->download.fetch))
            end_request(transfer, CURLE_ABORTED_BY_CALLBACK);
    }
}

static void *run(void *argument)
{
    struct downloader *downloader = argument;
    double sweep_at = 0;
    pthread_setname_np(pthread_self(), "download");

    while (!downloader->stopped) {
        const double wake_at =
            fmin(downloader->timer_at, downloader->transfers.length ? sweep_at : INFINITY);
        inbox_wait(&downloader->inbox, downloader->sockets,
                   isinf(wake_at) ? -1 : (int)ceil(fmax(wake_at - clock_ms(), 0)));
        inbox_open_letters(&downloader->inbox);
        drive_sockets(downloader);
        end_finished_requests(downloader);
        if (clock_ms() >= sweep_at) {
            sweep(downloader);
            sweep_at = clock_ms() + SWEEP_INTERVAL_MS;
        }
    }
    return NULL;
}

static void stop(struct letter *letter)
{
    ((struct downloader *)letter)->stopped = true;
}

static void downloader_free(struct downloader *downloader)
{
    curl_multi_cleanup(downloader->multi);
    if (downloader->sockets >= 0)
        close(downloader->sockets);
    inbox_close(&downloader->inbox);
    g_free(downloader);
}

struct downloader *downloader_start(void)
{
    struct downloader *downloader = g_new(struct downloader, 1);
    CURLM *multi = curl_multi_init();
    *downloader = (struct downloader){.stop = {.open = stop},
                                      .multi = multi,
                                      .sockets = epoll_create1(EPOLL_CLOEXEC),
                                      .timer_at = INFINITY};
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, downloader);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, downloader);
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    if (inbox_init(&downloader->inbox) && multi && downloader->sockets >= 0 &&
        pthread_create(&downloader->thread, NULL, run, downloader) == 0)
        return downloader;
    downloader_free(downloader);
    return NULL;
}

void downloader_submit(struct downloader *downloader, struct fetch *fetch)
{
    struct transfer *transfer = g_new(struct transfer, 1);
    *transfer = (struct transfer){.letter = {.open = take_up},
                                  .link = {.data = transfer},
                                  .owner = downloader,
                                  .download = {.fetch = fetch}};
    inbox_post(&downloader->inbox, &transfer->letter);
}

void downloader_stop(struct downloader *downloader)
{
    inbox_post(&downloader->inbox, &downloader->stop);
    pthread_join(downloader->thread, NULL);
    downloader_free(downloader);
}
