#include "daemon/lifecycle.h"

#include <glib.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "codec/sandbox/pool.h"
#include "config.h"
#include "daemon/descriptors.h"
#include "daemon/log.h"
#include "engine/machine.h"
#include "image/clock.h"

enum {
    SERVING_TICK_MS = 200,
    DRAINING_TICK_MS = 5,
    ABORT_TIMEOUT_MS = 5000, /* For workers to notice that their jobs are abandoned. */
};

struct daemon {
    const struct settings *settings;
    struct engine *engine;
    struct server *server;
    int stop_requests;
    bool has_watchdog;
    bool stuck;
};

static sigset_t handled_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    return signals;
}

void lifecycle_block_signals(void)
{
    const sigset_t signals = handled_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
}

static void reload(struct secrets *secrets, const char *noun)
{
    struct error error;
    if (secrets_reload(secrets, &error))
        log_message(LOG_INFO, "reloaded the %s", noun);
    else
        log_message(LOG_ERROR, "keeping the old %s: %s", noun, error.detail);
}

static void reload_secrets(const struct server_settings *settings)
{
    struct secrets *keys = settings->site ? settings->site->keys : NULL;
    if (settings->tokens)
        reload(settings->tokens, "tokens");
    if (keys)
        reload(keys, "URL keys");
    if (!settings->tokens && !keys)
        log_message(LOG_INFO, "SIGHUP reloads token_file and url_key_file, and none is in use");
}

/* Waits up to `ms` for a signal and handles it, then checks the workers and pings the watchdog. */
static struct engine_stats tick(struct daemon *daemon, long ms)
{
    const sigset_t signals = handled_signals();
    const int received = sigtimedwait(&signals, NULL, &(struct timespec){.tv_nsec = ms * 1000000});
    if (received == SIGHUP)
        reload_secrets(&daemon->settings->server);
    else if (received > 0)
        daemon->stop_requests++;

    const struct engine_stats stats = engine_stats(daemon->engine);
    if (stats.worker_stuck && !daemon->stuck)
        log_message(LOG_ERROR, "a worker is stuck far past its deadline");
    daemon->stuck = stats.worker_stuck;
    if (daemon->has_watchdog && !daemon->stuck)
        sd_notify(false, "WATCHDOG=1");
    return stats;
}

static void warn_of_missing_programs(unsigned input_formats)
{
    for (int i = 0; formats[i]; i++) {
        struct error error;
        if (formats[i]->readable && input_formats & 1U << i &&
            !helpers_check_program(formats[i], &error))
            log_message(LOG_WARNING, "%s files will be refused: %s", formats[i]->name,
                        error.detail);
    }
}

static void announce(const struct daemon *daemon, const struct listeners *listeners,
                     const struct engine_stats *stats)
{
    log_message(LOG_INFO, "%s uses the %s (%s), with %d workers and %d MiB of host memory",
                PACKAGE_STRING, stats->device, stats->device_note, stats->workers,
                (int)(stats->host_memory.budget >> 20));
    if (daemon->settings->engine.device == DEVICE_AUTO && stats->gpu_memory.budget == 0 &&
        machine_has_nvidia_card())
        log_message(LOG_WARNING, "this machine has an NVIDIA card, but %s", stats->device_note);
    if (stats->why_no_faces)
        log_message(LOG_WARNING,
                    "gravity=smart will find no faces; install opencv-data, or set face_data: %s",
                    stats->why_no_faces);
    warn_of_missing_programs(daemon->settings->engine.input_formats);
    for (int i = 0; i < listeners->count; i++) {
        g_autofree char *text = address_text(&listeners->addresses[i]);
        const char *protocol = daemon->settings->tls_cert ? "HTTPS" : "HTTP";
        log_message(LOG_INFO, "listening on %s (%s)", text,
                    listeners->sockets[i].metrics_only ? "metrics" : protocol);
    }
    sd_notifyf(false, "READY=1\nSTATUS=Serving on the %s", stats->device);
}

/* Returns false if the GPU is lost. */
static bool serve(struct daemon *daemon)
{
    while (daemon->stop_requests == 0) {
        const struct engine_stats stats = tick(daemon, SERVING_TICK_MS);
        if (stats.gpu_lost)
            return false;
        engine_maintain(daemon->engine);
    }
    return true;
}

/* Stays in a phase until its time is up, a further signal comes, or nothing is left to do. */
static void pass_through(struct daemon *daemon, enum phase phase, double ms)
{
    const double deadline = clock_ms() + ms;
    const int most_requests = phase == PHASE_ABORTING ? daemon->stop_requests : 1;
    server_enter(daemon->server, phase);
    while (clock_ms() < deadline && daemon->stop_requests <= most_requests &&
           (phase == PHASE_UNREADY || server_connections(daemon->server) > 0))
        tick(daemon, DRAINING_TICK_MS);
}

static void drain(struct daemon *daemon, const char *reason)
{
    const double delay_ms = daemon->settings->drain_delay * 1e3;
    const double timeout_ms = daemon->settings->drain_timeout * 1e3;
    log_message(LOG_INFO, "draining: %s", reason);
    sd_notifyf(false, "STOPPING=1\nSTATUS=Draining: %s\nEXTEND_TIMEOUT_USEC=%.0f", reason,
               (delay_ms + timeout_ms + 2 * ABORT_TIMEOUT_MS) * 1e3);
    pass_through(daemon, PHASE_UNREADY, delay_ms);
    pass_through(daemon, PHASE_DRAINING, timeout_ms);

    const int left = server_connections(daemon->server);
    if (left > 0)
        log_message(LOG_WARNING, "out of time: ending %d connections", left);
    pass_through(daemon, PHASE_ABORTING, ABORT_TIMEOUT_MS);

    /* A stuck worker cannot be joined, and nothing that it may touch can be freed. */
    if (server_connections(daemon->server) > 0) {
        log_message(LOG_ERROR, "exiting with jobs still running");
        log_stop();
        _exit(EXIT_FAILURE);
    }
}

bool lifecycle_run(const struct settings *settings, const struct listeners *listeners,
                   struct error *error)
{
    struct daemon daemon = {.settings = settings,
                            .has_watchdog = sd_watchdog_enabled(true, NULL) > 0};
    daemon.engine = engine_start(&settings->engine, error);
    if (!daemon.engine)
        return false;
    const struct engine_stats stats = engine_stats(daemon.engine);

    struct server_settings server_settings = settings->server;
    server_settings.request_timeout = settings->engine.request_timeout;
    server_settings.on_request = log_request;
    if (site_start(server_settings.site, error)) {
        descriptors_fit_connections(&server_settings, listeners, stats.workers);
        daemon.server = server_start(&server_settings, daemon.engine, listeners->sockets,
                                     listeners->count, error);
    }
    if (!daemon.server) {
        site_stop(server_settings.site);
        engine_stop(daemon.engine);
        return false;
    }

    announce(&daemon, listeners, &stats);
    const bool healthy = serve(&daemon);
    drain(&daemon, healthy ? "asked to stop" : "the GPU is lost");
    site_stop(server_settings.site);
    engine_stop(daemon.engine);
    server_free(daemon.server);
    return healthy ||
           error_set(error, ERROR_INTERNAL, "the GPU is lost; only a new process can use it");
}
