/* The helper's side of each kind of order. */
#pragma once

#include "codec/sandbox/protocol.h"

/* False if the daemon has gone. */
bool say(const void *data, size_t size);

/* `room` holds the order's input, and then its room for samples. False if the daemon has gone. */
bool serve_order(const struct order *order, uint8_t *room);
