/* Shares the process's limit on file descriptors between connections and everything else. */
#pragma once

#include "daemon/listen.h"

/* Raises the soft limit to the hard one. The usual 1024 is far below max_connections. */
void descriptors_raise_limit(void);

/*
 * Lowers `settings->max_connections` to what the limit leaves room for, and logs it if so. Call it
 * after the engine has started, so that CUDA's descriptors are open, and before the server does.
 */
void descriptors_fit_connections(struct server_settings *settings,
                                 const struct listeners *listeners, int workers);
