/* A thread that runs any number of downloads at once, and keeps their connections for reuse. */
#pragma once

#include "api/fetch/fetch.h"

enum {
    KEPT_CONNECTIONS = 32 /* The most idle connections that one downloader keeps open. */
};

/* NULL if it cannot start. */
struct downloader *downloader_start(void);
/* Never blocks. Any thread may call it. */
void downloader_submit(struct downloader *downloader, struct fetch *fetch);
/* Every fetch must be done. */
void downloader_stop(struct downloader *downloader);
