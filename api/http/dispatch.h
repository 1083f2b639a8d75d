/* Finds a request's route, and decides from its head alone whether it may go on. */
#pragma once

#include "api/http/exchange.h"

/*
 * Checks the token, the method, the origin and the declared size. A request that needs no job gets
 * its reply at once; any other is then ready for its body.
 */
bool dispatch_request(struct exchange *exchange, struct error *error);

/* A URL's signature takes the place of a token. */
bool dispatch_needs_token(const struct exchange *exchange);
/* `qualifier` goes before the size in the error: "" or "at least ". */
bool dispatch_check_body_size(const struct exchange *exchange, uint64_t size, const char *qualifier,
                              struct error *error);
