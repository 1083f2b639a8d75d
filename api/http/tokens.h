/* The bearer tokens that let a client in. */
#pragma once

#include "api/http/secrets.h"

extern const struct secret_kind token_kind;

/* Compares in constant time. Any thread may call it. */
bool tokens_accept(struct secrets *tokens, const char *token);
