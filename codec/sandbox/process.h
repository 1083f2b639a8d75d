/* One helper process, seen from the daemon: starting it, talking to it and ending it. */
#pragma once

#include "codec/sandbox/protocol.h"

struct helper {
    pid_t pid;           /* 0 once it has been killed, and until a copy has greeted. */
    pid_t predecessor;   /* Unless it is 0, a process that has been killed but not reaped. */
    int orders, reports; /* Sockets. */
    bool copy_is_coming;
    struct area area;
    bool knows_area;    /* The process has been sent its descriptor. */
    size_t dirty_bytes; /* The start of the area that may not be zero. */
    size_t memory_limit;
    size_t resident_limit; /* Unless it is 0, a wait ends once the helper holds more memory. */
    bool outgrown;         /* That has happened. */

    /* The pool's. */
    struct program *program;
    int spare_cores; /* Its share, when it was borrowed, of those that no helper was using. */
    struct helper *next_idle;
};

/* Fails with ERROR_UNAVAILABLE if the machine lacks resources, or else ERROR_UNSUPPORTED_FORMAT. */
bool helper_spawn(struct helper *helper, const char *path, char **environment, struct error *error);
/* The two halves of starting a helper as a copy of a template. */
bool helper_ask_for_copy(struct helper *helper, const struct helper *template, struct error *error);
bool helper_await_copy(struct helper *helper, struct error *error);
/* Kills the process without waiting for its end, and keeps the area for a copy to take over. */
void helper_retire(struct helper *helper);

/* Whether it is alive, and has not spoken out of turn. If not, this kills it. */
bool helper_is_waiting(struct helper *helper);
void helper_kill(struct helper *helper);

/* False if the helper dies, or `limit_at` or the deadline passes, before all has gone or come. */
bool helper_send(struct helper *helper, struct bytes data, double limit_at,
                 const struct deadline *deadline);
bool helper_receive(struct helper *helper, void *data, size_t size, double limit_at,
                    const struct deadline *deadline);
