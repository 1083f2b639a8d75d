/* The main thread's part: starts the engine and the server, watches them, and drains them. */
#pragma once

#include "daemon/listen.h"

/* Call it before any thread starts, so that signals reach lifecycle_run() alone. */
void lifecycle_block_signals(void);

/* Returns after SIGTERM or SIGINT, or false if the daemon could not start or could not go on. */
bool lifecycle_run(const struct settings *settings, const struct listeners *listeners,
                   struct error *error);
