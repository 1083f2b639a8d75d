/* The threads that read sources, so that no I/O thread or worker waits for a disk or a server. */
#pragma once

#include "api/fetch/fetch.h"

/* Starts only the threads that these sources need. */
struct fetcher *fetcher_start(const struct sources *sources, struct error *error);
/* Never blocks. Any thread may call it. */
void fetcher_submit(struct fetcher *fetcher, struct fetch *fetch);
/* Every fetch must be done. Accepts NULL. */
void fetcher_stop(struct fetcher *fetcher);

/* The most descriptors that it holds, beside one socket for each running download. Accepts NULL. */
int fetcher_own_descriptors(const struct fetcher *fetcher);
bool fetcher_downloads(const struct fetcher *fetcher);
