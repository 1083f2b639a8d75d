/* The helper processes, seen from the daemon: starting, lending and ending them. */
#pragma once

#include <sys/types.h>

#include "codec/sandbox/protocol.h"

struct helper {
    pid_t pid;           /* 0 while there is no process. */
    int orders, reports; /* Sockets. */
    struct area area;
    size_t dirty_bytes; /* The start of the area that may not be zero. */
    uint64_t ticket;    /* Of the file that lies in the area. */
    size_t memory_limit;
    int spare_cores; /* Its share, when it was borrowed, of those that no helper was using. */
    struct helper *next_idle;
};

/* Starts one, to prove that it can be confined. The others start when they are first needed. */
bool helpers_start(int cores, struct error *error);
void helpers_stop(void);

/* Waits for a helper that is idle and alive, and prefers the one with this ticket, if not 0. */
struct helper *helper_borrow(uint64_t ticket, struct error *error);
void helper_give_back(struct helper *helper);

/* Ends the process. The next borrower gets a new one. */
void helper_kill(struct helper *helper);

/* False if the helper dies, or `deadline` passes, before all of it has gone or come. */
bool helper_send(const struct helper *helper, struct bytes data, double deadline);
bool helper_receive(const struct helper *helper, void *data, size_t size, double deadline);
