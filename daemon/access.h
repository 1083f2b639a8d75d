/* Reads and checks what guards the server: tokens, TLS, CORS origins, URL keys and sources. */
#pragma once

#include "daemon/settings.h"

/* Completes `settings->server`. Call access_close() whether or not it succeeds. */
bool access_open(struct settings *settings, struct error *error);
void access_close(struct settings *settings);
