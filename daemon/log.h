/* Lines of key=value pairs on standard error. No caller ever waits for the write. */
#pragma once

#include "api/http/server.h"

enum log_level {
    LOG_DEBUG,
    LOG_INFO,
    LOG_WARNING,
    LOG_ERROR
};

/* In the order of `enum log_level`. */
extern const char *const log_level_words[];

/* Starts the thread that writes the log. Call it before the functions below. */
bool log_start(enum log_level level, struct error *error);
/* Writes the lines that are still buffered, and stops the thread. */
void log_stop(void);

void log_message(enum log_level level, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void log_request(const struct request_record *record);
