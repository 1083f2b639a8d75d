/* The helper processes, seen from the daemon: starting, lending and ending them. */
#pragma once

#include <sys/types.h>

#include "codec/protocol.h"

struct helper {
    pid_t pid; /* 0 while there is no process. */
    int socket;
    struct area area;
    struct helper *next_idle;
};

/* Starts one, to prove that it can be confined. The others start when they are first needed. */
bool helpers_start(int count, struct error *error);
void helpers_stop(void);

/* Waits for a helper that is idle and alive. */
struct helper *helper_borrow(struct error *error);
void helper_give_back(struct helper *helper);

/* Ends the process. The next borrower gets a new one. */
void helper_kill(struct helper *helper);

/* False if the helper dies, or `deadline` passes, before all of it has come. */
bool helper_receive(const struct helper *helper, void *data, size_t size, double deadline);
