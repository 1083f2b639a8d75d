/* A helper's life: it greets the daemon, and takes orders until the daemon has gone. */
#pragma once

#include "image/error.h"

/* Comes first in every helper program. */
void tune_allocator(void);

/* Sends the greeting. With a `failure` whose code is not ERROR_NONE, the process then ends. */
void greet(const struct error *failure);

_Noreturn void take_orders(void);
