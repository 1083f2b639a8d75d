/*
 * Failures and warnings that reach the client.
 *
 * A function that can fail returns false or NULL and fills the `struct error` that it was given.
 */
#pragma once

#include <stdbool.h>

enum error_code {
    ERROR_NONE,
    ERROR_BAD_REQUEST,
    ERROR_UNAUTHORIZED,
    ERROR_FORBIDDEN,
    ERROR_NOT_FOUND,
    ERROR_METHOD_NOT_ALLOWED,
    ERROR_UPLOAD_TIMEOUT,
    ERROR_TOO_LARGE,
    ERROR_UNSUPPORTED_FORMAT,
    ERROR_DAMAGED_IMAGE,
    ERROR_FORMAT_LIMIT,
    ERROR_TOO_EXPENSIVE,
    ERROR_INTERNAL,
    ERROR_SOURCE_FAILED,
    ERROR_TIMEOUT,
    ERROR_OVERLOADED,
    ERROR_DRAINING,
    ERROR_UNAVAILABLE,
    ERROR_CODE_COUNT
};

struct error {
    enum error_code code;
    char detail[400]; /* What was wrong and what to change. May quote any bytes a client sent. */
};

enum {
    MAX_WARNINGS = 6
};

struct warnings {
    int count;
    char text[MAX_WARNINGS][160];
};

/* These three return false, so that a caller can fail in one statement. */
bool error_set(struct error *error, enum error_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool error_prefix(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool error_no_memory(struct error *error);

/* Drops a repeated warning, and any beyond MAX_WARNINGS. */
void warnings_add(struct warnings *warnings, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
