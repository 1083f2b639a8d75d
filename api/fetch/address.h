/* Tells public addresses from those that lead into a machine or a private network. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

/* False for loopback, private, link-local, multicast and reserved addresses, and other families. */
bool address_is_public(const struct sockaddr *address);
/* The same for a numeric address. False for any other text. */
bool address_text_is_public(const char *text);
