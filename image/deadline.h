/* Tells long work when to give up. Every loop that can run for long asks it now and then. */
#pragma once

#include "image/error.h"

struct deadline {
    double at; /* On clock_ms(). */
    /* Fails if the work must stop sooner, as when its client has left. May be NULL. */
    bool (*still_wanted)(const struct deadline *deadline, struct error *error);
};

/* Fails once the work must stop. With a NULL deadline it never fails. */
bool deadline_allows(const struct deadline *deadline, struct error *error);
