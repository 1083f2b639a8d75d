/* Shares the process's limit on file descriptors between connections and everything else. */
#pragma once

#include "daemon/listen.h"

/* Raises the soft limit to the hard one. The usual 1024 is far below max_connections. */
void descriptors_raise_limit(void);

/*
 * Lowers `settings->max_connections` to what the limit leaves room for, and logs it if so. Call it
 * after the engine and the fetcher have opened their descriptors, and before the server starts.
 */
void descriptors_fit_connections(struct server_settings *settings,
                                 const struct listeners *listeners, int workers);
