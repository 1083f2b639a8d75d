/* The helper processes, seen from the daemon: starting, lending and ending them. */
#pragma once

#include <sys/types.h>

#include "codec/sandbox/protocol.h"

struct helper {
    pid_t pid;           /* 0 once it has been killed. */
    int orders, reports; /* Sockets. */
    struct area area;
    size_t dirty_bytes; /* The start of the area that may not be zero. */
    size_t memory_limit;
    int spare_cores; /* Its share, when it was borrowed, of those that no helper was using. */
    struct helper *next_idle;
};

/* Starts one, to prove that it can be confined. The others start when they are first needed. */
bool helpers_start(int cores, struct error *error);
/* None may be borrowed. */
void helpers_stop(void);

/* Never waits: it starts a helper if none is idle. So there are at most as many as borrowers. */
struct helper *helper_borrow(struct error *error);
void helper_give_back(struct helper *helper);

/* Ends the process. It must still be given back. */
void helper_kill(struct helper *helper);

/* False if the helper dies, or `limit_at` or the deadline passes, before all has gone or come. */
bool helper_send(const struct helper *helper, struct bytes data, double limit_at,
                 const struct deadline *deadline);
bool helper_receive(const struct helper *helper, void *data, size_t size, double limit_at,
                    const struct deadline *deadline);

/* Has the idle ones free what they keep for reuse. */
void helpers_trim(void);

/* Whether the program is in its place, and the last start of it succeeded. */
bool helpers_can_start(void);
/* After a failed start, tries another to see whether the cause has gone. */
void helpers_retry(void);
