#include "daemon/log.h"

#include <glib.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    SHARDS = 32,
    MAX_SHARD_BYTES = 1024 * 1024, /* Beyond this, lines are dropped and counted. */
    WRITE_INTERVAL_MS = 25,
    STOP_TIMEOUT_S = 1 /* A reader that has stalled must not keep the daemon from exiting. */
};

/* Threads append to shards of their own, so they share a lock only with the writer. */
struct shard {
    alignas(64) pthread_mutex_t lock;
    GString *lines;
};

const char *const log_level_words[] = {[LOG_DEBUG] = "debug",
                                       [LOG_INFO] = "info",
                                       [LOG_WARNING] = "warning",
                                       [LOG_ERROR] = "error",
                                       NULL};

static struct shard shards[SHARDS];
static atomic_int shards_taken;
static atomic_ullong dropped_lines;
static atomic_bool stopping;
static enum log_level least_level;
static pthread_t writer;

static GString *begin_line(enum log_level level)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);

    /* The date is formatted once a second, because gmtime_r() takes a process-wide lock. */
    static _Thread_local time_t second;
    static _Thread_local char date[24];
    if (now.tv_sec != second) {
        second = now.tv_sec;
        strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&second, &(struct tm){0}));
    }

    char start[80];
    snprintf(start, sizeof start, "time=%s.%03dZ level=%s", date, (int)(now.tv_nsec / 1000000),
             log_level_words[level]);
    return g_string_append(g_string_sized_new(300), start);
}

/* Quoted and escaped where it must be, so that no text can forge a field or a line. */
static void add_text(GString *line, const char *key, const char *text)
{
    if (!text)
        return;
    g_string_append_c(line, ' ');
    g_string_append(line, key);
    g_string_append_c(line, '=');

    const char *end = text;
    while (g_ascii_isgraph(*end) && *end != '"' && *end != '=' && *end != '\\')
        end++;
    if (*end == '\0') {
        g_string_append(line, text);
    } else {
        g_autofree char *escaped = g_strescape(text, NULL);
        g_string_append_printf(line, "\"%s\"", escaped);
    }
}

static void end_line(GString *line)
{
    static _Thread_local struct shard *shard;
    if (!shard)
        shard = &shards[shards_taken++ % SHARDS];
    g_string_append_c(line, '\n');

    pthread_mutex_lock(&shard->lock);
    if (!shard->lines)
        shard->lines = g_steal_pointer(&line);
    else if (shard->lines->len < MAX_SHARD_BYTES)
        g_string_append_len(shard->lines, line->str, (gssize)line->len);
    else
        dropped_lines++;
    pthread_mutex_unlock(&shard->lock);
    if (line)
        g_string_free(line, true);
}

void log_message(enum log_level level, const char *format, ...)
{
    if (level < least_level)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    GString *line = begin_line(level);
    add_text(line, "msg", message);
    end_line(line);
}

void log_request(const struct request_record *record)
{
    const enum log_level level = record->failure   ? LOG_ERROR
                                 : record->routine ? LOG_DEBUG
                                                   : LOG_INFO;
    if (level < least_level)
        return;

    GString *line = begin_line(level);
    add_text(line, "msg", "request");
    add_text(line, "id", record->id);
    add_text(line, "client", record->client);
    add_text(line, "route", record->route);
    char figures[160];
    snprintf(figures, sizeof figures,
             " status=%u code=%s ms=%.3f bytes_in=%" PRIu64 " bytes_out=%" PRIu64, record->status,
             record->code, record->ms, record->bytes_in, record->bytes_out);
    g_string_append(line, figures);
    add_text(line, "device", record->device);
    add_text(line, "detail", record->failure);
    end_line(line);
}

/* Not through stdio, whose lock would hold up exit() while a write is blocked. */
static void write_all(const GString *text)
{
    for (size_t done = 0; done < text->len;) {
        const ssize_t written = write(STDERR_FILENO, text->str + done, text->len - done);
        if (written < 0)
            return;
        done += (size_t)written;
    }
}

static void write_lines(void)
{
    const unsigned long long dropped = atomic_exchange(&dropped_lines, 0);
    if (dropped > 0)
        log_message(LOG_WARNING, "dropped %llu lines, as the log was read too slowly", dropped);

    for (struct shard *shard = shards; shard < shards + SHARDS; shard++) {
        pthread_mutex_lock(&shard->lock);
        g_autoptr(GString) lines = g_steal_pointer(&shard->lines);
        pthread_mutex_unlock(&shard->lock);
        if (lines)
            write_all(lines);
    }
}

static void *run_writer(void *unused)
{
    pthread_setname_np(pthread_self(), "log");
    while (!stopping) {
        write_lines();
        g_usleep(WRITE_INTERVAL_MS * 1000);
    }
    write_lines();
    return unused;
}

bool log_start(enum log_level level, struct error *error)
{
    least_level = level;
    for (int i = 0; i < SHARDS; i++)
        pthread_mutex_init(&shards[i].lock, NULL);
    return pthread_create(&writer, NULL, run_writer, NULL) == 0 ||
           error_set(error, ERROR_INTERNAL, "cannot start the log's thread");
}

void log_stop(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += STOP_TIMEOUT_S;
    stopping = true;
    pthread_timedjoin_np(writer, NULL, &deadline);
}
